package iva

import (
	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// guides are the steerings of sources that are known from elsewhere. They hold the room's early echoes, which TDOAs
// lack, and so still tell the rows apart in the bass.
type guides struct {
	steerings []plane.Set
	binHz     float64

	of       []int // [row]: its guide, or -1.
	expected binwise.Matrix
	solver   assign.Solver
}

// Guide helps to keep each source in one row across frequency, until the Learner forgets. A steering has a complex number for
// each microphone, of unit length together, in bins that are binHz apart. There may be more or fewer of them than sources.
func (l *Learner) Guide(steerings []plane.Set, binHz float64) {
	l.guides.steerings, l.guides.binHz = steerings, binHz
}

// match gives each row the guide that it is most like, and returns the rows that have one.
func (g *guides) match(m *model) (guided set) {
	if len(g.steerings) == 0 {
		return 0
	}
	g.expected = binwise.NewMatrix(m.rows, m.w.Cols)
	scores, cosines := make([]float64, m.rows*len(g.steerings)), binwise.NewMatrix(1, m.rows)
	for tile := m.spectra.tileAt(tdoaLowHz); tile < m.spectra.tileAt(tdoaHighHz); tile += max(1, m.spectra.tileAt(narrowestBandHz/2)) {
		for i, steering := range g.steerings {
			g.put(0, steering, middleHz(m.spectra, tile))
			binwise.MulH(cosines, g.expected.Row(0), m.b.Tile(tile).Slice(0, m.rows))
			for k := range m.rows {
				cell := cosines.At(0, k)[:]
				scores[k*len(g.steerings)+i] += float64(vec.Dot(cell, cell))
			}
		}
	}
	g.of = g.solver.Best(scores, m.rows, len(g.steerings))
	for k, i := range g.of {
		if i >= 0 {
			guided |= 1 << k
		}
	}
	return guided
}

// expect returns the steering of the guided rows at a frequency.
func (g *guides) expect(guided set, hz float64) binwise.Matrix {
	for k := range guided.all() {
		g.put(k, g.steerings[g.of[k]], hz)
	}
	return g.expected
}

func (g *guides) put(row int, steering plane.Set, hz float64) {
	for mic := range g.expected.Cols {
		re, im := steering.Complex(mic)
		bin := min(int(hz/g.binHz+0.5), len(re)-1)
		*g.expected.At(row, mic) = uniform(re[bin], -im[bin]) // The model holds conjugates.
	}
}
