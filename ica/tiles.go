package ica

import (
	"sync"

	"gonum.org/v1/gonum/mat"
)

const (
	// tileWidth is the number of samples in a row of a tile: eight AVX2 registers.
	tileWidth = 64

	// lanes is the number of partial sums that a kernel keeps for each total.
	lanes = 8

	// tilesPerFlush is how many tiles are summed in float32 before the sums move to float64.
	tilesPerFlush = 256
)

// tiles holds signals as [tile][row][tileWidth], so that all the work on one stretch of time stays
// in the CPU's first cache. Zeros pad the last tile.
type tiles struct {
	data    []float32
	rows    int
	samples int
}

func newTiles(rows, samples int) tiles {
	t := tiles{rows: rows, samples: samples}
	t.data = make([]float32, t.count()*rows*tileWidth)
	return t
}

func (t tiles) count() int { return (t.samples + tileWidth - 1) / tileWidth }

func (t tiles) tile(i int) []float32 {
	size := t.rows * tileWidth
	return t.data[i*size : (i+1)*size]
}

func tileRow(tile []float32, row int) *[tileWidth]float32 {
	return (*[tileWidth]float32)(tile[row*tileWidth:])
}

// A tally is a matrix of running sums that kernels add to.
type tally struct {
	partial []float32 // [row][column][lanes]
	total   *mat.Dense
	tiles   int
}

// spareSums holds the cleared partial sums of ended tallies. Fresh memory for each would cost a short
// fit a tenth of its time in page faults.
var spareSums sync.Pool

func newTally(rows, cols int) *tally {
	t := &tally{total: mat.NewDense(rows, cols, nil)}
	if spare, ok := spareSums.Get().(*[]float32); ok && cap(*spare) >= rows*cols*lanes {
		t.partial = (*spare)[:rows*cols*lanes]
	} else {
		t.partial = make([]float32, rows*cols*lanes)
	}
	return t
}

// next returns the partial sums that the next tile adds to.
func (t *tally) next() []float32 {
	t.tiles++
	if t.tiles%tilesPerFlush == 0 {
		t.flush()
	}
	return t.partial
}

func (t *tally) flush() {
	total := t.total.RawMatrix().Data
	for i, v := range t.partial {
		total[i/lanes] += float64(v)
	}
	clear(t.partial)
}

// mean ends the tally and returns its sums divided by samples.
func (t *tally) mean(samples int) *mat.Dense {
	t.flush()
	spareSums.Put(&t.partial)
	t.total.Scale(1/float64(samples), t.total)
	return t.total
}

// singles returns m's elements as float32, row by row.
func singles(m *mat.Dense) []float32 {
	rows, cols := m.Dims()
	out := make([]float32, 0, rows*cols)
	for r := range rows {
		for _, v := range m.RawRowView(r) {
			out = append(out, float32(v))
		}
	}
	return out
}

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}

// inverse is for the matrices that a search ends with, which are far from singular.
func inverse(m *mat.Dense) *mat.Dense {
	var inv mat.Dense
	_ = inv.Inverse(m)
	return &inv
}

func identity(rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	for i := range min(rows, cols) {
		m.Set(i, i, 1)
	}
	return m
}
