// Package assign pairs the rows of a small score matrix with its columns so that the total is greatest.
package assign

import (
	"math"
	"slices"
)

// A Solver runs the Hungarian method. The zero value is ready to use. It keeps its storage, so
// it allocates only for a matrix larger than any before.
type Solver struct {
	match            []int
	rowDual, colDual []float64
	slack            []float64 // Least reduced cost of reaching each column.
	owner            []int     // The row that holds each column, or -1.
	from             []int     // The column before each one on the cheapest path.
	reached          []bool
}

// Best returns the column for each row of score, which is rows × cols in row-major order.
// No column is used twice, so with more rows than columns the spare rows get -1.
// A NaN or infinite score counts as zero. The result is valid until the next call.
func (s *Solver) Best(score []float64, rows, cols int) []int {
	n := max(rows, cols) // Zero scores pad the matrix to a square.
	cost := func(r, c int) float64 {
		if r < rows && c < cols && math.Abs(score[r*cols+c]) <= math.MaxFloat64 {
			return -score[r*cols+c]
		}
		return 0
	}
	s.rowDual = filled(s.rowDual, n, 0)
	s.colDual = filled(s.colDual, n+1, 0)
	s.owner = filled(s.owner, n+1, -1)
	for r := range n {
		s.place(r, n, cost)
	}
	s.match = filled(s.match, rows, -1)
	for c, r := range s.owner[:cols] {
		if r < rows {
			s.match[r] = c
		}
	}
	return s.match
}

// place gives row a column, moving earlier rows along the cheapest path to a free one.
// The path starts at the extra column n.
func (s *Solver) place(row, n int, cost func(r, c int) float64) {
	s.slack = filled(s.slack, n+1, math.Inf(1))
	s.from = filled(s.from, n+1, n)
	s.reached = filled(s.reached, n+1, false)
	col := n
	for s.owner[n] = row; s.owner[col] >= 0; {
		s.reached[col] = true
		r, next := s.owner[col], -1
		for c := range n {
			if s.reached[c] {
				continue
			}
			if reduced := cost(r, c) - s.rowDual[r] - s.colDual[c]; reduced < s.slack[c] {
				s.slack[c], s.from[c] = reduced, col
			}
			if next < 0 || s.slack[c] < s.slack[next] {
				next = c
			}
		}
		step := s.slack[next]
		for c, reached := range s.reached {
			if reached {
				s.rowDual[s.owner[c]] += step
				s.colDual[c] -= step
			} else {
				s.slack[c] -= step
			}
		}
		col = next
	}
	for ; col != n; col = s.from[col] {
		s.owner[col] = s.owner[s.from[col]]
	}
}

// filled returns n copies of value, in s's storage if they fit.
func filled[T any](s []T, n int, value T) []T {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = value
	}
	return s
}
