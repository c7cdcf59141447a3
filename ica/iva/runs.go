package iva

import (
	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A matcher pairs the rows of a square score matrix with its columns.
type matcher struct {
	solver assign.Solver
	same   []int
}

// best returns the column for each row, valid until the next call, and how much more that scores than
// the diagonal.
func (m *matcher) best(score []float64, n int) (order []int, gain float64) {
	diagonal := true
	for k := range n {
		for _, s := range score[k*n:][:n] {
			diagonal = diagonal && s <= score[k*n+k]
		}
	}
	if diagonal { // By far the commonest case.
		for len(m.same) < n {
			m.same = append(m.same, len(m.same))
		}
		return m.same[:n], 0
	}
	order = m.solver.Best(score, n, n)
	for k, j := range order {
		gain += score[k*n+j] - score[k*n+k]
	}
	return order, gain
}

// runs orders the rows of each band so that the bands are most alike. It moves whole runs of bands at
// once: in a run that has its talkers swapped, every single band agrees with its neighbours.
type runs struct {
	bands, rows int
	likeness    []float32 // [band][band][row of the first][row of the second]
	matcher     matcher
}

func (r *runs) block(g, h int) []float32 {
	return r.likeness[(g*r.bands+h)*r.rows*r.rows:][:r.rows*r.rows]
}

// solve returns, for each band, the old row that belongs in each place, or nil if all are in order.
// likeness compares row k of band g with row j of a higher band h.
func (r *runs) solve(bands, rows int, likeness func(g, k, h, j int) float32) (orders [][]int) {
	r.bands, r.rows = bands, rows
	r.likeness = resized(r.likeness, bands*bands*rows*rows)
	clear(r.likeness)
	for h := range bands {
		for g := range h {
			for i := range rows * rows {
				v := likeness(g, i/rows, h, i%rows)
				r.block(g, h)[i], r.block(h, g)[i%rows*rows+i/rows] = v, v
			}
		}
	}
	for range bands {
		from, to, order := r.bestMove()
		if order == nil {
			break
		}
		for len(orders) < bands {
			orders = append(orders, []int{0, 1, 2, 3, 4, 5, 6, 7}[:rows])
		}
		var scratch []float32
		for g := from; g < to; g++ {
			reorder(order, orders[g], 1, nil)
			for h := range bands {
				scratch = reorder(order, r.block(g, h), rows, scratch)
				for k := range rows {
					scratch = reorder(order, r.block(h, g)[k*rows:], 1, scratch)
				}
			}
		}
	}
	return orders
}

// bestMove finds the run of bands whose reordering gains most, if any gains.
func (r *runs) bestMove() (from, to int, order []int) {
	const leastGain = 0.02
	size := r.rows * r.rows
	// column[h] sums the blocks (g, h) over all bands g outside the run.
	column, score := make([]float32, r.bands*size), make([]float64, size)
	all := make([]float32, r.bands*size)
	for g := range r.bands {
		vec.MulAdd(all, r.likeness[g*len(all):], 1)
	}
	best := leastGain
	for first := range r.bands {
		copy(column, all)
		for last := first; last < r.bands; last++ {
			vec.MulAdd(column, r.likeness[last*len(all):], -1)
			clear(score)
			for h := first; h <= last; h++ {
				for i, v := range column[h*size:][:size] {
					score[i] += float64(v)
				}
			}
			if move, gain := r.matcher.best(score, r.rows); gain > best {
				from, to, order, best = first, last+1, append(order[:0], move...), gain
			}
		}
	}
	return from, to, order
}
