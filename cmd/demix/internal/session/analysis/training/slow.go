package training

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// slowWaves are what the high-pass filter took from a span, at every few rows.
type slowWaves struct {
	span
	every int
	knots *mat.Dense
}

// highPass filters X. edge is in cycles per row.
func (s *Set) highPass(edge float64) {
	every := max(4, int(min(1/(8*edge), maxRows)))
	for i, part := range s.parts() {
		rows, channels := part.Dims()
		w := slowWaves{s.spans[i], every, mat.NewDense(rows/every+2, channels, nil)}
		for k := range w.knots.RawMatrix().Rows {
			w.knots.SetRow(k, part.RawRowView(min(k*every, rows-1)))
		}
		HighPass(part, edge)
		for k := range w.knots.RawMatrix().Rows {
			floats.Sub(w.knots.RawRowView(k), part.RawRowView(min(k*every, rows-1)))
		}
		s.slow = append(s.slow, w)
	}
}

// Slow sets dst to what the filter took from a weighted sum of the channels, for each row of X.
func (s *Set) Slow(dst, weights []float64) {
	if s.slow == nil {
		clear(dst)
		return
	}
	waves := s.slow
	for _, span := range s.spans { // Each lies within one that was filtered.
		for span.start >= waves[0].start+waves[0].rows*s.Step {
			waves = waves[1:]
		}
		w := waves[0]
		first := (span.start - w.start) / s.Step
		var left, right float64
		for r := range span.rows {
			k, past := (first+r)/w.every, (first+r)%w.every
			if r == 0 || past == 0 {
				left, right = floats.Dot(weights, w.knots.RawRowView(k)), floats.Dot(weights, w.knots.RawRowView(k+1))
			}
			dst[r] = left + (right-left)*float64(past)/float64(w.every)
		}
		dst = dst[span.rows:]
	}
}
