package plane

import "math"

// GaussianFit sets dst to the binary log-likelihood, but for a constant, of a vector of n complex Gaussian
// numbers whose covariance is a matrix times the variance that fits best between least and most.
// power is the vector's Quadratic over n, and logVolume the matrix's LogVolume. best is raised to dst.
func GaussianFit(dst, best, power, least, most, logVolume []float32, n float32) {
	vectorized(dst, best, power)
	if vectorized(dst, least, most) && vectorized(dst, logVolume, logVolume) {
		gaussianFitVector(dst, best, power, least, most, logVolume, -n)
		return
	}
	for i := range dst {
		variance := min(max(power[i], least[i]), most[i])
		dst[i] = -n*(math.Log2E*power[i]/variance+log2(variance)) - logVolume[i]
		best[i] = max(best[i], dst[i])
	}
}

// leastOdds is the binary logarithm of the least that Odds gives.
const leastOdds = -60

// Odds turns binary log-likelihoods into likelihoods relative to the best, to within 1e-4 of themselves.
func Odds(x, best []float32) {
	if vectorized(x, best, best) {
		oddsVector(x, best, leastOdds)
		return
	}
	for i := range x {
		x[i] = exp2(max(x[i]-best[i], leastOdds))
	}
}
