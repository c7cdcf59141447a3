package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// instantMix tests whether one real matrix unmixes every bin, as it does for panned or electrical
// mixes. All bins then pool their evidence, and the filters have one tap.
type instantMix struct {
	holds bool
	w, b  binwise.Matrix

	pooled binwise.Stack // Shaped like model.weighted.
	tiles  []int
}

func (in *instantMix) begin(weighted *binwise.Stack) {
	in.pooled.Resize(weighted.Tiles, weighted.Rows, weighted.Cols)
	clear(in.pooled.Data)
}

// add pools one tile's covariances, each divided by the level that it is relative to.
func (in *instantMix) add(weighted *binwise.Stack, levels []float32) {
	for k, level := range levels {
		vec.MulAdd(in.pooled.Tile(k).Data, weighted.Tile(k).Data, 1/level)
	}
}

// decide fits the matrix to the pooled covariances, and puts it in every bin of the core if it holds.
func (in *instantMix) decide(m *model) {
	const passes = 12
	for cell := range slices.Chunk(in.pooled.Data, len(binwise.Cell{})) {
		*(*binwise.Cell)(cell) = constant(real((*binwise.Cell)(cell).Sum()))
	}
	in.w, in.b = binwise.NewMatrix(m.rows, m.w.Cols), binwise.NewMatrix(m.rows, m.w.Cols)
	m.reset(in.w, in.b)
	if in.holds {
		copy(in.w.Data, m.w.Tile(1).Data)
	}
	m.improve(in.w, in.b, &in.pooled, passes)
	coherence := in.coherence(m)
	in.holds = coherence < enteringCoherence || in.holds && coherence < leavingCoherence
	if in.holds {
		for tile := range m.spectra.core {
			copy(m.w.Tile(tile).Data, in.w.Data)
			copy(m.b.Tile(tile).Data, in.b.Data)
		}
	}
}

// coherence returns the mean over tiles of the greatest squared coherence between an output and
// either another output or what the outputs leave of a microphone.
func (in *instantMix) coherence(m *model) (mean float32) {
	const negligible = 1e-4 // What lies this far below an output may be its own rounding.
	n := m.rows + m.w.Cols
	signals, gram := binwise.NewMatrix(n, m.w.Cols), binwise.NewMatrix(n, n)
	copy(signals.Data, in.w.Data)
	m.solver.remainder(signals.Slice(m.rows, n), in.b, in.w)
	in.tiles = m.spectra.speechTiles(in.tiles, 16)
	for _, tile := range in.tiles {
		m.solver.sandwich(gram, signals, m.c.Tile(tile))
		var most float32
		for k := range m.rows {
			power := real(gram.At(k, k).Sum()) + silence
			for j := k + 1; j < n; j++ {
				cross := gram.At(k, j).Sum()
				re, im := real(cross)/power, imag(cross)/power
				most = max(most, (re*re+im*im)/(real(gram.At(j, j).Sum())/power+negligible))
			}
		}
		mean += most / float32(len(in.tiles))
	}
	return mean
}

// gain returns how much of one microphone it takes to give some rows as another hears them.
func (in *instantMix) gain(rows set, from, to int) (gain float32) {
	for k := range rows.all() {
		gain += in.b.At(k, to)[0] * in.w.At(k, from)[0]
	}
	return gain
}
