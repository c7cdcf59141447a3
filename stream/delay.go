package stream

import "github.com/demix-audio/demix/audio"

// A delayLine holds audio back by a fixed number of frames.
type delayLine struct {
	frames  int
	ring    audio.Block
	at      int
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
			held := d.ring[c][d.at : d.at+n]
			copy(d.scratch, held)
			copy(held, samples[done:])
			copy(samples[done:], d.scratch[:n])
		}
		done, d.at = done+n, (d.at+n)%d.frames
	}
}
