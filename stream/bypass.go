package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A bypass takes microphones that have nothing to be separated from past the engine, unchanged, each to
// the track of its number.
type bypass struct {
	faders []fade.Fader // [mic]
	delay  *delayLine
	busy   int // Frames for which the delay may still hold sound.

	taken, view audio.Block // [mic]

	peaks []float32 // [track]: of what it was given in this tick.
}

// newBypass takes the frames by which the tracks run behind the engine's input.
func newBypass(rate, mics, tracks, latency, frames int) *bypass {
	return &bypass{
		faders: fade.New(mics, rate, fadeSeconds), delay: newDelayLine(mics, latency, frames),
		taken: audio.NewBlock(mics, frames), view: make(audio.Block, mics), peaks: make([]float32, tracks),
	}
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
			b.busy = b.delay.frames + len(samples)
		}
	}
}

// give adds what was taken to the tracks, in time with them.
func (b *bypass) give(tracks audio.Block) {
	if b.busy <= 0 {
		return
	}
	taken := b.taken.Slice(b.view, 0, tracks.Frames())
	b.delay.process(taken)
	for m, samples := range taken {
		k := m % len(tracks)
		vec.MulAdd(tracks[k], samples, 1)
		b.peaks[k] = max(b.peaks[k], vec.Peak(samples))
	}
	b.busy -= tracks.Frames()
}
