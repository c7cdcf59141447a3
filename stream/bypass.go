package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// A bypass takes microphones that have nothing to be separated from past the engine, each to the track of its
// number. They are unchanged, unless noise is to be taken out.
type bypass struct {
	faders  []fade.Fader // [mic]
	delay   *delayLine
	filters []*denoise.Filter // [mic], or none.
	latency int
	busy    int // Frames for which those may still hold sound.

	taken, view audio.Block // [mic]
	sums, given audio.Block // [track]: what it was last given.
	gave        bool        // Those may not be silent.
	peaks       []float32   // [track]: of that, in this tick.
}

// newBypass takes the frames by which the tracks run behind the engine's input, and those of a tick.
func newBypass(spec engine.Spec, tracks, latency, frames int) *bypass {
	b := &bypass{
		faders: fade.New(spec.Mics, spec.Rate, fadeSeconds), latency: latency, taken: audio.NewBlock(spec.Mics, frames), view: make(audio.Block, spec.Mics),
		sums: audio.NewBlock(tracks, frames), given: make(audio.Block, tracks), peaks: make([]float32, tracks),
	}
	if delay := denoise.UsefulDelay(spec.Rate, latency); spec.Denoise > 0 && delay >= denoise.LeastDelay {
		for range spec.Mics {
			b.filters = append(b.filters, denoise.NewFilter(spec.Rate, delay, spec.Denoise))
		}
		latency -= delay
	}
	b.delay = newDelayLine(spec.Mics, latency, frames)
	return b
}

// choose starts a tick.
func (b *bypass) choose(mics micSet) {
	clear(b.peaks)
	for m := range b.faders {
		b.faders[m].Open(mics.has(m))
	}
}

// take removes the chosen microphones from the engine's input.
func (b *bypass) take(mics audio.Block) {
	for m, samples := range b.taken.Slice(b.view, 0, mics.Frames()) {
		clear(samples)
		if !b.faders[m].Shut() {
			b.faders[m].Add(samples, mics[m])
			vec.MulAdd(mics[m], samples, -1)
			b.busy = b.latency + len(samples)
		}
	}
}

// give adds what was taken to the tracks, in time with them, and its noise to aside.
func (b *bypass) give(tracks audio.Block, aside []float32) {
	b.given = b.sums.Slice(b.given, 0, len(aside))
	for k := 0; k < len(b.sums) && b.gave; k++ {
		clear(b.sums[k])
	}
	b.gave = b.busy > 0 || b.filters != nil // Filters must keep to their grid.
	if !b.gave {
		return
	}
	taken := b.taken.Slice(b.view, 0, len(aside))
	b.delay.process(taken)
	for m, samples := range taken {
		if b.filters != nil {
			b.filters[m].Process(samples, samples, aside)
		}
		k := m % len(tracks)
		vec.MulAdd(b.given[k], samples, 1)
		vec.MulAdd(tracks[k], samples, 1)
		b.peaks[k] = max(b.peaks[k], vec.Peak(samples))
	}
	b.busy = max(0, b.busy-len(aside))
}
