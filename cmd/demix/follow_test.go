//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
)

// wantAnna checks a sound against the microphone of a dialogue, in which she speaks second.
func wantAnna(t *testing.T, got, mic []float32) {
	t.Helper()
	const second = 16000
	roomtest.AtLeast(t, "Anna", roomtest.Above(got[5*second:10*second], mic[5*second:]), -3)
	roomtest.AtMost(t, "the other after two seconds", roomtest.Above(got[5*second/2:5*second], mic[5*second/2:5*second]), -25)
}

func TestTrackTakesANameFromVoicesOrTurns(t *testing.T) {
	dialogue(t)
	saveClip(t, "Anna.wav", 0, 12)
	saveText(t, "turns.rttm", "SPEAKER mix 1 0.2 4.8 <NA> <NA> Ben <NA> <NA>\nSPEAKER mix 1 5.2 4.8 <NA> <NA> Anna <NA> <NA>\n")
	for _, line := range []string{"separate --voices voices", "replay --voices voices", "replay --voices voices --denoise", "separate --turns turns.rttm"} {
		t.Run(line, func(t *testing.T) {
			out := t.TempDir()
			demix(t, append(strings.Fields(line), "mix.wav", "--track", "anna", "-o", out)...).succeeds(t).mentions(t, "Anna.wav")
			wantAnna(t, channelsOf(t, out+"/Anna.wav")[0], channelsOf(t, "mix.wav")[0])
		})
	}
}

func TestANameThatCannotBeFollowedIsRefused(t *testing.T) {
	roomtest.SkipUnderRace(t)
	pannedMix(t, 0.2)
	saveClip(t, "Anna.wav", 0, 6)
	before := folderContents(t)
	for flags, words := range map[string]string{
		"--track Anna":                              "a name with --voices",
		"--listen Anna":                             "a name with --voices",
		"--voices voices --track Carla":             `one of ["Anna"]`,
		"--voices voices --track Anna --listen Ben": "only one person",
		"--voices voices --track Anna --engine iva": "only the engine fca",
	} {
		runLine(t, "replay mix.wav -o out "+flags).fails(t, exitUsage, words)
		wantUnchanged(t, before)
	}
}

func TestEventsSayWhenATelevisionIsBackground(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	const off = 15
	scene := room.Gathering(room.Puck(), 30, room.Source{Voice: 3, Turns: []room.Turn{{Stop: off, Place: room.At(200, 1.8)}}})
	saveWAV(t, "mix.wav", roomtest.Render(t, scene).Mix, audio.Int16)
	type event struct {
		Event string
		Time  float64
		Track int
	}
	var got []event
	for line := range strings.Lines(runLine(t, "replay mix.wav --track foreground -o out --events -").succeeds(t).stdout) {
		var e event
		if must(t, json.Unmarshal([]byte(line), &e)); strings.HasPrefix(e.Event, "background") {
			got = append(got, e)
		}
	}
	if len(got) != 2 || got[0].Event != "background_start" || got[1].Event != "background_end" || got[0].Track != 1 || got[1].Track != 1 ||
		got[0].Time < 10 || got[0].Time > off || got[1].Time < off {
		t.Errorf("the events are %+v", got)
	}
}
