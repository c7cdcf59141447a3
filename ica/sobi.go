package ica

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// defaultLags thin out as they grow, since long lags matter only to slow sources, whose
// autocorrelation changes little from one lag to the next.
var defaultLags = []int{1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100}

// lagged holds the symmetric part of the covariance at each lag, as [i][j][lag].
type lagged [][][]float64

// sobi finds the rotation that makes the lagged covariances most nearly diagonal, by sweeps of
// plane rotations, and stops early if ctx ends. It also marks the components that look alike.
func (s search) sobi(ctx context.Context, lags []int) (outcome, []bool) {
	if len(lags) == 0 {
		lags = slices.DeleteFunc(slices.Clone(defaultLags), func(lag int) bool { return lag > max(1, s.data.samples/3) })
	}
	n := s.data.rows
	c := make(lagged, n)
	for i := range c {
		c[i] = newRows(n, len(lags))
	}
	for l := 0; l < len(lags) && ctx.Err() == nil; l++ {
		cov := s.data.laggedCovariance(lags[l])
		for i := range n {
			for j := range n {
				c[i][j][l] = (cov.At(i, j) + cov.At(j, i)) / 2
			}
		}
	}
	o := outcome{rotation: identity(n, n)}
	for ; !o.converged && o.iterations < s.iterations && ctx.Err() == nil; o.iterations++ {
		var change float64
		for p := range n {
			for q := range p {
				sin, cos := math.Sincos(c.bestAngle(p, q))
				change = max(change, 1-cos)
				turn(o.rotation.RawRowView(p), o.rotation.RawRowView(q), sin, cos)
				for i := range n {
					turn(c[p][i], c[q][i], sin, cos)
				}
				for i := range n {
					turn(c[i][p], c[i][q], sin, cos)
				}
			}
		}
		o.converged = change < s.tolerance
		s.report(o.iterations+1, change)
	}
	return o, c.alike(lags, s.data.samples)
}

// laggedCovariance returns E[x(t+lag) x(t)ᵀ].
func (t tiles) laggedCovariance(lag int) *mat.Dense {
	sums, later := newTally(t.rows, t.rows), make([]float32, t.rows*tileWidth)
	skip, shift := lag/tileWidth, lag%tileWidth
	for i := skip; i < t.count(); i++ {
		clear(later)
		for r := range t.rows {
			n := copy(tileRow(later, r)[:], tileRow(t.tile(i), r)[shift:])
			if i+1 < t.count() {
				copy(tileRow(later, r)[n:], tileRow(t.tile(i+1), r)[:])
			}
		}
		correlate(sums.next(), later, t.tile(i-skip))
	}
	return sums.mean(t.samples)
}

// bestAngle returns the turn of components p and q that leaves least covariance between them.
func (c lagged) bestAngle(p, q int) float64 {
	var on, off float64
	for l, cross := range c[p][q] {
		gap := c[p][p][l] - c[q][q][l]
		on += gap*gap - 4*cross*cross
		off += 4 * gap * cross
	}
	return math.Atan2(off, on) / 4
}

func turn(a, b []float64, sin, cos float64) {
	for i := range a {
		a[i], b[i] = cos*a[i]+sin*b[i], cos*b[i]-sin*a[i]
	}
}

// alike marks each component whose autocorrelation is within sampling error of another's.
func (c lagged) alike(lags []int, samples int) []bool {
	// Two equal sources still covary by chance, and the rotation moves the larger part of that
	// chance onto the diagonal. So the gap is judged against what is left off it, and against the
	// error that white noise would have.
	const offDiagonalRatio, whiteRatio = 12, 3
	white := whiteRatio * math.Sqrt(float64(len(lags))/float64(samples))
	marks := make([]bool, len(c))
	for p := range c {
		for q := range p {
			gap := floats.Distance(c[p][p], c[q][q], 2)
			if gap < white || gap < offDiagonalRatio*floats.Norm(c[p][q], 2) {
				marks[p], marks[q] = true, true
			}
		}
	}
	return marks
}
