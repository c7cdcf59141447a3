package ica

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

const (
	// From quickPolarSize components on, an SVD takes longer than a pass through the data.
	quickPolarSize = 32

	// Each Newton-Schulz step raises small singular values by half, so polarSteps reach from 1e-6 to 1.
	polarSteps     = 40
	polarTolerance = 1e-5
)

// orthogonal is nearestOrthogonal, but only to float32's precision if s is a batch and w is large.
func (s search) orthogonal(w *mat.Dense) *mat.Dense {
	if s.batch && w.RawMatrix().Rows >= quickPolarSize {
		if quick, converged := newtonSchulz(w); converged {
			return quick
		}
	}
	return nearestOrthogonal(w)
}

// newtonSchulz repeats X ← (3I - X Xᵀ)·X/2, which takes every singular value between 0 and √3 to 1.
func newtonSchulz(w *mat.Dense) (*mat.Dense, bool) {
	n, _ := w.Dims()
	scale := 1 / min(mat.Norm(w, 2), math.Sqrt(mat.Norm(w, 1)*mat.Norm(w, math.Inf(1)))) // Both bound the largest.
	x, next := newTiles(n, n), newTiles(n, n)
	at := func(i, j int) *float32 { return &tileRow(x.tile(j/tileWidth), i)[j%tileWidth] }
	for i := range n {
		for j, v := range w.RawRowView(i) {
			*at(i, j) = float32(scale * v)
		}
	}
	factor, sums := make([]float32, n*n), make([]float32, n*lanes)
	for range polarSteps {
		var worst float32
		for i := range n { // X Xᵀ is symmetric, so each row meets only those up to itself.
			clear(sums[:(i+1)*lanes])
			for t := range x.count() {
				correlate(sums, tileRow(x.tile(t), i)[:], x.tile(t)[:(i+1)*tileWidth])
			}
			sums[i*lanes]--
			for j := range i + 1 {
				s := (*[lanes]float32)(sums[j*lanes:])
				excess := (s[0] + s[1]) + (s[2] + s[3]) + (s[4] + s[5]) + (s[6] + s[7])
				factor[i*n+j], factor[j*n+i], worst = -excess/2, -excess/2, max(worst, excess*excess)
			}
			factor[i*n+i]++
		}
		for t := range x.count() {
			project(next.tile(t), factor, x.tile(t))
		}
		x, next = next, x
		if worst < polarTolerance*polarTolerance {
			out := mat.NewDense(n, n, nil)
			out.Apply(func(i, j int, _ float64) float64 { return float64(*at(i, j)) }, out)
			normalizeRows(out)
			return out, true
		}
	}
	return nil, false
}
