package plane

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// GaussianFit sets dst to the binary log-likelihood, but for a constant, of a vector of n complex Gaussian
// numbers whose covariance is a matrix times the variance that fits best between least and most.
// power comes as the vector's Quadratic, and leaves as that over n, plus silence. logVolume is the matrix's
// LogVolume. best is raised to dst.
func GaussianFit(dst, best, power, least, most, logVolume []float32, n, silence float32) {
	vectorized(dst, best, power)
	if vectorized(dst, least, most) && vectorized(dst, logVolume, logVolume) {
		gaussianFitVector(dst, best, power, least, most, logVolume, -n, 1/n, silence)
		return
	}
	for i := range dst {
		power[i] = power[i]/n + silence
		variance := min(max(power[i], least[i]), most[i])
		dst[i] = -n*(math.Log2E*power[i]/variance+log2(variance)) - logVolume[i]
		best[i] = max(best[i], dst[i])
	}
}

// leastOdds is the binary logarithm of the least that Odds gives.
const leastOdds = -60

// Odds turns binary log-likelihoods into likelihoods relative to the best, times a gain, to within 1e-4 of themselves.
func Odds(x, best []float32, gain float32) {
	if vectorized(x, best, best) {
		oddsVector(x, best, leastOdds, gain)
		return
	}
	for i := range x {
		x[i] = gain * exp2(max(x[i]-best[i], leastOdds))
	}
}

// MostTerms is the most that one call adds up.
const MostTerms = 16

// InverseSum sets dst to the reciprocal of least plus the sum of some planes, each times a gain.
func InverseSum(dst []float32, terms [][]float32, gains []float32, least float32) {
	gains = gains[:len(terms)]
	for _, term := range terms {
		vectorized(dst, term, term)
	}
	if vectorized(dst, dst, dst) {
		inverseSumVector(dst, terms, gains, least)
		return
	}
	for i := range dst {
		sum := least
		for n, term := range terms {
			sum += gains[n] * term[i]
		}
		dst[i] = 1 / sum
	}
}

// Localise sets dst to the likelihood of a class of a mixture, times its prior plus its share of the nearby bins. That
// share is prior·likelihood·inverse, put through Smooth four times. dst is not an operand.
func Localise(dst, likelihood, inverse []float32, prior float32) {
	if vectorized(dst, likelihood, inverse) && len(dst) > 0 {
		localiseVector(dst, likelihood, inverse, prior)
		return
	}
	vec.Scale(dst, likelihood, prior)
	vec.Mul(dst, dst, inverse)
	for range 4 {
		Smooth(dst, dst)
	}
	Affine(dst, dst, 1, prior)
	vec.Mul(dst, dst, likelihood)
}
