package iva

import "github.com/demix-audio/demix/internal/kernel/binwise"

// maxRows is the most talkers that package stream asks for.
const maxRows = 8

// A model unmixes each frequency bin. Each row stands for a talker, in the same order in all bins.
type model struct {
	rows  int
	w, b  binwise.Stack // [tile][row][mic]: unmixing and steering, with room for more rows.
	c     binwise.Stack // [tile][mic][mic]: the microphones' covariance.
	noise binwise.Stack // [tile][1][1]: the level that divides the rows' share of c from the rest.

	anchors  binwise.Stack // The steering before the last change,
	anchored set           // for these rows.

	spectra   *spectra
	guides    *guides
	envelopes envelopes
	aligner   aligner
	instant   instantMix
	treble    treble
	solver    *solver
	weighted  binwise.Stack // One tile's covariance under each row's weights, then the plain one.
}

// start makes each row pass one microphone.
func (m *model) start(rows, mostRows int) {
	tiles, mics := m.spectra.tiles, m.spectra.x.Cols
	m.rows = rows
	for _, n := range []int{m.spectra.atLongest(tiles), tiles} { // Growing then moves nothing.
		m.w.Resize(n, mostRows, mics)
		m.b.Resize(n, mostRows, mics)
		m.c.Resize(n, mics, mics)
		m.noise.Resize(n, 1, 1)
	}
	for tile := range tiles {
		m.reset(m.w.Tile(tile), m.b.Tile(tile))
	}
}

// reset does that for one tile.
func (m *model) reset(w, b binwise.Matrix) {
	clear(w.Data)
	for k := range m.rows {
		*w.At(k, m.spectra.mics.nth(k)) = constant(1)
	}
	copy(b.Data, w.Data)
}

// addRow starts one more row: on a microphone that has just joined, or else on what the others leave of one.
func (m *model) addRow() {
	left := binwise.NewMatrix(m.w.Cols, m.w.Cols)
	for tile := range m.spectra.core {
		w, b := m.w.Tile(tile), m.b.Tile(tile)
		if joined := m.unusedMics(w); joined != 0 {
			clear(w.Row(m.rows).Data)
			*w.At(m.rows, joined.nth(0)) = constant(1)
			copy(b.Row(m.rows).Data, w.Row(m.rows).Data)
			continue
		}
		m.solver.remainder(left, b.Slice(0, m.rows), w.Slice(0, m.rows))
		copy(w.Row(m.rows).Data, left.Row(m.spectra.mics.nth(m.rows)).Data)
		m.solver.settle(b.Slice(0, m.rows+1), w.Slice(0, m.rows+1), m.c.Tile(tile))
	}
	m.rows++
}

// unusedMics returns the microphones that no row of a tile draws on.
func (m *model) unusedMics(w binwise.Matrix) set {
	unused := m.spectra.mics
	for mic := range unused.all() {
		for k := range m.rows {
			if *w.At(k, mic) != (binwise.Cell{}) {
				unused &^= 1 << mic
			}
		}
	}
	return unused
}

// dropRow removes row k. Later rows move up.
func (m *model) dropRow(k int) {
	for _, s := range []*binwise.Stack{&m.w, &m.b, &m.anchors} {
		for tile := range s.Tiles {
			copy(s.Tile(tile).Slice(k, s.Rows).Data, s.Tile(tile).Slice(k+1, s.Rows).Data)
		}
	}
	m.rows, m.anchored = m.rows-1, m.anchored&firstOf(k)|m.anchored>>1&^firstOf(k)
}

// anchor notes the steering of some rows, which then keeps them in order while the model relearns.
func (m *model) anchor(rows set) {
	m.anchors.Resize(m.spectra.atLongest(m.b.Tiles), m.b.Rows, m.b.Cols)
	m.anchors.Resize(m.b.Tiles, m.b.Rows, m.b.Cols)
	copy(m.anchors.Data, m.b.Data)
	m.anchored = rows
}

// regrid carries the matrices over to the frame size that the spectra now have. Each bin takes them
// from its nearest old one.
func (m *model) regrid(oldSize int) {
	tiles, size := m.spectra.tiles, int64(m.spectra.size)
	stacks := []*binwise.Stack{&m.w, &m.b, &m.c, &m.noise}
	if m.anchored != 0 {
		stacks = append(stacks, &m.anchors)
	}
	for _, s := range stacks {
		before := *s
		s.Resize(tiles, s.Rows, s.Cols)
		for bin := range tiles * binwise.Bins {
			if tiles > before.Tiles { // In place, so each bin must be read before it is written.
				bin = tiles*binwise.Bins - 1 - bin
			}
			old := min(before.Tiles*binwise.Bins-1, int((int64(bin)*int64(oldSize)+size/2)/size))
			copyBin(s.Tile(bin/binwise.Bins), bin%binwise.Bins, before.Tile(old/binwise.Bins), old%binwise.Bins)
		}
	}
}

// changeMics makes the rows do without any microphone that the spectra now lack, by regressing their
// outputs on the others.
func (m *model) changeMics() {
	m.instant.holds, m.anchored, m.treble.current = false, 0, false
	mics := m.c.Cols
	inverse, wc := binwise.NewMatrix(mics, mics), binwise.NewMatrix(m.rows, mics)
	for tile := range m.spectra.core {
		w, c := m.w.Tile(tile).Slice(0, m.rows), m.c.Tile(tile)
		binwise.Mul(wc, w, c)
		for mic := range (firstOf(mics) &^ m.spectra.mics).all() {
			for i := range mics {
				*c.At(mic, i), *c.At(i, mic) = binwise.Cell{}, binwise.Cell{}
			}
			for k := range m.rows {
				*wc.At(k, mic) = binwise.Cell{}
			}
		}
		copy(inverse.Data, c.Data)
		inverse.Load(loading, silence)
		inverse.Invert()
		binwise.Mul(w, wc, inverse)
	}
}

// appetite is how many times more sound the model needs for a frame size than one of three rows does.
func (m *model) appetite() float64 { return max(1, float64(m.rows)/3) }

// spread says how far the sound of a bin comes from more than one source, on average: it is 0 if the covariance has rank 1.
func (m *model) spread() float32 {
	var sum, weight float32
	for _, tile := range m.spectra.speechTiles(nil, judgedTiles) {
		c := m.c.Tile(tile)
		for bin := range binwise.Bins {
			power, squares := float32(silence), float32(0)
			for i := range c.Rows {
				power += c.At(i, i)[bin]
				for j := range c.Rows {
					squares += powerIn(c.At(i, j), bin)
				}
			}
			sum, weight = sum+sqrt(power)*(1-squares/power/power), weight+sqrt(power)
		}
	}
	return sum / weight
}
