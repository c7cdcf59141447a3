package ica

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/stream/engine"
)

// The noise that a filter allows for, as shares of each microphone's power.
const (
	// leastNoise keeps the solve regular.
	leastNoise = 1e-9

	// spareNoise lies only in the dimensions that no source spans. Without it, a filter on clean
	// audio would use those with huge gains to cancel a source that had moved a little.
	spareNoise = 1e-2
)

// filter passes each source unchanged to its track, with as little as can be of the other sources
// at their usual power and of the rest: w = C⁻¹a / aᵀC⁻¹a, for direction a and covariance C. When
// every component of the window is on a track, that is FastICA's own unmixing.
func (t *tracker) filter(usable []bool) *engine.Filter {
	mics := len(usable)
	// Dividing each microphone by its RMS makes the solve blind to their gains.
	scale := t.micWeights(usable)
	for m, weight := range scale {
		scale[m] = math.Sqrt(weight)
	}
	directions := make([]*mat.VecDense, len(t.tracks))
	for k, s := range t.tracks {
		if s != nil {
			directions[k] = mat.NewVecDense(mics, nil)
			directions[k].MulElemVec(mat.NewVecDense(mics, s.direction), mat.NewVecDense(mics, scale))
		}
	}
	var factors mat.Cholesky
	solvable := factors.Factorize(t.covariance(scale, directions))

	f := &engine.Filter{Taps: make([][][]float32, len(t.tracks)), Settled: true}
	for k, s := range t.tracks {
		f.Taps[k] = make([][]float32, mics)
		var w mat.VecDense
		if s == nil || !solvable || factors.SolveVecTo(&w, directions[k]) != nil {
			continue
		}
		f.Settled = f.Settled && s.known
		response := mat.Dot(&w, directions[k])
		for m := range mics {
			if scale[m] > 0 && response > 0 {
				f.Taps[k][m] = []float32{float32(w.AtVec(m) * scale[m] / response * math.Abs(s.direction[s.mic]))}
			}
		}
	}
	return f
}

// covariance returns the filter's C for scaled microphones, given each track's scaled direction.
func (t *tracker) covariance(scale []float64, directions []*mat.VecDense) *mat.SymDense {
	mics := len(scale)
	cov := mat.NewSymDense(mics, nil)
	for i := range mics {
		for j := i; j < mics; j++ {
			cov.SetSym(i, j, t.rest.At(i, j)*scale[i]*scale[j])
		}
		cov.SetSym(i, i, cov.At(i, i)+leastNoise+spareNoise)
	}
	span := mat.NewDense(len(directions), mics, nil) // Orthonormal rows, or zeros.
	for k, a := range directions {
		if a == nil {
			continue
		}
		cov.SymRankOne(cov, t.tracks[k].level, a)
		row := span.RawRowView(k)
		copy(row, a.RawVector().Data)
		normalize(row)
		deflate(row, span, k)
		if mat.Norm(span.RowView(k), 2) < 1e-4 {
			clear(row)
		}
		normalize(row)
		cov.SymRankOne(cov, -spareNoise, span.RowView(k))
	}
	return cov
}
