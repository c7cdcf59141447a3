package ica

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// plainNegentropy, in nats, is half that of uniform noise. However smooth a component is, this
// much is not put down to chance.
const plainNegentropy = 0.03

// A shape describes the distribution of a component of unit variance.
type shape struct {
	kurtosis, negentropy float64
	roughness            float64 // The mean square of the step from one sample to the next.
}

// measureShapes describes each of the components rotation·z.
func measureShapes(z tiles, rotation *mat.Dense) []shape {
	weights, parts := singles(rotation), z.split(z.rows)
	means := make([]*mat.Dense, len(parts))
	inParallel(len(parts), func(i int) {
		sums, y := newTally(z.rows, shapeSums), make([]float32, z.rows*tileWidth)
		for t := range parts[i].count() {
			project(y, weights, parts[i].tile(t))
			addShape(y, sums.next())
		}
		means[i] = sums.mean(z.samples)
	})
	shapes := make([]shape, z.rows)
	for k := range shapes {
		mean := make([]float64, shapeSums)
		for _, part := range means {
			floats.Add(mean, part.RawRowView(k))
		}
		shapes[k] = shape{mean[0] - 3, negentropy(mean[1], mean[2]+1), mean[3] * tileWidth / stepsPerRow}
	}
	return shapes
}

// lookGaussian marks the components whose negentropy is no more than a search would find by chance
// in Gaussian data.
func lookGaussian(shapes []shape, samples int) []bool {
	// For independent Gaussian samples, 2·samples·negentropy is χ² with 2 degrees of freedom.
	// Searching more dimensions finds larger values.
	chance := math.Pow(3+math.Sqrt(float64(len(shapes))), 2) / 2 / float64(samples)
	marks := make([]bool, len(shapes))
	for k, s := range shapes {
		marks[k] = s.negentropy < max(chance, min(chance*s.redundancy(), plainNegentropy))
	}
	return marks
}

// redundancy returns how many samples say as much about the shape as one independent sample.
// It takes the component for a first-order autoregression.
func (s shape) redundancy() float64 {
	r := math.Pow(min(1, math.Abs(1-s.roughness/2)), 3)
	return (1 + r) / (1 - r)
}
