// Package series has the small measures of one trace that the judges of components share.
package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Smoothed sets out to the moving mean of y over about that many samples, and returns it.
func Smoothed(out, y []float64, samples float64) []float64 {
	half := int(samples / 2)
	share, sum := 1/float64(2*half+1), floats.Sum(y[:min(half, len(y))])
	for t := range y {
		if t+half < len(y) {
			sum += y[t+half]
		}
		if t > half {
			sum -= y[t-half-1]
		}
		out[t] = share * sum
	}
	return out
}

// Deviation estimates the standard deviation of y between its peaks.
func Deviation(y []float64) float64 {
	some := thinned(y)
	middle := Median(some)
	for i, v := range some {
		some[i] = math.Abs(v - middle)
	}
	return 1.4826 * Median(some)
}

// Level estimates the median of y, and leaves y alone.
func Level(y []float64) float64 { return Median(thinned(y)) }

// thinned returns enough of y for a median.
func thinned(y []float64) (some []float64) {
	const enough = 500
	for t := 0; t < len(y); t += max(1, len(y)/enough) {
		some = append(some, y[t])
	}
	return some
}

// Median sorts x.
func Median(x []float64) float64 {
	slices.Sort(x)
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}
