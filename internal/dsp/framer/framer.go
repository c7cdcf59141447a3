// Package framer gathers audio into blocks of one size, so that what is measured on them does not
// depend on how the audio arrived.
package framer

import "github.com/demix-audio/demix/audio"

// A Framer fills its Block over and over.
type Framer struct {
	Block  audio.Block
	filled int
	view   audio.Block
}

// New returns an empty Framer.
func New(channels, frames int) *Framer {
	return &Framer{Block: audio.NewBlock(channels, frames), view: make(audio.Block, channels)}
}

// Room returns how many frames will complete the block.
func (f *Framer) Room() int { return f.Block.Frames() - f.filled }

// Add copies n frames of src, starting at from, and reports whether they completed the block.
// n is at most Room.
func (f *Framer) Add(src audio.Block, from, n int) (complete bool) {
	for c, samples := range f.Block {
		copy(samples[f.filled:f.filled+n], src[c][from:from+n])
	}
	f.filled += n
	if f.Room() > 0 {
		return false
	}
	f.filled = 0
	return true
}

// Borrow is like Add, but returns the block if it is complete, and otherwise nil. A block that lies wholly
// in src is not copied, so it is valid only until src changes.
func (f *Framer) Borrow(src audio.Block, from, n int) audio.Block {
	switch {
	case n == f.Block.Frames():
		return src.Slice(f.view, from, from+n)
	case f.Add(src, from, n):
		return f.Block
	}
	return nil
}
