package heart

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// lobes of a sinc on each side interpolate between samples, since beats do not fall on them.
	lobes = 4

	// fineness is how many values a Remainder keeps for each sample.
	fineness = 32

	// fadeShare of a beat's length, at each end, fades in and out.
	fadeShare = 0.08
)

func lanczos(x float64) float64 {
	if x == 0 {
		return 1
	}
	return lobes * math.Sin(math.Pi*x) * math.Sin(math.Pi*x/lobes) / (math.Pi * math.Pi * x * x)
}

// A Remainder is a few waves that repeat at each beat.
type Remainder struct {
	Patterns *mat.Dense // Waves × channels: each wave's weights.

	times  []float64
	waves  *mat.Dense // A row for each 1/rate seconds, from before a beat.
	before float64
	rate   float64
}

// finer interpolates the waves into the columns of a matrix, and fades their ends.
func finer(waves [][]float64) *mat.Dense {
	last := len(waves[0]) - 1
	out := mat.NewDense(last*fineness+1, len(waves), nil)
	out.Apply(func(r, w int, v float64) float64 {
		at := float64(r) / fineness
		for i := int(at) - lobes + 1; i <= int(at)+lobes; i++ {
			v += lanczos(at-float64(i)) * waves[w][min(max(i, 0), last)]
		}
		return v * min(1, min(at, float64(last)-at)/(fadeShare*float64(last)))
	}, out)
	return out
}

// At sets dst to each wave's value at a time, in seconds.
func (r *Remainder) At(dst []float64, time float64) {
	clear(dst)
	next, _ := slices.BinarySearch(r.times, time+r.before)
	for _, beat := range slices.Backward(r.times[:next]) {
		row := int((time+r.before-beat)*r.rate + 0.5)
		if row >= r.waves.RawMatrix().Rows {
			return
		}
		floats.Add(dst, r.waves.RawRowView(row))
	}
}
