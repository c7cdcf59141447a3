// Package vec holds loops over float32 slices, in AVX-512, AVX2, NEON and plain Go.
//
// The first slice sets the length, and a function panics if another is too short. An element's
// rounding never depends on that length or on where the slices start, except in sums. It does differ
// between kernel sets, since only the vector ones fuse a multiplication with an addition.
package vec

import "math"

//go:generate go run gen.go

// need panics if the shortest of some slices has fewer than n values. Slicing would check only its capacity.
func need(n, shortest int) {
	if shortest < n {
		panic("vec: slice is too short")
	}
}

// Mul sets dst[i] to a[i]*b[i]. dst may be a or b.
func Mul(dst, a, b []float32) {
	need(len(dst), min(len(a), len(b)))
	if Vectorized() {
		mulVector(dst, a, b)
	} else {
		mulPlain(dst, a, b)
	}
}

// Scale sets dst[i] to gain*x[i]. dst may be x.
func Scale(dst, x []float32, gain float32) {
	need(len(dst), len(x))
	if Vectorized() {
		scaleVector(dst, x, gain)
	} else {
		scalePlain(dst, x, gain)
	}
}

// MulAdd adds gain*x[i] to dst[i].
func MulAdd(dst, x []float32, gain float32) {
	need(len(dst), len(x))
	if Vectorized() {
		mulAddVector(dst, x, gain)
	} else {
		mulAddPlain(dst, x, gain)
	}
}

// SquaredMagnitude sets dst[i] to re[i]² + im[i]². dst may be re or im.
func SquaredMagnitude(dst, re, im []float32) {
	need(len(dst), min(len(re), len(im)))
	if Vectorized() {
		squaredMagnitudeVector(dst, re, im)
		return
	}
	for i := range dst {
		dst[i] = float32(re[i]*re[i]) + float32(im[i]*im[i])
	}
}

// Flush sets dst[i] to x[i], or to zero if its magnitude is at most limit, which is over 1e-30. dst may be x.
func Flush(dst, x []float32, limit float32) {
	need(len(dst), len(x))
	if Vectorized() {
		flushVector(dst, x, limit)
	} else {
		flushPlain(dst, x, limit)
	}
}

// Dot returns the sum of a[i]*b[i].
func Dot(a, b []float32) float32 {
	need(len(a), len(b))
	if Vectorized() {
		return dotVector(a, b)
	}
	return dotPlain(a, b)
}

// Energies sets dst[i] to the Dot with itself of the ith run of samples in x.
func Energies(dst, x []float32, run int) {
	need(len(dst)*run, len(x))
	if Vectorized() {
		energiesVector(dst, x, run)
		return
	}
	for i := range dst {
		dst[i] = dotPlain(x[i*run:][:run], x[i*run:])
	}
}

// Peak returns the largest magnitude in x: 0 if x is empty, and NaN if it holds one.
func Peak(x []float32) float32 {
	if Vectorized() {
		return peakVector(x)
	}
	return peakPlain(x)
}

// Measure returns the Peak of a short slice, and the sum of its squares.
func Measure(x []float32) (peak, energy float32) {
	if Vectorized() {
		return measureVector(x)
	}
	return peakPlain(x), dotPlain(x, x)
}

// Highest returns the greatest gain*x[i], or minus infinity if x is empty. It may or may not pass over NaN.
func Highest(x []float32, gain float32) float32 {
	if Vectorized() {
		return highestVector(x, gain)
	}
	top := float32(math.Inf(-1))
	for _, v := range x {
		top = max(top, gain*v)
	}
	return top
}

// ComplexMulAdd adds the complex product a[i]*b[i] to dst[i].
func ComplexMulAdd(dstRe, dstIm, aRe, aIm, bRe, bIm []float32) {
	need(len(dstRe), min(len(dstIm), len(aRe), len(aIm), len(bRe), len(bIm)))
	if Vectorized() {
		complexMulAddVector(dstRe, dstIm, aRe, aIm, bRe, bIm)
	} else {
		complexMulAddPlain(dstRe, dstIm, aRe, aIm, bRe, bIm)
	}
}

// FIR adds Σ taps[j]*x[i+len(taps)-1-j] to dst[i], so x starts with len(taps)-1 samples of history.
func FIR(dst, x, taps []float32) {
	if len(dst) == 0 || len(taps) == 0 {
		return
	}
	history := len(taps) - 1
	need(history+len(dst), len(x))
	if Vectorized() {
		firVector(dst, x[history:], taps)
	} else {
		firPlain(dst, x, taps)
	}
}
