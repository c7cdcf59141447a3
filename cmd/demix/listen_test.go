//go:build portaudio && linux

package main

import (
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
)

func TestListenPlaysOnlyTheNamedPerson(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 5, room.Person(1, 0.1, 2.7), room.Person(0, 3, 5)))
	server := startServer(t)
	saveWAV(t, "mix.wav", rec.Mix, audio.Int16)
	saveClip(t, "Anna.wav", 0, 12)
	stopRecording := server.Record()
	o := launch(t, "", "separate mix.wav --voices voices --listen Anna --buffer 100ms").wait().succeeds(t)
	heard := stopRecording()[0]
	if alike := likeness(heard, rec.Images[1][0]); !(alike > 0.8) {
		t.Errorf("the speaker correlates %.2f with Anna:\n%s", alike, o.stderr)
	}
	above := roomtest.Above(heard, rec.Images[1][0])
	roomtest.AtMost(t, "all that was played, against Anna", above, 1)
	roomtest.AtLeast(t, "all that was played, against Anna", above, -3)
}
