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

	// resolutionPairs of neighbouring samples nearly always hold one that is a single step apart,
	// if rounding is coarse enough to matter.
	resolutionPairs = 8192
)

// Resolution estimates the step to which each channel of x was rounded, such as 0.01 for two decimals,
// as the least difference between neighbouring samples. It gives 0 for a channel with few levels.
func Resolution(x *mat.Dense) []float64 {
	samples, channels := x.Dims()
	steps := slices.Repeat([]float64{math.Inf(1)}, channels)
	low, high := slices.Clone(x.RawRowView(0)), slices.Clone(x.RawRowView(0))
	for r := 1; r < samples; r += max(1, samples/resolutionPairs) {
		before := x.RawRowView(r - 1)
		for c, v := range x.RawRowView(r) {
			if step := math.Abs(v - before[c]); step < steps[c] && step > 0 {
				steps[c] = step
			}
			if v < low[c] {
				low[c] = v
			} else if v > high[c] {
				high[c] = v
			}
		}
	}
	for c, step := range steps {
		if minLevels*step > high[c]-low[c] {
			steps[c] = 0
		}
	}
	return steps
}
