package mains

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/ica"
)

const (
	// A direction with pureShare of hum can be a component. One with heldShare is one already.
	pureShare, heldShare = 0.8, 0.5

	// mostDirections are the sine and the cosine of the fundamental.
	mostDirections = 2
)

// Gathered returns an ica.Config.Start near a model, in which the hum with the given covariance has
// components of its own. It returns nil if it has them already, or cannot have any.
//
// Infomax can settle with a little of a sine in each of many peaky components, where none is flat enough to attract the rest.
func Gathered(model *ica.Model, covariance *mat.SymDense) *mat.Dense {
	n, _ := model.Unmixing.Dims()
	held := 0
	for k := range n {
		if w := model.Unmixing.RowView(k); mat.Inner(w, covariance, w) >= heldShare {
			held++
		}
	}
	if held >= mostDirections {
		return nil
	}
	var white, directions, solution mat.Dense
	var eigen mat.EigenSym
	white.Product(model.Whitening, covariance, model.Whitening.T())
	if !eigen.Factorize(mat.NewSymDense(n, white.RawMatrix().Data), true) {
		return nil
	}
	pure := min(mostDirections, floats.Count(func(share float64) bool { return share >= pureShare }, eigen.Values(nil)))
	if pure <= held || solution.Solve(model.Whitening.T(), model.Unmixing.T()) != nil {
		return nil
	}
	eigen.VectorsTo(&directions)
	start := mat.DenseCopyOf(solution.T())
	for i := range pure { // The component that leans most towards a direction gives way to it.
		direction := mat.Col(nil, n-1-i, &directions)
		nearest, most := 0, 0.0
		for k := range n {
			along := floats.Dot(start.RawRowView(k), direction)
			floats.AddScaled(start.RawRowView(k), -along, direction)
			if math.Abs(along) > most {
				nearest, most = k, math.Abs(along)
			}
		}
		start.SetRow(nearest, direction)
	}
	return start
}
