package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// turnsIn returns the turns of each track, from RTTM lines about the given recording.
func turnsIn(t *testing.T, rttm, recording string) map[int][]room.Turn {
	t.Helper()
	turns := make(map[int][]room.Turn)
	for line := range strings.Lines(rttm) {
		var start, length float64
		var track int
		if _, err := fmt.Sscanf(line, "SPEAKER "+recording+" 1 %f %f <NA> <NA> track-%d <NA> <NA>\n", &start, &length, &track); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		turns[track] = append(turns[track], room.Turn{Start: start, Stop: start + length})
	}
	return turns
}

// agreement returns the lesser of two shares that got has right: of want's active time, and of its silent time.
func agreement(got, want []room.Turn, seconds float64) float64 {
	var right, all [2]float64
	for at := 0.0; at < seconds; at += 0.01 {
		during := func(turn room.Turn) bool { return turn.Start <= at && at < turn.Stop }
		active, kind := slices.ContainsFunc(want, during), 0
		if active {
			kind = 1
		}
		all[kind]++
		if slices.ContainsFunc(got, during) == active {
			right[kind]++
		}
	}
	return min(right[0]/all[0], right[1]/all[1])
}

func TestRTTMTellsWhoSpokeInAPodcast(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Chdir(t.TempDir())
	scene := room.Talkers(3, room.CloseMics(3), 54)
	for i := range scene.Sources {
		scene.Sources[i].Turns = nil
		for start := 9 * float64(i); start < scene.Seconds; start += 27 { // Each overlaps the next by 2 s.
			turn := room.Turn{Start: start, Stop: min(start+11, scene.Seconds), Place: room.Seat(i)}
			scene.Sources[i].Turns = append(scene.Sources[i].Turns, turn)
		}
	}
	saveWAV(t, "our show.wav", roomtest.Render(t, scene).Mix, audio.Int16)
	for _, command := range []string{"replay", "separate"} {
		rttm := demix(t, command, "our show.wav", "--rttm", "-").succeeds(t).stdout
		for i, source := range scene.Sources {
			var best float64
			for _, turns := range turnsIn(t, rttm, "our_show") {
				best = max(best, agreement(turns, source.Turns, scene.Seconds))
			}
			t.Logf("%s, talker %d: %.3f", command, i+1, best)
			if best < 0.9 {
				t.Errorf("%s is right about talker %d for %.0f%% of the time:\n%s", command, i+1, 100*best, rttm)
			}
		}
	}
}

type loggedEvent struct {
	Time, Duration float64
	Event, Fault   string
	Track, Channel int
}

func TestEventsMatchTheRTTMAndDateAFault(t *testing.T) {
	mix := pannedMix(t, 16).Mix
	failing := slices.Clone(mix[0])
	vec.Scale(failing, failing, 0.5)
	clear(failing[8*16000:])
	saveWAV(t, "bad.wav", audio.Block{mix[0], mix[0], mix[1], failing}, audio.Int16)
	for _, command := range []string{"replay", "separate"} {
		demix(t, command, "bad.wav", "--channels", "2-4", "--force", "--events", "log/events", "--rttm", "log/rttm").succeeds(t).mentions(t, "log/events", "log/rttm")
		turns := turnsIn(t, textOf(t, "log/rttm"), "bad")
		counts := make(map[string]int)
		for line := range strings.Lines(textOf(t, "log/events")) {
			var e loggedEvent
			must(t, json.Unmarshal([]byte(line), &e))
			counts[strings.TrimSpace(e.Event+" "+e.Fault)]++
			same := func(turn room.Turn) bool {
				return math.Abs(turn.Stop-e.Time)+math.Abs(turn.Start+e.Duration-e.Time) < 1e-6
			}
			if e.Event == "speech_end" && !slices.ContainsFunc(turns[e.Track], same) ||
				e.Fault == "silent" && (e.Channel != 4 || math.Abs(e.Time-8) > 1) {
				t.Errorf("%s logged %s", command, line)
			}
		}
		if n := strings.Count(textOf(t, "log/rttm"), "\n"); n == 0 || counts["speech_start"] != n || counts["speech_end"] != n || counts["fault_start silent"] != 1 {
			t.Errorf("%s logged %v for %d turns", command, counts, n)
		}
	}
}

func TestTextOutputsRefuseToClash(t *testing.T) {
	pannedMix(t, 1)
	demix(t, "replay", "mix.wav", "-o", "-", "--events", "-").fails(t, exitUsage, "only one of")
	demix(t, "replay", "mix.wav", "-o", "-", "--report").fails(t, exitUsage, "add -o DIR")
	demix(t, "replay", "mix.wav", "--events", "log", "--rttm", "./log").fails(t, exitFailure, "two outputs")
	demix(t, "replay", "mix.wav", "-o", "out", "--rttm", "mix.wav", "--force").fails(t, exitFailure, "is an input")
	if left := folderContents(t); len(left) != 2 {
		t.Errorf("the refusals left %d files", len(left))
	}
}
