package ica

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// roundingMargin is how many times the variance of rounding a direction needs to count as signal.
	roundingMargin = 3

	// minLevels keeps the levels of a switch or of a rating scale from passing for rounding.
	minLevels = 64

	// Among resolutionSamples, some are a single step apart if the step is over 1e-5 of the deviation.
	// Finer rounding is below rankFloor.
	resolutionSamples = 512

	// The least gridGaps between samples must be whole steps, within gridError of one.
	gridGaps, gridError = 8, 0.05
)

// Resolution estimates the step to which each channel of x was rounded, such as 0.01 for two decimals.
// It gives 0 for a channel that shows no rounding, or has only a few levels.
func Resolution(x *mat.Dense) []float64 {
	samples, channels := x.Dims()
	steps, values := make([]float64, channels), make([]float64, min(samples, resolutionSamples))
	for c := range steps {
		for i := range values {
			values[i] = x.At(i*(samples/len(values)), c)
		}
		steps[c] = gridStep(values)
	}
	return steps
}

// gridStep sorts the values.
func gridStep(values []float64) float64 {
	slices.Sort(values)
	span := values[len(values)-1] - values[0]
	least := slices.Repeat([]float64{math.Inf(1)}, gridGaps) // Rising.
	for i := 1; i < len(values); i++ {
		// Less than 1e-12 is float64's own rounding.
		if gap := values[i] - values[i-1]; gap < least[gridGaps-1] && gap > 1e-12*max(span, math.Abs(values[i])) {
			least[gridGaps-1] = gap
			slices.Sort(least)
		}
	}
	for _, parts := range []float64{1, 2, 3, 4} { // The least gap may be several steps.
		step := least[0] / parts
		offGrid := func(gap float64) bool { return !(math.Abs(gap/step-math.Round(gap/step)) < gridError) }
		if minLevels*step <= span && !slices.ContainsFunc(least, offGrid) {
			return step
		}
	}
	return 0
}
