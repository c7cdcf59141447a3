package training

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// HighPass filters each column of x in place, with no shift in time. edge is where the pass band
// begins, in cycles per sample. As in EEGLAB and MNE, the gain is a half at half of that frequency.
// It is 0.94 at the edge, and falls by 80 dB a decade below.
func HighPass(x *mat.Dense, edge float64) {
	rows, channels := x.Dims()

	// A second-order Butterworth filter, by the bilinear transform, runs forwards and then backwards.
	k := math.Tan(math.Pi * edge / 2)
	gain := 1 / (1 + math.Sqrt2*k + k*k)
	a1, a2 := 2*(k*k-1)*gain, (1-math.Sqrt2*k+k*k)*gain
	first, second := make([]float64, channels), make([]float64, channels)
	filter := func(row, level []float64) {
		first, second, level := first[:len(row)], second[:len(row)], level[:len(row)]
		for c, v := range row {
			in := gain * (v - level[c])
			out := in + first[c]
			first[c], second[c], row[c] = second[c]-2*in-a1*out, in-a2*out, out
		}
	}

	// It starts as if the channels had always been at their opening level. A constant one gives exactly 0.
	opening, level, rise := min(rows, int(0.25/edge)+1), slices.Clone(x.RawRowView(0)), make([]float64, channels)
	for r := range opening {
		floats.AddScaled(level, 1/float64(opening), floats.SubTo(rise, x.RawRowView(r), x.RawRowView(0)))
	}
	for r := range rows {
		filter(x.RawRowView(r), level)
	}
	clear(first)
	clear(second)
	clear(level)
	for r := rows - 1; r >= 0; r-- {
		filter(x.RawRowView(r), level)
	}
}
