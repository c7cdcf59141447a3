package ica

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/vec"
)

const (
	// quietestPower, as a share of a component's mean power, bounds the weight of one tile.
	quietestPower = 1e-6

	// minDiversity is how unlike the envelopes of two components must be, as E[p/q]·E[q/p] of their
	// powers, before they tell more than FastICA did. Equal envelopes give 1.
	minDiversity = 3
)

// refine returns a better rotation, which need not be orthogonal, and the largest change made.
//
// FastICA forces its outputs to be uncorrelated, but over a few seconds true sources correlate by
// about 1%, which leaves leaks near -40 dB. A leak shows best while the component that suffers it
// is quiet, so this takes one Newton step on the likelihood of Gaussian sources whose power changes
// from tile to tile (Pham and Cardoso, 2001). Only components marked peaky are taken to change.
func refine(x tiles, whitener, rotation *mat.Dense, peaky []bool) (*mat.Dense, float64) {
	n := len(peaky)
	w := singles(product(rotation, whitener))
	y, weighted := make([]float32, n*tileWidth), make([]float32, n*tileWidth)
	power, weight := make([]float64, n), make([]float64, n)
	cross := newTally(n, n)       // Σ weight[i]·y[i]·y[j]
	ratio := make([]float64, n*n) // E[weight[i]·power[j]]
	for t := range x.count() {
		project(y, w, x.tile(t))
		for i := range n {
			row := tileRow(y, i)[:]
			power[i], weight[i] = float64(vec.Dot(row, row))/tileWidth+quietestPower, 1
			if peaky[i] {
				weight[i] /= power[i]
			}
			vec.Scale(tileRow(weighted, i)[:], row, float32(weight[i]))
		}
		correlate(cross.next(), weighted, y)
		for i, u := range weight {
			for j, p := range power {
				ratio[i*n+j] += u * p
			}
		}
	}
	floats.Scale(1/float64(x.count()), ratio)

	gradient, step, change := cross.mean(x.samples), identity(n, n), 0.0
	for i := range n {
		for j := range n {
			diversity := ratio[i*n+j] * ratio[j*n+i]
			if diversity < minDiversity || i == j {
				continue
			}
			leak := (ratio[j*n+i]*gradient.At(i, j) - gradient.At(j, i)) / (diversity - 1)
			// The bound keeps the step invertible.
			step.Set(i, j, -min(max(leak, -1/float64(n)), 1/float64(n)))
			change = max(change, math.Abs(leak))
		}
	}
	next := product(step, rotation)
	for i := range n {
		normalize(next.RawRowView(i))
	}
	return next, change
}
