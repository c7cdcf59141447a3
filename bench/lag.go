package bench

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/audio"
)

const (
	// lagWindowSeconds is the length of the audio behind each estimate of a lag.
	lagWindowSeconds = 0.5

	// minClarity is how far a correlation's peak must stand above its RMS. Unrelated speech
	// seldom reaches it.
	minClarity = 12

	// lagSpreadSeconds is how far a window's lag may lie from the median and still agree with it.
	lagSpreadSeconds = 0.025
)

// findLag returns how many frames heard runs behind mics, as the median over windows. heard may be
// like any one of the microphones. It fails unless most windows show much the same lag clearly.
func findLag(heard []float32, mics audio.Block, rate, maxLag int) (lag int, found bool) {
	window := int(lagWindowSeconds * float64(rate))
	size := 1 << bits.Len(uint(window+maxLag))
	transform := fourier.NewFFT(size)
	padded := make([]float64, size)
	spectrum := func(x []float32, taper bool) []complex128 {
		clear(padded)
		for i, sample := range x {
			padded[i] = float64(sample)
			if taper { // The window's edges would correlate with those of heard.
				padded[i] *= 1 - math.Cos(2*math.Pi*float64(i)/float64(window))
			}
		}
		return transform.Coefficients(nil, padded)
	}

	var lags []int
	windows := 0
	for from := 0; from+window <= min(len(heard), mics.Frames()); from += window {
		windows++
		echo := spectrum(heard[from:min(from+window+maxLag, len(heard))], false)
		bestLag, bestClarity := 0, 0.0
		for _, mic := range mics {
			cross := spectrum(mic[from:from+window], true)
			whitenCross(cross, echo)
			if lag, clarity := peak(transform.Sequence(padded, cross), maxLag); clarity > bestClarity {
				bestLag, bestClarity = lag, clarity
			}
		}
		if bestClarity >= minClarity {
			lags = append(lags, bestLag)
		}
	}
	if lags == nil {
		return 0, false
	}
	slices.Sort(lags)
	median := lags[len(lags)/2]
	lags = slices.DeleteFunc(lags, func(lag int) bool { return math.Abs(float64(lag-median)) > lagSpreadSeconds*float64(rate) })
	return median, 2*len(lags) > windows
}

// whitenCross sets a to the phase of conj(a)·b, which turns the broad, repeating correlation of
// speech into one spike. Bands that are nearly empty stay small.
func whitenCross(a, b []complex128) {
	floor := 0.0
	for k := range a {
		a[k] = cmplx.Conj(a[k]) * b[k]
		floor += 1e-3 * cmplx.Abs(a[k]) / float64(len(a))
	}
	for k := range a {
		a[k] /= complex(cmplx.Abs(a[k])+floor+math.SmallestNonzeroFloat32, 0)
	}
}

// peak returns the lag of the largest magnitude, and its ratio to the RMS, which is NaN for silence.
func peak(correlation []float64, maxLag int) (lag int, clarity float64) {
	correlation = correlation[:maxLag+1]
	for i, c := range correlation {
		if math.Abs(c) > math.Abs(correlation[lag]) {
			lag = i
		}
	}
	return lag, math.Abs(correlation[lag]) / floats.Norm(correlation, 2) * math.Sqrt(float64(len(correlation)))
}
