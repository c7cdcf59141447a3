package iva

import (
	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// loading keeps a covariance invertible in float32. Much more would blur a small array's bass.
const loading = 1e-5

// sweep takes one step of independent vector analysis over all frames of the core, after aligning the rows if asked.
func (m *model) sweep(align bool) {
	m.envelopes.measure(m.spectra, &m.w, m.rows)
	if align && m.rows > 1 && !m.instant.holds {
		m.aligner.align(m)
	}
	m.envelopes.summarise(m.instant.holds)
	m.weighted.Resize(m.rows+1, m.w.Cols, m.w.Cols)
	m.instant.begin(&m.weighted)
	for tile := range m.spectra.core {
		weights, levels := m.envelopes.weights(tile)
		binwise.Covariances(&m.weighted, m.spectra.tile(tile), weights)
		m.instant.add(&m.weighted, levels)
		m.learnTile(tile, passesPerSweep)
	}
	m.instant.decide(m)
}

// learnTile uses up the covariances in m.weighted.
func (m *model) learnTile(tile, passes int) {
	copy(m.c.Tile(tile).Data, m.weighted.Tile(m.rows).Data)
	if !m.instant.holds {
		m.addNoise(tile)
		m.improve(m.w.Tile(tile), m.b.Tile(tile), &m.weighted, passes)
	}
}

// rescue frees the bins in which a row has lost its talker to the spare microphones, which no small
// step mends. For a few sweeps one more row picks up what the others miss, and alignment swaps it in.
func (m *model) rescue() {
	if m.rows+2 > m.spectra.mics.len() || m.rows == maxRows || m.instant.holds {
		return
	}
	m.addRow()
	m.sweep(false)
	m.sweep(true)
	m.sweep(true)
	m.dropRow(m.rows - 1)
}

// addNoise keeps the rows out of the directions that spare microphones add. A talker's faint echoes
// there have the talker's envelope, so independence alone would not prefer the talker. It adds white
// noise to the weighted covariances, at the level δ that leaves c as many degrees of freedom as there
// are rows: tr(c·(c+δ)⁻¹) = rows. Each sweep takes one step towards that δ.
func (m *model) addNoise(tile int) {
	const strength = 0.8
	spare := m.spectra.mics.len() - m.rows
	if spare == 0 {
		return
	}
	noise, inverse := m.noise.Tile(tile).At(0, 0), m.solver.square.Shaped(m.c.Rows, m.c.Cols)
	copy(inverse.Data, m.c.Tile(tile).Data)
	inverse.Load(loading, silence)
	addToDiagonal(inverse, noise, 1)
	inverse.Invert()
	var sum binwise.Cell
	for mic := range m.spectra.mics.all() {
		vec.MulAdd(sum[:], inverse.At(mic, mic)[:], 1)
	}
	for l := range binwise.Bins {
		noise[l] = 0
		if sum[l] > 0 { // Not so where rounding has broken the inverse.
			noise[l] = float32(spare) / sum[l]
		}
	}
	for k := range m.rows {
		addToDiagonal(m.weighted.Tile(k), noise, strength)
	}
}

// improve updates one tile from its covariances, which it uses up.
func (m *model) improve(w, b binwise.Matrix, weighted *binwise.Stack, passes int) {
	const largestGain = 1e9
	c := weighted.Tile(m.rows)
	w, b = w.Slice(0, m.rows), b.Slice(0, m.rows)
	c.Load(loading/10, silence)
	for k := range m.rows {
		weighted.Tile(k).Load(loading, silence)
		weighted.Tile(k).Invert()
	}
	for range passes {
		for k := range m.rows {
			m.solver.project(w, c, weighted.Tile(k), k)
		}
	}
	m.solver.settle(b, w, c)
	if !(vec.Peak(w.Data) < largestGain) { // Rounding has broken a nearly singular bin.
		m.reset(w, b)
	}
}
