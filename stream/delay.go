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
			switch x, held := samples[done:done+n], d.ring[c][d.at:d.at+n]; {
			case d.lapped:
				copy(d.scratch, held)
				copy(held, x)
				copy(x, d.scratch)
			case vec.Peak(x) > 0: // Untouched memory is never taken, so the silence that flushes a short recording costs none.
				copy(held, x)
				clear(x)
			}
		}
		done, d.at = done+n, d.at+n
		if d.at == d.frames {
			d.at, d.lapped = 0, true
		}
	}
}
