package ica

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Extended Infomax gives each component the score ψ(y) = y ± tanh y. Picard's method (Ablin, Cardoso and
// Gramfort, 2018) maximises that likelihood by L-BFGS in relative steps W ← (I + D)·W, and takes the
// Hessian that independent components would have as its first guess.

const (
	// picardMemory is how many steps L-BFGS remembers.
	picardMemory = 7

	// leastCurvature keeps the step finite between components that look Gaussian.
	leastCurvature = 0.01

	// longestStep, as the length of a row of D, is how far the slopes at a step's ends can be trusted
	// to tell whether the loss fell.
	longestStep = 0.5

	maxHalvings = 6

	// The first steps take one sample in coarseStride, if that leaves coarseSamples for each component.
	// Neighbouring samples of a recording are alike, so those lead nearly where all would. They end when the
	// squared gradient is coarseTolerance over their number, which is about their own sampling error.
	coarseStride, coarseSamples, coarseTolerance = 3, 100, 0.07
)

// A gradient describes the loss, which is the negative log-likelihood, at one W.
type gradient struct {
	relative  []float64 // E[ψ(y) yᵀ] - I, row by row.
	signs     []float64 // In each component's score: 1 if it is peaky, and -1 if it is flat.
	variance  []float64 // E[y²].
	curvature []float64 // E[ψ′(y)].
}

// gradientAt gives each component the sign that makes the solution stable. z must be white.
func gradientAt(w *mat.Dense, z tiles) gradient {
	cross, slopes := LogCosh.expectInParts(z, w)
	cross = product(cross, w.T())
	g, n := gradient{relative: product(w, w.T()).RawMatrix().Data}, len(slopes)
	for i, slope := range slopes {
		row := g.relative[i*n:][:n]
		sign := math.Copysign(1, slope*row[i]-cross.At(i, i))
		g.signs, g.variance, g.curvature = append(g.signs, sign), append(g.variance, row[i]), append(g.curvature, 1+sign*slope)
		floats.AddScaled(row, sign, cross.RawRowView(i))
		row[i]--
	}
	return g
}

// precondition divides m by the approximate Hessian, which couples only the entries ij and ji, as [a 1; 1 b].
func (g gradient) precondition(m []float64) {
	n := len(g.signs)
	for i := range n {
		m[i*n+i] /= 1 + g.curvature[i]*g.variance[i]
		for j := range i {
			a, b := g.curvature[i]*g.variance[j], g.curvature[j]*g.variance[i]
			shift := max(0, leastCurvature-(a+b-math.Hypot(a-b, 2))/2)
			a, b = a+shift, b+shift
			ij, ji := m[i*n+j], m[j*n+i]
			m[i*n+j], m[j*n+i] = (b*ij-ji)/(a*b-1), (a*ji-ij)/(a*b-1)
		}
	}
}

// A secant is one step, and how it changed the gradient.
type secant struct{ step, change []float64 }

// step is the two-loop recursion of L-BFGS, cut to longestStep.
func (g gradient) step(memory []secant) []float64 {
	d, weights := slices.Clone(g.relative), make([]float64, len(memory))
	for i, m := range slices.Backward(memory) {
		weights[i] = floats.Dot(m.step, d) / floats.Dot(m.step, m.change)
		floats.AddScaled(d, -weights[i], m.change)
	}
	g.precondition(d)
	for i, m := range memory {
		floats.AddScaled(d, weights[i]-floats.Dot(m.change, d)/floats.Dot(m.step, m.change), m.step)
	}
	longest := longestStep
	for row := range slices.Chunk(d, len(g.signs)) {
		longest = max(longest, floats.Norm(row, 2))
	}
	floats.Scale(-longestStep/longest, d)
	return d
}

// moved returns (I + D + D²/2)·w. Unlike I + D alone, that lets a turn leave the components' scales as they are.
func moved(w *mat.Dense, step []float64) *mat.Dense {
	n, _ := w.Dims()
	d := mat.NewDense(n, n, step)
	first := product(d, w)
	next := product(d, first)
	next.Scale(0.5, next)
	next.Add(next, first)
	next.Add(next, w)
	return next
}

// infomax stops early if ctx ends.
func (s search) infomax(ctx context.Context, start *mat.Dense) outcome {
	o := outcome{rotation: s.orthogonal(start)}
	var memory []secant
	if s.data.samples >= coarseStride*coarseSamples*s.data.rows {
		coarse := s
		coarse.data, coarse.iterations = s.data.every(coarseStride), s.iterations/2
		coarse.tolerance = max(s.tolerance, coarseTolerance/float64(coarse.data.samples))
		if s.progress != nil {
			coarse.progress = func(done float64) { s.progress(done / 2) }
		}
		o, memory = coarse.descend(ctx, o, nil)
	}
	o, _ = s.descend(ctx, o, memory)
	normalizeRows(o.rotation)
	return o
}

// every returns a copy of one sample in each stride.
func (t tiles) every(stride int) tiles {
	out := newTiles(t.rows, t.samples/(stride*tileWidth)*tileWidth)
	for i := range out.count() {
		for r := range t.rows {
			dst, src := tileRow(out.tile(i), r), t.data[(i*stride*t.rows+r)*tileWidth:]
			for j := range dst {
				dst[j] = src[uint(j*stride)/tileWidth*uint(t.rows)*tileWidth+uint(j*stride)%tileWidth]
			}
		}
	}
	return out
}

// descend goes on from an outcome and the steps that led there.
func (s search) descend(ctx context.Context, o outcome, memory []secant) (outcome, []secant) {
	z := s.data
	for g := gradientAt(o.rotation, z); ctx.Err() == nil; o.iterations++ {
		change := math.Pow(floats.Norm(g.relative, math.Inf(1)), 2)
		o.converged = change < s.tolerance
		if o.converged || o.iterations == s.iterations {
			break
		}
		s.report(o.iterations, change)

		// The loss changes by the mean of its slopes at the two ends of a step. Judging by those saves a
		// logarithm for each sample, and stays exact where float32 could not tell two losses apart.
		step := g.step(memory)
		w := moved(o.rotation, step)
		next := gradientAt(w, z)
		for i := 0; i < maxHalvings && floats.Dot(next.relative, step) > -floats.Dot(g.relative, step) && ctx.Err() == nil; i++ {
			floats.Scale(0.5, step)
			w = moved(o.rotation, step)
			next = gradientAt(w, z)
		}

		latest := secant{step, floats.SubTo(make([]float64, len(step)), next.relative, g.relative)}
		switch {
		case !slices.Equal(next.signs, g.signs): // The loss is now another one.
			memory = nil
		case floats.Dot(latest.step, latest.change) > 0:
			memory = append(memory[max(0, len(memory)+1-picardMemory):], latest)
		}
		o.rotation, g = w, next
	}
	return o, memory
}
