package status

import (
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/stream"
)

func TestANoteGivesAFaultsTimes(t *testing.T) {
	spans := [4]stream.Span{{From: 15, To: 25}, {From: 100, To: 110}, {From: 200, To: 210}, {From: 300, To: 905}}
	for spells, times := range map[int]string{
		1: "from 1.5s to 2.5s",
		6: "from 1.5s to 2.5s, from 10s to 11s, from 20s to 21s, 3 times from 30s to 1m30s",
	} {
		s := Status{Rate: 10, Channels: []int{2}, Done: 90 * time.Second}
		s.Faults = []stream.Fault{{Kind: stream.FaultNoise, Frames: 10, Spells: spells, Spans: spans}}
		if got := s.Problems(); !slices.Equal(got, []string{"channel 3 carries only noise (for 1s, " + times + "): it was left out; check its cable"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestATrackSaysWhatItHolds(t *testing.T) {
	for want, track := range map[string]stream.TrackStats{
		"no speech found":                   {},
		"other sound for 9s":                {OtherSound: time.Minute},
		"active for 3s":                     {Active: 3 * time.Second, OtherSound: time.Second},
		"active for 1s, other sound for 3s": {Active: time.Second, OtherSound: 3 * time.Second},
	} {
		s := Status{Stats: stream.Stats{Tracks: []stream.TrackStats{track}}, Done: 9 * time.Second}
		if got := s.Holds(0); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
