package echo

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

//go:generate go run gen.go

// lanes divides the length of every slice that a kernel takes. No other is shorter than the first.
const lanes = 8

// addProducts adds a[k]·b[k] to dst[k].
func addProducts(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	if vec.Vectorized() {
		addProductsVector(dst, a, b)
		return
	}
	for k := range dst {
		dst[k] += a[k] * b[k]
	}
}

// blendPower sets dst[k] to keep·old[k] + (1-keep)·|s[k]|². dst may be old.
func blendPower(dst, old []float32, s spectrum, keep float32) {
	old, re, im := old[:len(dst)], s.re()[:len(dst)], s.im()[:len(dst)]
	if vec.Vectorized() {
		blendPowerVector(dst, old, re, im, keep)
		return
	}
	for k := range dst {
		dst[k] = keep*old[k] + (1-keep)*(re[k]*re[k]+im[k]*im[k])
	}
}

// invert sets x[k] to 1/(x[k] + tiny).
func invert(x []float32) {
	if vec.Vectorized() {
		invertVector(x, tiny)
		return
	}
	for k := range x {
		x[k] = 1 / (x[k] + tiny)
	}
}

// correct is one step of a Kalman filter in each bin. It adds variance·weight·conj(x)·err to filter.
// The variance loses the share that was learned, and gains grow·|filter|².
func correct(variance []float32, filter spectrum, x *analysis, err spectrum, weight []float32, grow float32) {
	n := len(variance)
	re, im, xRe, xIm, eRe, eIm := filter.re()[:n], filter.im()[:n], x.windowed.re()[:n], x.windowed.im()[:n], err.re()[:n], err.im()[:n]
	power, weight := x.power[:n], weight[:n]
	if vec.Vectorized() {
		correctVector(variance, re, im, xRe, xIm, power, eRe, eIm, weight, learnedShare, mostLearned, grow)
		return
	}
	for k, p := range variance {
		gain := p * weight[k]
		re[k] += gain * (xRe[k]*eRe[k] + xIm[k]*eIm[k])
		im[k] += gain * (xRe[k]*eIm[k] - xIm[k]*eRe[k])
		variance[k] = p - p*min(mostLearned, learnedShare*gain*power[k]) + grow*(re[k]*re[k]+im[k]*im[k])
	}
}

// What compare remembers of a bin. Each is lanes values from the next, for lanes bins at a time.
const (
	lastRe = lanes * iota
	lastIm
	lastDrive
	pastRe
	pastIm
	pastDrive
	recentPower
	memoryStride
)

// compare correlates u = conj(x)·err/(|x|·√noise) with its fading sum over the hops before the last,
// in a range of bins. It returns the sums that an evidence holds.
func compare(memory []float32, x *analysis, err spectrum, noise []float32, from, to int) (sums [4]float32) {
	xRe, xIm, eRe, eIm := x.windowed.re()[from:to], x.windowed.im()[from:to], err.re()[from:to], err.im()[from:to]
	power, noise := x.power[from:to], noise[from:to]
	memory = memory[from/lanes*memoryStride : to/lanes*memoryStride]
	if vec.Vectorized() {
		compareVector(sums[:], memory, noise, xRe, xIm, power, eRe, eIm, evidenceFade, tiny)
		return sums
	}
	for k := range noise {
		m, inverse := memory[k/lanes*memoryStride+k%lanes:], 1/(noise[k]+tiny)
		scale := float32(math.Sqrt(float64(inverse / (power[k] + tiny))))
		re, im, drive := scale*(xRe[k]*eRe[k]+xIm[k]*eIm[k]), scale*(xRe[k]*eIm[k]-xIm[k]*eRe[k]), scale*power[k]
		m[recentPower] = power[k] + evidenceFade*m[recentPower]
		sums[0] += re*m[pastRe] + im*m[pastIm]
		sums[1] += (re*re + im*im) * (m[pastRe]*m[pastRe] + m[pastIm]*m[pastIm])
		sums[2] += drive * m[pastDrive]
		sums[3] += m[recentPower] * inverse
		m[pastRe], m[lastRe] = m[lastRe]+evidenceFade*m[pastRe], re
		m[pastIm], m[lastIm] = m[lastIm]+evidenceFade*m[pastIm], im
		m[pastDrive], m[lastDrive] = m[lastDrive]+evidenceFade*m[pastDrive], drive
	}
	return sums
}

// apply sets dst to the curve of x.
func (c *curve) apply(dst, x []float32) {
	const low, high = lowKnee * lowKnee, highKnee * highKnee
	x = x[:len(dst)]
	if vec.Vectorized() {
		bendVector(dst, x, c[:], low, high)
		return
	}
	for i, v := range x {
		soft := v * v / (v*v + high)
		dst[i] = v*(c[0]+c[1]*v*v/(v*v+low)+c[2]*soft) + c[3]*soft
	}
}
