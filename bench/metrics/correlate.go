package metrics

import (
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A pair holds the indices of two signals.
type pair struct{ a, b int }

// correlate returns Σ a[n]·b[n+lag] for each pair of equally long signals, at lags from 0 up to
// lags. It works block by block, so its memory does not grow with the signals. It keeps to
// float64, since a score of 60 dB is a difference of one part in a million.
func correlate(signals [][]float32, pairs []pair, lags int) map[pair][]float64 {
	block := 2
	for block < lags {
		block *= 2
	}
	transform := fourier.NewFFT(2 * block)
	padded := make([]float64, 2*block)
	// this is the spectrum of a block and then silence; both is that of the block and then the next.
	this, both := newSpectra(len(signals), block+1), newSpectra(len(signals), block+1)
	sums := newSpectra(len(pairs), block+1)
	var used []int
	for _, pair := range pairs {
		used = append(used, pair.a, pair.b)
	}
	slices.Sort(used)
	used = slices.Compact(used)

	// Going backwards leaves the next block's spectrum at hand.
	for from := (len(signals[0]) - 1) / block * block; from >= 0; from -= block {
		for _, s := range used {
			clear(padded)
			for i, x := range signals[s][from:min(from+block, len(signals[s]))] {
				padded[i] = float64(x)
			}
			this[s], both[s] = both[s], this[s]
			now, joined := transform.Coefficients(this[s], padded), both[s]
			for k, x := range now {
				if k%2 == 0 { // A delay of half the transform negates the odd bins.
					joined[k] = x + joined[k]
				} else {
					joined[k] = x - joined[k]
				}
			}
		}
		for p, pair := range pairs {
			sum, b := sums[p], both[pair.b]
			for k, a := range this[pair.a] {
				sum[k] += complex(real(a), -imag(a)) * b[k]
			}
		}
	}

	correlations := make(map[pair][]float64, len(pairs))
	for p, pair := range pairs {
		c := transform.Sequence(nil, sums[p])[:lags]
		for lag := range c {
			c[lag] /= float64(2 * block)
		}
		correlations[pair] = c
	}
	return correlations
}

func newSpectra(count, bins int) [][]complex128 {
	spectra := make([][]complex128, count)
	for i := range spectra {
		spectra[i] = make([]complex128, bins)
	}
	return spectra
}
