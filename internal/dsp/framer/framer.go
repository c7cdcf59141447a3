// Package framer gathers audio into blocks of one size, so that what is measured on them does not
// depend on how the audio arrived.
package framer

import "github.com/demix-audio/demix/audio"

// A Framer fills its Block over and over.
type Framer struct {
	Block  audio.Block
	filled int
}

// New returns an empty Framer.
func New(channels, frames int) *Framer { return &Framer{Block: audio.NewBlock(channels, frames)} }

// Room returns how many frames will complete the block.
func (f *Framer) Room() int { return f.Block.Frames() - f.filled }

// Add copies n frames of src, starting at from, and reports whether they completed the block.
// n is at most Room.
func (f *Framer) Add(src audio.Block, from, n int) (complete bool) {
	for c, samples := range f.Block {
		copy(samples[f.filled:f.filled+n], src[c][from:from+n])
	}
	if f.filled += n; f.Room() > 0 {
		return false
	}
	f.filled = 0
	return true
}
