package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A delayLine holds audio back by a fixed number of frames.
type delayLine struct {
	frames  int
	ring    audio.Block
	at      int
	lapped  bool // Until then, the ring is silent from at on.
	scratch []float32
}

// newDelayLine returns a line for blocks of at most the given length.
func newDelayLine(channels, frames, block int) *delayLine {
	return &delayLine{frames: frames, ring: audio.NewBlock(channels, frames), scratch: make([]float32, block)}
}

// process delays a block in place.
func (d *delayLine) process(b audio.Block) {
	for done := 0; done < b.Frames() && d.frames > 0; {
		n := min(b.Frames()-done, d.frames-d.at)
		for c, samples := range b {
			// Memory that is never written is never taken, so the silence that flushes a recording
			// shorter than the line costs none.
			if x := samples[done : done+n]; d.lapped || vec.Peak(x) > 0 {
				held := d.ring[c][d.at : d.at+n]
				copy(d.scratch, held)
				copy(held, x)
				copy(x, d.scratch)
			}
		}
		if done, d.at = done+n, d.at+n; d.at == d.frames {
			d.at, d.lapped = 0, true
		}
	}
}
