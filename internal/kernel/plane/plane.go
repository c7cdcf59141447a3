// Package plane does arithmetic and small complex linear algebra for all bins of a spectrum at once,
// one bin to a vector lane. A plane is one real number for each bin.
//
// Every length is a multiple of Width. The first slice sets the length, a function panics if another
// is too short, and dst may be an operand unless a comment says otherwise.
package plane

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

//go:generate go run gen.go gen_compact.go gen_layer.go gen_matrix.go gen_mixture.go gen_unrolled.go

// Width is the number of bins that a kernel takes at a time.
const Width = 16

// vectorized checks the lengths of a kernel's operands, and reports whether to use assembly.
func vectorized(dst, a, b []float32) bool {
	if len(dst)%Width != 0 || len(a) < len(dst) || len(b) < len(dst) {
		panic("plane: lengths do not fit")
	}
	return vec.Vectorized()
}

// Div sets dst[i] to a[i]/b[i].
func Div(dst, a, b []float32) {
	if vectorized(dst, a, b) {
		divVector(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// Max sets dst[i] to the greater of a[i] and b[i].
func Max(dst, a, b []float32) {
	if vectorized(dst, a, b) {
		maxVector(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

// Min sets dst[i] to the lesser of a[i] and b[i].
func Min(dst, a, b []float32) {
	if vectorized(dst, a, b) {
		minVector(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

// Clamp sets dst[i] to x[i], held between least and most.
func Clamp(dst, x []float32, least, most float32) {
	if vectorized(dst, x, x) {
		clampVector(dst, x, least, most)
		return
	}
	for i := range dst {
		dst[i] = min(max(x[i], least), most)
	}
}

// AtLeast sets dst[i] to the greater of x[i] and least.
func AtLeast(dst, x []float32, least float32) { Clamp(dst, x, least, math.MaxFloat32) }

// Affine sets dst[i] to gain*x[i] + offset.
func Affine(dst, x []float32, gain, offset float32) {
	if vectorized(dst, x, x) {
		affineVector(dst, x, gain, offset)
		return
	}
	for i := range dst {
		dst[i] = gain*x[i] + offset
	}
}

// Mix sets dst[i] to gainA*a[i] + gainB*b[i].
func Mix(dst, a, b []float32, gainA, gainB float32) {
	if vectorized(dst, a, b) {
		mixVector(dst, a, b, gainA, gainB)
		return
	}
	for i := range dst {
		dst[i] = gainA*a[i] + gainB*b[i]
	}
}

// Sqrt sets dst[i] to the square root of x[i].
func Sqrt(dst, x []float32) {
	if vectorized(dst, x, x) {
		sqrtVector(dst, x)
		return
	}
	for i := range dst {
		dst[i] = float32(math.Sqrt(float64(x[i])))
	}
}

// Log2 sets dst[i] to the binary logarithm of x[i], to within 1e-4. x[i] is positive and normal.
func Log2(dst, x []float32) {
	if vectorized(dst, x, x) {
		log2Vector(dst, x)
		return
	}
	for i := range dst {
		dst[i] = log2(x[i])
	}
}

// log2 and exp2 use the kernels' polynomials. Package math would take ten times as long on a 32-bit board.
func log2(x float32) float32 {
	bits := math.Float32bits(x)
	f := math.Float32frombits(bits&(1<<23-1)|127<<23) - 1
	return float32(int32(bits>>23)-127) + f*(1.4418799+f*(-0.70886522+f*(0.41524556+f*(-0.19351652+f*0.04526829))))
}

func exp2(x float32) float32 {
	const l, bias = math.Ln2, 127
	x = min(max(x, -100), 100)
	whole := int32(x + bias + 0.5)
	f := x - float32(whole-bias)
	return math.Float32frombits(uint32(whole)<<23) * (1 + f*(l+f*(l*l/2+f*(l*l*l/6+f*(l*l*l*l/24)))))
}

// Exp2 sets dst[i] to 2 to the power x[i], to within 1e-4 of itself. The power is held between ±100.
func Exp2(dst, x []float32) {
	if vectorized(dst, x, x) {
		exp2Vector(dst, x)
		return
	}
	for i := range dst {
		dst[i] = exp2(x[i])
	}
}

// Sum returns the sum of x.
func Sum(x []float32) (sum float32) {
	if vectorized(x, x, x) {
		return sumVector(x)
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

// Fill sets every dst[i] to v.
func Fill(dst []float32, v float32) {
	if vectorized(dst, dst, dst) {
		fillVector(dst, v)
		return
	}
	for i := range dst {
		dst[i] = v
	}
}

// RootRatio sets dst[i] to gain times the square root of a[i]/b[i], which is held between least and 1. Neither is negative,
// and b[i] is not zero.
func RootRatio(dst, a, b []float32, least, gain float32) {
	if vectorized(dst, a, b) {
		rootRatioVector(dst, a, b, 1/max(least*least, 1e-30), gain)
		return
	}
	for i := range dst {
		dst[i] = gain * min(max(float32(math.Sqrt(float64(a[i]/b[i]))), least), 1)
	}
}

// Smooth sets dst[i] to the mean of x[i] and its two neighbours. At either end x[i] stands in for the missing one.
func Smooth(dst, x []float32) {
	if vectorized(dst, x, x) && len(dst) > 0 {
		smoothVector(dst, x)
		return
	}
	before := x[0]
	for i := range dst {
		before, dst[i] = x[i], (before+x[i]+x[min(i+1, len(dst)-1)])/3
	}
}

// Follow keeps a share of mean, and takes the rest from what Smooth makes of x, which it must not overlap.
func Follow(mean, x []float32, keep float32) {
	if vectorized(mean, x, x) && len(mean) > 0 {
		followVector(mean, x, keep, 1-keep)
		return
	}
	for i := range mean {
		mean[i] = keep*mean[i] + (1-keep)/3*(x[max(i-1, 0)]+x[i]+x[min(i+1, len(mean)-1)])
	}
}
