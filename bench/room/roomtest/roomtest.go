// Package roomtest renders scenes and scores tracks for tests, and ends the test on any error:
//
//	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 15))
//	if sdr := rec.SDR(separate(rec.Mix), 8, 15); sdr < 12 {
package roomtest

import (
	"runtime/debug"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
)

// A Recording can score tracks that are aligned with its mix. Spans are in seconds, and an end of
// zero means the end of the recording. Sources that are silent throughout a span are left out.
type Recording struct {
	*room.Recording
	tb testing.TB
}

// Render simulates the scene.
func Render(tb testing.TB, scene room.Scene) Recording {
	tb.Helper()
	recording, err := scene.Render()
	if err != nil {
		tb.Fatal(err)
	}
	return Recording{recording, tb}
}

// SDR returns the mean SDR over sources, in dB.
func (r Recording) SDR(tracks audio.Block, from, to float64) float64 {
	r.tb.Helper()
	return r.Score(metrics.Truth.SDR, tracks, from, to).Mean().SDR
}

// MicSDR returns the mean SDR of each source's best microphone: what a separator has to beat.
func (r Recording) MicSDR(from, to float64) float64 {
	r.tb.Helper()
	return r.Score(metrics.Truth.Unseparated, r.Mix, from, to).Mean().SDR
}

// SNR returns the mean plain SNR over sources, in dB.
func (r Recording) SNR(tracks audio.Block, from, to float64) float64 {
	r.tb.Helper()
	return r.Score(metrics.Truth.SDR, tracks, from, to).Mean().SNR
}

// Score returns each source's track and figures, by a method such as metrics.Truth.Evaluate.
func (r Recording) Score(method func(metrics.Truth, audio.Block) (metrics.Scores, error), tracks audio.Block, from, to float64) metrics.Scores {
	r.tb.Helper()
	scores, err := method(r.Truth(from, to), tracks)
	if err != nil {
		r.tb.Fatal(err)
	}
	return scores
}

// Turns scores tracks against the people who take turns in the scene, who may outnumber the tracks.
func (r Recording) Turns(tracks audio.Block, from, to float64) metrics.TurnScores {
	r.tb.Helper()
	scores, err := r.Conversation(from, to).Score(tracks)
	if err != nil {
		r.tb.Fatal(err)
	}
	return scores
}

// SkipUnderRace skips a long test of quality in a race build, where it would take minutes. Shorter
// tests run the same goroutines there.
func SkipUnderRace(tb testing.TB) {
	tb.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		tb.Skip("too slow with the race detector")
	}
}
