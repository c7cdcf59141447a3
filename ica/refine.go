package ica

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// quietestPower, as a share of a component's mean power, bounds the weight of one tile.
	quietestPower = 1e-6

	// minDiversity is how unlike the envelopes of two components must be, as E[p/q]·E[q/p] of their
	// powers, before they tell more than FastICA did. Equal envelopes give 1.
	minDiversity = 3

	// Coherence is the squared correlation within tiles. Above sameCoherence two components are one
	// sound, and above sharedCoherence they have some sound in common.
	sameCoherence, sharedCoherence = 0.6, 0.2

	// minCoherentTiles outlasts two voices that happen to be on one pitch.
	minCoherentTiles = 48
)

// envelopes says how components behave from tile to tile. A component that is not peaky is taken
// to be steady.
type envelopes struct {
	peaky []bool
	tiles int
	pairs []pairMeans // [i][j]
}

// pairMeans holds means over tiles. In each, components i and j have covariance c and powers p
// and q, and u is 1/p if i is peaky and 1 otherwise.
type pairMeans struct{ uc, uq, cc, pq float64 }

func measureEnvelopes(x tiles, unmixing *mat.Dense, peaky []bool) envelopes {
	n, w := len(peaky), singles(unmixing)
	pairs := make([]pairMeans, n*n)
	y := make([]float32, n*tileWidth)
	power, weight := make([]float64, n), make([]float64, n)
	share := 1 / float64(x.count())
	for t := range x.count() {
		project(y, w, x.tile(t))
		for i := range n {
			row := tileRow(y, i)[:]
			p, u := float64(vec.Dot(row, row))/tileWidth+quietestPower, share
			if peaky[i] {
				u /= p
			}
			power[i], weight[i] = p, u
			for j, q := range power[:i] {
				c := float64(vec.Dot(row, tileRow(y, j)[:])) / tileWidth
				ij, ji := &pairs[i*n+j], &pairs[j*n+i]
				ij.uc, ij.uq, ij.cc, ij.pq = ij.uc+u*c, ij.uq+u*q, ij.cc+share*c*c, ij.pq+share*p*q
				ji.uc, ji.uq, ji.cc, ji.pq = ji.uc+weight[j]*c, ji.uq+weight[j]*p, ij.cc, ij.pq
			}
		}
	}
	return envelopes{peaky, x.count(), pairs}
}

// coherence is high if two components are one signal under different envelopes. That is how a source
// that moves fills a dimension which no other source needs.
func (e envelopes) coherence(i, j int) float64 {
	if e.tiles < minCoherentTiles || !e.peaky[i] || !e.peaky[j] || i == j {
		return 0
	}
	pair := e.pairs[i*len(e.peaky)+j]
	return pair.cc / pair.pq
}

func (e envelopes) oneSound(i, j int) bool { return e.coherence(i, j) > sameCoherence }

func (e envelopes) anyShared() bool {
	for i := range e.peaky {
		for j := range i {
			if e.coherence(i, j) > sharedCoherence {
				return true
			}
		}
	}
	return false
}

// refine returns a better rotation, which need not be orthogonal, and the largest leak it removed.
//
// FastICA forces its outputs to be uncorrelated, but over a few seconds true sources correlate by
// about 1%, which leaves leaks near -40 dB. A leak shows best while the component that suffers it
// is quiet, so this takes one Newton step on the likelihood of Gaussian sources whose power changes
// from tile to tile.
func (e envelopes) refine(rotation *mat.Dense) (*mat.Dense, float64) {
	n := len(e.peaky)
	step, change := identity(n, n), 0.0
	for i := range n {
		for j := range n {
			ij, ji := e.pairs[i*n+j], e.pairs[j*n+i]
			diversity := ij.uq * ji.uq
			if diversity < minDiversity || e.oneSound(i, j) {
				continue
			}
			leak := (ji.uq*ij.uc - ji.uc) / (diversity - 1)
			// The bound keeps the step invertible.
			step.Set(i, j, -min(max(leak, -1/float64(n)), 1/float64(n)))
			change = max(change, math.Abs(leak))
		}
	}
	next := product(step, rotation)
	normalizeRows(next)
	return next, change
}
