package ica

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Contrast is the measure of non-Gaussianity that FastICA seeks the extremes of.
type Contrast int

const (
	// LogCosh is log cosh y, which suits most data.
	LogCosh Contrast = iota
	// Exp is -exp(-y²/2), which outliers sway least.
	Exp
	// Cube is y⁴/4, the kurtosis, named after its derivative. Outliers sway it most.
	Cube
)

// rowsAtOnce is how many components pass through the kernels together: few enough to leave the
// tile in the cache.
const rowsAtOnce = 8

// expect returns E[g(y) xᵀ] and E[g′(y)] for y = weights·x, where g is the contrast's derivative.
func (c Contrast) expect(x tiles, weights *mat.Dense) (*mat.Dense, []float64) {
	components, _ := weights.Dims()
	w := singles(weights)
	cross, slope := newTally(components, x.rows), newTally(components, 1)
	scratch := make([]float32, rowsAtOnce*tileWidth)
	for i := range x.count() {
		tile, crossSums, slopeSums := x.tile(i), cross.next(), slope.next()
		for k := 0; k < components; k += rowsAtOnce {
			y := scratch[:min(rowsAtOnce, components-k)*tileWidth]
			project(y, w[k*x.rows:], tile)
			c.apply(y, slopeSums[k*lanes:])
			correlate(crossSums[k*x.rows*lanes:], y, tile)
		}
	}
	slopes := slope.mean(x.samples).RawMatrix().Data
	if c != Cube {
		floats.AddConst(1, slopes) // g′(0), which the kernels leave out.
	}
	return cross.mean(x.samples), slopes
}

// A search runs FastICA (Hyvärinen, 1999) on the whitened signals z = whitener·data.
type search struct {
	data       tiles
	whitener   *mat.Dense // Nil if data is already white.
	contrast   Contrast
	tolerance  float64
	iterations int
}

// An outcome is where a search ended.
type outcome struct {
	rotation   *mat.Dense // Orthogonal; row k takes the whitened signals to component k.
	slopes     []float64  // E[g′] of each component, from the symmetric search only.
	iterations int
	converged  bool
}

// step returns E[z g(wᵀz)] - E[g′(wᵀz)] w for each row w, and the E[g′].
func (s search) step(w *mat.Dense) (next *mat.Dense, slopes []float64) {
	if s.whitener == nil {
		next, slopes = s.contrast.expect(s.data, w)
	} else {
		next, slopes = s.contrast.expect(s.data, product(w, s.whitener))
		next = product(next, s.whitener.T())
	}
	for k, slope := range slopes {
		floats.AddScaled(next.RawRowView(k), -slope, w.RawRowView(k))
	}
	return next, slopes
}

// symmetric moves all rows of start at once, and stops early if ctx ends.
func (s search) symmetric(ctx context.Context, start *mat.Dense) outcome {
	o := outcome{rotation: nearestOrthogonal(start)}
	for !o.converged && o.iterations < s.iterations && ctx.Err() == nil {
		next, slopes := s.step(o.rotation)
		next = nearestOrthogonal(next)
		o.converged = true
		for k := range slopes {
			o.converged = o.converged && s.unmoved(next.RawRowView(k), o.rotation.RawRowView(k))
		}
		o.rotation, o.slopes = next, slopes
		o.iterations++
	}
	return o
}

// deflation finds one row at a time, each orthogonal to those before, and stops early if ctx ends.
func (s search) deflation(ctx context.Context, start *mat.Dense) outcome {
	o := outcome{rotation: mat.DenseCopyOf(start), converged: true}
	size, _ := start.Dims()
	for k := range size {
		w := o.rotation.RawRowView(k)
		normalize(w)
		converged := false
		for i := 0; !converged && i < s.iterations && ctx.Err() == nil; i++ {
			stepped, _ := s.step(mat.NewDense(1, size, w))
			next := stepped.RawRowView(0)
			deflate(next, o.rotation, k)
			normalize(next)
			converged = s.unmoved(next, w)
			copy(w, next)
			o.iterations = max(o.iterations, i+1)
		}
		o.converged = o.converged && converged
	}
	// This changes nothing unless a step vanished, which would leave a row of zeros.
	o.rotation = nearestOrthogonal(o.rotation)
	return o
}

func (s search) unmoved(next, last []float64) bool {
	return math.Abs(1-math.Abs(floats.Dot(next, last))) < s.tolerance
}

// nearestOrthogonal returns (W Wᵀ)^(-1/2) W, by a route that also serves a singular W.
func nearestOrthogonal(w *mat.Dense) *mat.Dense {
	var svd mat.SVD
	if !svd.Factorize(w, mat.SVDThin) {
		return identity(w.Dims())
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	return product(&u, v.T())
}

// deflate takes from w its part along the first rows of basis, which are orthonormal.
func deflate(w []float64, basis *mat.Dense, rows int) {
	for r := range rows {
		floats.AddScaled(w, -floats.Dot(w, basis.RawRowView(r)), basis.RawRowView(r))
	}
}

// normalize scales v to unit length, unless it is zero.
func normalize(v []float64) {
	if length := floats.Norm(v, 2); length > 0 {
		floats.Scale(1/length, v)
	}
}

func normalizeRows(m *mat.Dense) {
	for r := range m.RawMatrix().Rows {
		normalize(m.RawRowView(r))
	}
}
