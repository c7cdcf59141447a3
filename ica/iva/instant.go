package iva

import (
	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/vec"
)

// mostCoherence is how far the outputs of one real matrix may cohere if it is to count as unmixing
// them. Rooms leave several times this.
var mostCoherence = tune32("COH", 0.04)

// instantMix tests whether one real matrix unmixes every bin, as it does for panned or electrical
// mixes. All bins then pool their evidence, which is worth some 20 dB.
type instantMix struct {
	holds bool
	w, b  binwise.Matrix // The same in every bin.

	pooled binwise.Stack // Shaped like model.weighted.
	tiles  []int
}

func (in *instantMix) begin(rows, mics int) {
	in.pooled.Resize(rows+1, mics, mics)
	clear(in.pooled.Data)
}

// add pools one tile's covariances, each divided by the power that it is relative to.
func (in *instantMix) add(weighted *binwise.Stack, levels []float32) {
	for k, level := range levels {
		vec.MulAdd(in.pooled.Tile(k).Data, weighted.Tile(k).Data, 1/level)
	}
}

// decide fits the matrix to the pooled covariances, and puts it in every bin of the model if it holds.
func (in *instantMix) decide(m *model) {
	mics := m.w.Cols
	for k := range in.pooled.Tiles {
		for i := range mics * mics {
			cell := in.pooled.Tile(k).At(0, i)
			*cell = constant(real(cell.Sum()))
		}
	}
	if in.holds {
		// The model may have gained or lost a row since.
		copy(in.w.Data, m.w.Tile(1).Data)
	} else {
		in.w, in.b = binwise.NewMatrix(m.w.Rows, mics), binwise.NewMatrix(m.w.Rows, mics)
	}
	for k := range m.rows {
		if vec.Peak(in.w.Row(k).Data) == 0 {
			*in.w.At(k, m.usableMic(k)) = constant(1)
		}
	}
	const passes = 12
	m.improve(in.w, in.b, &in.pooled, 1e-6, passes)
	coherence := in.coherence(m)
	logf(4, "coherence %.4f", coherence)
	if in.holds = coherence < mostCoherence; in.holds {
		for tile := range m.w.Tiles {
			copy(m.w.Tile(tile).Data, in.w.Data)
			copy(m.b.Tile(tile).Data, in.b.Data)
		}
	}
}

// coherence returns the mean over tiles of the greatest squared coherence between an output and
// either another output or what the outputs leave of a microphone.
func (in *instantMix) coherence(m *model) (mean float32) {
	mics, rows := m.w.Cols, m.rows
	signals, gram := binwise.NewMatrix(rows+mics, mics), binwise.NewMatrix(rows+mics, rows+mics)
	copy(signals.Data, in.w.Slice(0, rows).Data)
	m.solver.remainder(signals.Slice(rows, rows+mics), in.b.Slice(0, rows), in.w.Slice(0, rows))
	in.tiles = m.spectra.speechTiles(in.tiles, 16)
	for _, tile := range in.tiles {
		m.solver.sandwich(gram, signals, m.c.Tile(tile))
		var most float32
		for k := range rows {
			power := real(gram.At(k, k).Sum()) + silence
			for j := k + 1; j < gram.Rows; j++ {
				// What lies 40 dB below an output may be its own rounding.
				most = max(most, squared(gram.At(k, j).Sum()/complex(power, 0))/(real(gram.At(j, j).Sum())/power+1e-4))
			}
		}
		mean += most / float32(len(in.tiles))
	}
	return mean
}
