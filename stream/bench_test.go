package stream_test

import (
	"fmt"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/system/process"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

// dense is an engine that does no work, but returns a full filter of a quarter second every step.
func dense(spec engine.Spec) (engine.Halves, error) {
	filter := &engine.Filter{}
	for range spec.Tracks {
		row := hiss(spec.Mics, spec.Step)
		for _, taps := range row {
			for i := range taps {
				taps[i] /= 50
			}
		}
		filter.Taps = append(filter.Taps, row)
	}
	return constant(engine.Shape{Taps: spec.Step, LookAhead: min(spec.Delay, spec.Step-1)}, filter)(spec)
}

// BenchmarkSecond times everything but the engine, on one second of audio.
func BenchmarkSecond(b *testing.B) {
	high, low := testdata.Voice(0), testdata.Voice(1)
	for _, c := range []struct {
		name               string
		rate, mics, tracks int
		gain               float32
		postfilter         bool
	}{
		{"speech", 16000, 2, 2, 1, false},
		{"silence", 16000, 2, 2, 0, false},
		{"denormal", 16000, 2, 2, 1e-38, false},
		{"faint", 16000, 2, 2, 1e-8, false},
		{"postfilter", 16000, 2, 2, 1, true},
		{"speech", 16000, 4, 2, 1, false},
		{"speech", 48000, 2, 2, 1, false},
		{"speech", 48000, 8, 4, 1, false},
	} {
		b.Run(fmt.Sprintf("%dx%d-%dk-%s", c.mics, c.tracks, c.rate/1000, c.name), func(b *testing.B) {
			s := newSeparator(b, stream.Config{Engine: dense, Rate: c.rate, Mics: c.mics, Sources: c.tracks, Postfilter: c.postfilter})
			mics, tracks := audio.NewBlock(c.mics, c.rate), audio.NewBlock(c.tracks, c.rate)
			for m, samples := range mics {
				for i := range samples {
					samples[i] = c.gain * (high[i+m] + low[i+3*m])
				}
			}
			for b.Loop() {
				s.Process(tracks, mics)
			}
		})
	}
}

// BenchmarkPipeline times what surrounds an engine with 8 tracks, of which 3 sound, on one second of audio.
func BenchmarkPipeline(b *testing.B) {
	for _, c := range []struct {
		rate, mics, block int
		known             bool
	}{
		{16000, 2, 4096, true}, {16000, 2, 4096, false}, {16000, 2, 80, true}, {16000, 2, 1, true}, {16000, 8, 4096, true},
		{48000, 2, 4096, true}, {48000, 2, 4096, false}, {48000, 8, 240, true}, {192000, 16, 4096, true},
	} {
		b.Run(fmt.Sprintf("%dk-%dmics-block%d-known=%v", c.rate/1000, c.mics, c.block, c.known), func(b *testing.B) {
			s := newSeparator(b, stream.Config{Engine: (&dealer{busy: 3, known: c.known}).engine(), Rate: c.rate, Mics: c.mics, ExtraTracks: true})
			scene := room.Talkers(2, room.Ring(c.mics, 0.05), 4)
			scene.Rate = c.rate
			mics, tracks := roomtest.Render(b, scene).Mix, audio.NewBlock(s.Tracks()+stream.Selections, c.block)
			var in, out audio.Block
			seconds, start := 0, process.CPUTime()
			for ; b.Loop(); seconds++ {
				for at := 0; at < c.rate; at += c.block {
					from, n := seconds%4*c.rate+at, min(c.block, c.rate-at)
					in, out = mics.Slice(in, from, from+n), tracks.Slice(out, 0, n)
					s.Process(out, in)
				}
			}
			b.ReportMetric((process.CPUTime()-start).Seconds()*1000/float64(seconds), "cpu-ms/audio-s")
		})
	}
}
