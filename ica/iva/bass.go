package iva

import "github.com/demix-audio/demix/internal/kernel/binwise"

// rowsIn returns the rows that hold some talkers in one tile. Those are the talkers' own, except where
// a lone source in the bass has been split in two, such as by its notes. The halves then point the same
// way, and both go to the talker whose direction that is.
func (m *model) rowsIn(tile int, talkers set) set {
	if tile >= m.spectra.tileAt(bassHz) || m.aligner.tdoas.expected.Rows != m.rows {
		return talkers
	}
	expected, _ := m.aligner.tdoas.expect(m.spectra, tile)
	b := m.b.Tile(tile)
	rows := talkers
	for k := range m.rows {
		for j := range k {
			if m.apart(tile, b.Row(j), b.Row(k)) >= twinShare*m.apart(tile, expected.Row(j), expected.Row(k)) {
				continue
			}
			miss := func(i int) float32 {
				return m.apart(tile, expected.Row(i), b.Row(j)) + m.apart(tile, expected.Row(i), b.Row(k))
			}
			owner, other, twins := j, k, set(1<<j|1<<k)
			if miss(k) < miss(j) {
				owner, other = k, j
			}
			if miss(owner) > clearShare*miss(other) {
				continue
			}
			rows &^= twins
			if talkers.has(owner) {
				rows |= twins
			}
		}
	}
	return rows
}

// apart returns the squared sine of the angle between two steerings, summed over a tile's bins by
// their power.
func (m *model) apart(tile int, a, b binwise.Matrix) (sum float32) {
	cosine, c := m.solver.square.Shaped(1, 1), m.c.Tile(tile)
	binwise.MulH(cosine, a, b)
	for bin := range binwise.Bins {
		for mic := range c.Rows {
			sum += c.At(mic, mic)[bin] * (1 - powerIn(cosine.At(0, 0), bin))
		}
	}
	return sum
}
