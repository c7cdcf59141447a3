package iva_test

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// A result is a scene with its tracks.
type result struct {
	roomtest.Recording
	t      *testing.T
	tracks audio.Block
}

// run renders a scene, lets each of spoil change the mix, and separates it.
func run(t *testing.T, scene room.Scene, config stream.Config, spoil ...func(audio.Block)) result {
	t.Helper()
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, scene)
	for _, f := range spoil {
		f(rec.Mix)
	}
	return result{rec, t, separate(t, rec.Recording, config)}
}

func separate(t *testing.T, rec *room.Recording, config stream.Config) audio.Block {
	t.Helper()
	config.Engine = iva.Engine
	tracks, err := bench.Separate(t.Context(), config, rec)
	if err != nil {
		t.Fatal(err)
	}
	return tracks
}

// expectSDR checks the mean SDR over a span of seconds, and returns it.
func (r result) expectSDR(from, to, least float64) float64 {
	r.t.Helper()
	sdr := r.SDR(r.tracks, from, to)
	r.t.Logf("%g to %g s: SDR %.1f dB", from, to, sdr)
	if !(sdr >= least) {
		r.t.Errorf("want at least %g dB", least)
	}
	return sdr
}

// trackOf returns the track that holds a source over a span, counting both from 0.
func (r result) trackOf(source int, from, to float64) int {
	r.t.Helper()
	for _, score := range r.Score(metrics.Truth.SDR, r.tracks, from, to) {
		if score.Source == source {
			return score.Track
		}
	}
	r.t.Fatalf("source %d is silent from %g to %g s", source, from, to)
	return -1
}

// level returns the power of a track over a span, in dB.
func (r result) level(track int, from, to float64) float64 {
	x := r.tracks[track][int(from*float64(r.Rate)):int(to*float64(r.Rate))]
	return 10 * math.Log10(float64(vec.Dot(x, x))/float64(len(x))+1e-20)
}

// speaks gives a source its turns, from one seat, as pairs of seconds.
func speaks(scene room.Scene, source, seat int, seconds ...float64) {
	scene.Sources[source].Turns = nil
	for i := 0; i < len(seconds); i += 2 {
		turn := room.Turn{Start: seconds[i], Stop: seconds[i+1], Place: room.Seat(seat)}
		scene.Sources[source].Turns = append(scene.Sources[source].Turns, turn)
	}
}
