package ica

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/demix-audio/demix/internal/dsp/assign"
)

// Kurtosis returns the excess kurtosis of x, with no correction for sample size: 0 for a Gaussian,
// -1.2 for uniform noise, and positive for a spiky signal. It is NaN if x is constant or empty.
func Kurtosis(x []float64) float64 {
	mean, deviation := stat.PopMeanStdDev(x, nil)
	var sum float64
	for _, v := range x {
		y := (v - mean) / deviation
		sum += y * y * y * y
	}
	return sum/float64(len(x)) - 3
}

// Negentropy approximates how much less entropy x has than a Gaussian of its variance, in nats.
// It is 0 for a Gaussian and positive otherwise, and NaN if x is constant or empty.
// For x standardised to y, it is
//
//	36/(8√3-9) · E[y·exp(-y²/2)]² + 24/(16√3-27) · (E[exp(-y²/2)] - √½)²
//
// which sees skew as well as tails, and which outliers sway little.
func Negentropy(x []float64) float64 {
	mean, deviation := stat.PopMeanStdDev(x, nil)
	var odd, even float64
	for _, v := range x {
		y := (v - mean) / deviation
		bell := math.Exp(-y * y / 2)
		odd += y * bell
		even += bell
	}
	return negentropy(odd/float64(len(x)), even/float64(len(x)))
}

// negentropy takes E[y·exp(-y²/2)] and E[exp(-y²/2)].
func negentropy(odd, even float64) float64 {
	even -= math.Sqrt2 / 2
	return 36/(8*math.Sqrt(3)-9)*odd*odd + 24/(16*math.Sqrt(3)-27)*even*even
}

// MatchedCorrelation pairs the columns of a with those of b in the best way, and returns the mean
// absolute correlation of the pairs: 1 if they are equal but for order, sign and scale.
// Spare columns of the wider matrix are left out, and a constant column correlates with nothing.
// It panics if the numbers of rows differ.
func MatchedCorrelation(a, b mat.Matrix) float64 {
	scores := product(standardized(a), standardized(b).T())
	scores.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, scores)
	rows, cols := scores.Dims()
	var sum float64
	for r, c := range new(assign.Solver).Best(scores.RawMatrix().Data, rows, cols) {
		if c >= 0 {
			sum += scores.At(r, c)
		}
	}
	return sum / float64(min(rows, cols))
}

// standardized returns the columns of x as rows of zero mean and unit length.
func standardized(x mat.Matrix) *mat.Dense {
	out := mat.DenseCopyOf(x.T())
	for r := range out.RawMatrix().Rows {
		row := out.RawRowView(r)
		floats.AddConst(-row[0], row)
		floats.AddConst(-stat.Mean(row, nil), row)
	}
	normalizeRows(out)
	return out
}

// Amari returns the Amari index of an estimated unmixing matrix against the true mixing matrix,
// from 0, when their product only reorders and rescales, to 1, when it separates nothing.
// It panics unless the product is square.
func Amari(unmixing, mixing mat.Matrix) float64 {
	p := product(unmixing, mixing)
	n, cols := p.Dims()
	if n != cols {
		panic(mat.ErrSquare)
	}
	var sum float64
	for i := range n {
		for _, line := range [][]float64{p.RawRowView(i), mat.Col(nil, i, p)} {
			sum += floats.Norm(line, 1)/floats.Norm(line, math.Inf(1)) - 1
		}
	}
	return sum / float64(2*n*max(1, n-1))
}
