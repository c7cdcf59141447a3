package job_test

import (
	"testing"

	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

func TestAChosenTrackFindsItsChannel(t *testing.T) {
	const tracks = 3
	for text, want := range map[string]int{
		"1": 0, "3": 2, "loudest": tracks + stream.LoudestSelection, "foreground": tracks + stream.ForegroundSelection,
		"Ben": tracks + stream.PersonSelection, "0": tracks + stream.PersonSelection,
	} {
		track, err := job.ParseTrack(text, true, "voices")
		if err != nil || track.Channel(tracks) != want {
			t.Errorf("%s: got channel %d and %v, want %d", text, track.Channel(tracks), err, want)
		}
		if _, err := job.ParseTrack(text, false, "voices"); (err != nil) != (track == job.Person) {
			t.Errorf("%s without names: got %v", text, err)
		}
	}
}
