//go:build unix

package main

import (
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
)

// overMusic renders a person who speaks from the given second on, 15 dB under the device's own music.
// The recording's truth holds only the person.
func overMusic(t *testing.T, seconds, speaks float64) roomtest.Recording {
	t.Helper()
	scene := room.Gathering(room.Pair(), seconds, room.Person(0, speaks), room.Loudspeaker(room.Music(seconds, 16000, 1), 15))
	scene.Ventilation = 35
	rec := roomtest.Render(t, scene)
	rec.Images = rec.Images[:1]
	return rec
}

func TestReferenceTakesTheDevicesOwnSoundOffTheTalker(t *testing.T) {
	t.Chdir(t.TempDir())
	rec := overMusic(t, 10, 6)
	saveWAV(t, "mix.wav", slices.Concat(rec.Reference, rec.Mix), audio.Int24)
	for _, flags := range []string{"replay --report", "separate", "replay --channels 3"} {
		runLine(t, flags+" mix.wav --reference 1 --track foreground -o out --force").succeeds(t)
		if before, after := rec.MicSDR(6, 0), rec.SDR(channelsOf(t, "out/track-*.wav"), 6, 0); before > -8 || !(after > 6) {
			t.Errorf("%s took the talker from %.1f to %.1f dB", flags, before, after)
		}
	}
	if piped := runLine(t, "replay mix.wav --reference 1 --format s16 -o -").succeeds(t).stdout; len(piped)/2/rec.Mix.Frames() != 2 {
		t.Errorf("%d bytes are not two tracks", len(piped))
	}
}

func TestImpossibleReferencesAreExplained(t *testing.T) {
	pannedMix(t, 0.1)
	runLine(t, "replay mix.wav -o out --reference 3").fails(t, exitFailure, "--reference: there is no channel 3")
	runLine(t, "replay mix.wav -o out --reference 1-2").fails(t, exitFailure, "leaves no channel")
	runLine(t, "replay mix.wav -o out --reference 2 --channels 2").fails(t, exitUsage, "leaves no channel")
	runLine(t, "replay mix.wav -o out --reference left").fails(t, exitUsage, "cannot read")
	runLine(t, "replay mix.wav -o out --reference 2-12").fails(t, exitUsage, "at most 8")
}

func TestSeparateTakesAReferenceThatLagsItsEcho(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	rec := overMusic(t, 10, 6)
	late := slices.Concat(make([]float32, 1600), rec.Reference[0])[:rec.Mix.Frames()]
	saveWAV(t, "mix.wav", slices.Concat(audio.Block{late}, rec.Mix), audio.Int24)
	runLine(t, "separate mix.wav --reference 1 --track foreground -o out").succeeds(t)
	if after := rec.SDR(channelsOf(t, "out/track-*.wav"), 6, 9); !(after > 32) {
		t.Errorf("the talker is at %.1f dB", after)
	}
}
