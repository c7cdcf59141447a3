package ica

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A whitening maps centred channels to principal components of unit variance, largest first.
type whitening struct {
	forward *mat.Dense // components × channels
	back    *mat.Dense // channels × components
	rank    int        // Of the channels, before any reduction.
}

// whiten returns at most limit principal components, or false if no channel varies. cov is the
// covariance of the channels once each is divided by its unit.
//
// The rank is the number of eigenvalues above floor in the correlation matrix. Whitening that
// matrix first, and turning to the principal axes afterwards, keeps a channel exact however small
// it is beside the others.
func whiten(cov *mat.SymDense, units []float64, limit int, floor float64) (whitening, bool) {
	return whitenRounded(cov, units, nil, limit, floor)
}

// whitenRounded is whiten for channels that were rounded to the given steps. It raises the floor of
// each eigenvector by what the rounding alone would put there.
func whitenRounded(cov *mat.SymDense, units, steps []float64, limit int, floor float64) (whitening, bool) {
	channels := len(units)
	gain := make([]float64, channels) // Zero for a constant channel.
	for c := range gain {
		if v := cov.At(c, c); v > 0 {
			gain[c] = 1 / math.Sqrt(v)
		}
	}
	correlation := mat.NewSymDense(channels, nil)
	for i := range channels {
		for j := i; j < channels; j++ {
			correlation.SetSym(i, j, cov.At(i, j)*gain[i]*gain[j])
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(correlation, true) {
		return whitening{}, false
	}
	values, vectors := eigen.RawValues(), eigen.RawQ() // In rising order.
	var signal []int
	for k, value := range slices.Backward(values) {
		var rounding float64
		for c, step := range steps {
			part := vectors.At(c, k) * gain[c] * (step / units[c])
			rounding += part * part / 12
		}
		if value > floor+roundingMargin*rounding {
			signal = append(signal, k)
		}
	}
	rank := len(signal)
	if rank == 0 {
		return whitening{}, false
	}
	forward, back := mat.NewDense(rank, channels, nil), mat.NewDense(channels, rank, nil)
	for k, from := range signal {
		deviation := math.Sqrt(values[from])
		for c, g := range gain {
			if g > 0 {
				u := vectors.At(c, from)
				forward.Set(k, c, u/deviation*g/units[c])
				back.Set(c, k, u*deviation/g*units[c])
			}
		}
	}

	var svd mat.SVD
	if !svd.Factorize(back, mat.SVDThinV) {
		return whitening{}, false
	}
	var axes mat.Dense
	svd.VTo(&axes)
	kept := axes.Slice(0, rank, 0, min(rank, limit)).(*mat.Dense)
	// scikit-learn's choice of sign, so that a starting matrix means the same in both.
	first := product(back.Slice(0, 1, 0, rank), kept)
	kept.Apply(func(_, k int, v float64) float64 { return v * math.Copysign(1, first.At(0, k)) }, kept)
	return whitening{forward: product(kept.T(), forward), back: product(back, kept), rank: rank}, true
}

func (w whitening) size() int { return w.forward.RawMatrix().Rows }

// strongest keeps the components that have the given share of the first one's power, and no fewer
// than least.
func (w whitening) strongest(share float64, least int) whitening {
	n, channels := w.forward.Dims()
	for n > least && mat.Norm(w.back.ColView(n-1), 2) < math.Sqrt(share)*mat.Norm(w.back.ColView(0), 2) {
		n--
	}
	w.forward, w.back = w.forward.Slice(0, n, 0, channels).(*mat.Dense), w.back.Slice(0, channels, 0, n).(*mat.Dense)
	return w
}

// addProducts adds the dot product of each pair of rows to the upper triangle of sums,
// which is len(rows) square.
func addProducts(sums []float64, rows [][]float64) {
	for i, a := range rows {
		for j := i; j < len(rows); j++ {
			sums[i*len(rows)+j] += floats.Dot(a, rows[j])
		}
	}
}

func newRows(rows, length int) [][]float64 {
	out := make([][]float64, rows)
	for r := range out {
		out[r] = make([]float64, length)
	}
	return out
}
