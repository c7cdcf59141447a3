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
const rowsAtOnce = 12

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

// expectInParts is expect on all CPUs.
func (c Contrast) expectInParts(x tiles, weights *mat.Dense) (*mat.Dense, []float64) {
	components, _ := weights.Dims()
	parts := x.split(components)
	crosses, slopes := make([]*mat.Dense, len(parts)), make([][]float64, len(parts))
	inParallel(len(parts), func(i int) { crosses[i], slopes[i] = c.expect(parts[i], weights) })
	cross, slope := mat.NewDense(components, x.rows, nil), make([]float64, components)
	for i, part := range parts {
		share := float64(part.samples) / float64(x.samples)
		floats.AddScaled(cross.RawMatrix().Data, share, crosses[i].RawMatrix().Data)
		floats.AddScaled(slope, share, slopes[i])
	}
	return cross, slope
}

// A search runs FastICA (Hyvärinen, 1999) on the whitened signals z = whitener·data.
type search struct {
	data       tiles
	whitener   *mat.Dense // Nil in a batch, whose data is already white.
	contrast   Contrast
	tolerance  float64
	iterations int

	batch    bool          // It may start goroutines, which the streaming engine must not.
	progress func(float64) // May be nil.
}

// report estimates the share that is done, from the change that is held against the tolerance.
// That falls about geometrically, unless the limit on iterations comes first.
func (s search) report(iterations int, change float64) {
	if s.progress != nil {
		s.progress(min(1, max(float64(iterations)/float64(s.iterations), math.Log(change)/math.Log(min(s.tolerance, 0.5)))))
	}
}

// An outcome is where a search ended.
type outcome struct {
	rotation   *mat.Dense // Row k takes the whitened signals to component k. It is orthogonal, except from Infomax.
	slopes     []float64  // E[g′] of each component, from the symmetric search only.
	iterations int
	converged  bool
}

// step returns E[z g(wᵀz)] - E[g′(wᵀz)] w for each row w, and the E[g′].
func (s search) step(w *mat.Dense) (next *mat.Dense, slopes []float64) {
	if s.batch {
		next, slopes = s.contrast.expectInParts(s.data, w)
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
	o := outcome{rotation: s.orthogonal(start)}
	for !o.converged && o.iterations < s.iterations && ctx.Err() == nil {
		next, slopes := s.step(o.rotation)
		next = s.orthogonal(next)
		var change float64
		for k := range slopes {
			change = max(change, turned(next.RawRowView(k), o.rotation.RawRowView(k)))
		}
		o.rotation, o.slopes, o.converged = next, slopes, change < s.tolerance
		o.iterations++
		s.report(o.iterations, change)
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
			converged = turned(next, w) < s.tolerance
			copy(w, next)
			o.iterations = max(o.iterations, i+1)
		}
		o.converged = o.converged && converged
		s.report((k+1)*s.iterations/size, 1)
	}
	// This changes nothing unless a step vanished, which would leave a row of zeros.
	o.rotation = nearestOrthogonal(o.rotation)
	return o
}

// turned returns 1 - |cos θ| for the angle between two unit vectors.
func turned(next, last []float64) float64 {
	return math.Abs(1 - math.Abs(floats.Dot(next, last)))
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
