package ica

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// maxWindowTiles bounds the cost of a step, whatever the rate and the window's length.
	maxWindowTiles = 256

	// A tile whose peak lies outside these bounds is digital silence, or is not audio and would
	// overflow the kernels.
	quietestPeak, loudestPeak = 1e-9, 1e12
)

// A window keeps a sample of the latest frames, with their covariance. An instantaneous mix holds
// at every frame, so skipping frames needs no filter; the gaps are random so that two tones cannot
// alias onto each other. Digital silence is not kept, and so pushes nothing out.
type window struct {
	ring     tiles
	products [][]float64 // Sums of products of the microphones, for each tile of the ring.
	pushed   int         // Tiles since the last reset.

	stride float64 // Frames for each one kept, at least 1.
	clock  float64 // Where the next stride starts, in frames from the start of the next block.
	pick   int     // The frame to keep from that stride.
	jitter rand.PCG

	pending []float32 // The tile being filled.
	filled  int
	wide    [][]float64 // Scratch: one tile in float64.
}

func newWindow(mics, frames int) *window {
	count := min(max(frames/tileWidth, 1), maxWindowTiles)
	return &window{
		ring:     newTiles(mics, count*tileWidth),
		products: newRows(count, mics*mics),
		stride:   max(1, float64(frames)/float64(count*tileWidth)),
		pending:  make([]float32, mics*tileWidth),
		wide:     newRows(mics, tileWidth),
	}
}

func (w *window) reset() {
	w.pushed, w.filled, w.clock, w.pick, w.jitter = 0, 0, 0, 0, rand.PCG{}
}

// push samples a block, and returns the number of tiles that it added.
func (w *window) push(mics audio.Block, usable []bool) int {
	before, frames := w.pushed, mics.Frames()
	for w.pick < frames {
		for m, mic := range mics {
			var v float32
			if usable[m] {
				v = mic[w.pick]
			}
			w.pending[m*tileWidth+w.filled] = v
		}
		w.filled++
		if w.filled == tileWidth {
			w.commit()
		}
		w.clock += w.stride
		w.pick = max(w.pick+1, int(w.clock+w.stride*float64(w.jitter.Uint64()>>40)/(1<<24)))
	}
	w.clock -= float64(frames)
	w.pick -= frames
	return w.pushed - before
}

func (w *window) commit() {
	w.filled = 0
	if peak := vec.Peak(w.pending); peak < quietestPeak || peak > loudestPeak {
		return
	}
	slot := w.pushed % len(w.products)
	w.pushed++
	copy(w.ring.tile(slot), w.pending)
	for m, row := range w.wide {
		for t, v := range tileRow(w.pending, m) {
			row[t] = float64(v)
		}
	}
	clear(w.products[slot])
	addProducts(w.products[slot], w.wide)
}

// contents returns the frames kept, in no particular order of tiles.
func (w *window) contents() tiles {
	t := w.ring
	t.samples = min(w.pushed, len(w.products)) * tileWidth
	return t
}

// covariance covers at most the newest count tiles, and is zero for unusable microphones. It is
// summed afresh, since taking a loud tile back out of a running sum would swamp quiet ones in rounding.
func (w *window) covariance(usable []bool, count int) *mat.SymDense {
	mics := len(usable)
	count = min(count, w.contents().count())
	sums := make([]float64, mics*mics)
	for i := w.pushed - count; i < w.pushed; i++ {
		floats.AddScaled(sums, 1/float64(count*tileWidth), w.products[i%len(w.products)])
	}
	for i := range sums {
		if !usable[i/mics] || !usable[i%mics] {
			sums[i] = 0
		}
	}
	return mat.NewSymDense(mics, sums)
}
