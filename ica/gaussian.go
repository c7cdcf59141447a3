package ica

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// screeningTiles is how much data shows most components not to be Gaussian.
	screeningTiles = 64

	// plainNegentropy, in nats, is half that of uniform noise. However smooth a component is, this
	// much is not put down to chance.
	plainNegentropy = 0.03
)

// lookGaussian marks the components rotation·z whose negentropy is no more than FastICA would find
// by chance in Gaussian data. It stops early if ctx ends.
func lookGaussian(ctx context.Context, z tiles, rotation *mat.Dense) []bool {
	// For independent Gaussian samples, 2·samples·negentropy is χ² with 2 degrees of freedom.
	// Searching more dimensions finds larger values.
	chance := math.Pow(3+math.Sqrt(float64(z.rows)), 2) / 2
	weights, marks := singles(rotation), make([]bool, z.rows)
	row, y := make([]float32, tileWidth), []float64{}
	for k := 0; k < z.rows && ctx.Err() == nil; k++ {
		// Only a component that looks Gaussian in a part of the data is tested on all of it.
		for _, stride := range []int{max(1, z.count()/screeningTiles), 1} {
			y = slices.Grow(y[:0], (z.count()/stride+1)*tileWidth)
			for t := 0; t < z.count(); t += stride {
				project(row, weights[k*z.rows:], z.tile(t))
				for _, v := range row[:min(tileWidth, z.samples-t*tileWidth)] {
					y = append(y, float64(v))
				}
			}
			limit := chance / float64(len(y))
			limit = max(limit, min(limit*redundancy(y), plainNegentropy))
			if marks[k] = Negentropy(y) < limit; !marks[k] {
				break
			}
		}
	}
	return marks
}

// redundancy returns how many samples of y, which has unit variance, say as much about its shape
// as one independent sample. It takes y for a first-order autoregression.
func redundancy(y []float64) float64 {
	var steps float64
	for i := 1; i < len(y); i++ {
		if i%tileWidth != 0 { // Tiles may not be neighbours.
			steps += (y[i] - y[i-1]) * (y[i] - y[i-1])
		}
	}
	r := math.Pow(min(1, math.Abs(1-steps/float64(2*len(y)))), 3)
	return (1 + r) / (1 - r)
}
