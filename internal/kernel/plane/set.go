package plane

import (
	"unsafe"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// lineFloats is the length of a cache line. One lies between planes, lest they all share a cache set.
const lineFloats = 16

// A Set is a view of planes of one length. A complex number takes two: the real part, then the imaginary.
type Set struct {
	data                []float32
	binCount, planeStep int32 // At 32 bytes, the compiler keeps a Set in registers. Copies in memory would stall.
}

func (s Set) bins() int   { return int(s.binCount) }
func (s Set) stride() int { return int(s.planeStep) }

// NewSet returns planes of zeros, each of which starts on a cache line.
func NewSet(planes, bins int) Set {
	stride := bins + lineFloats
	data := make([]float32, planes*stride+lineFloats)
	skip := int(-(uintptr(unsafe.Pointer(&data[0])) / 4) % lineFloats)
	return Set{data[skip:][:planes*stride], int32(bins), int32(stride)}
}

// New returns one plane of zeros.
func New(bins int) []float32 { return NewSet(1, bins).At(0) }

// Len returns the number of planes.
func (s Set) Len() int { return len(s.data) / s.stride() }

// At returns plane i.
func (s Set) At(i int) []float32 { return s.data[i*s.stride():][:s.bins():s.bins()] }

// Complex returns the two planes of complex number i.
func (s Set) Complex(i int) (re, im []float32) { return s.At(2 * i), s.At(2*i + 1) }

// Slice returns a view of planes from up to to.
func (s Set) Slice(from, to int) Set {
	return Set{s.data[from*s.stride() : to*s.stride()], s.binCount, s.planeStep}
}

// Numbers returns a view of complex numbers from up to to.
func (s Set) Numbers(from, to int) Set { return s.Slice(2*from, 2*to) }

// Clear sets every value to zero.
func (s Set) Clear() { clear(s.data) }

// Copy sets s to x, which has the same shape.
func (s Set) Copy(x Set) { copy(s.data, x.data) }

// Fit is like Copy, but x may have other bins. Those that it lacks become zero.
func (s Set) Fit(x Set) {
	for i := range s.Len() {
		own := s.At(i)
		clear(own[copy(own, x.At(i)):])
	}
}

// Mix sets s to gainA*a + gainB*b.
func (s Set) Mix(a, b Set, gainA, gainB float32) { Mix(s.data, a.data, b.data, gainA, gainB) }

// SetScaled sets each plane of s to that of x times gain. x may be s.
func (s Set) SetScaled(x Set, gain []float32) {
	if gain = gain[:s.bins():len(gain)]; vectorized(gain, gain, gain) && s.stride() == x.stride() && s.bins() <= x.bins() && len(s.data) <= len(x.data) {
		scalePlanesVector(gain, s.data, x.data, s.Len(), s.stride())
		return
	}
	for i := range s.Len() {
		vec.Mul(s.At(i), x.At(i), gain)
	}
}

// Power sets dst to the sum of the squares of the planes.
func (s Set) Power(dst []float32) {
	dst = dst[:s.bins()]
	if vectorized(dst, s.data, s.data) {
		powerVector(dst, s.data, s.Len(), s.stride())
		return
	}
	clear(dst)
	for i := range s.Len() {
		for bin, v := range s.At(i) {
			dst[bin] += v * v
		}
	}
}

// SetConjugateProduct sets the complex number s to a times the conjugate of b. It may be either.
func (s Set) SetConjugateProduct(a, b Set) {
	re, im, aRe, aIm, bRe, bIm := s.At(0), s.At(1), a.At(0), a.At(1), b.At(0), b.At(1)
	if vectorized(re, aRe, bRe) {
		conjugateProductVector(re, im, aRe, aIm, bRe, bIm)
		return
	}
	for i := range re {
		re[i], im[i] = aRe[i]*bRe[i]+aIm[i]*bIm[i], aIm[i]*bRe[i]-aRe[i]*bIm[i]
	}
}

// SetSpiral sets the complex number s to first·turnⁱ in bin i.
func (s Set) SetSpiral(first, turn complex128) {
	re, im := s.Complex(0)
	stride := complex(1, 0) // The turn over Width bins.
	for i := range Width {
		z := first * stride
		re[i], im[i], stride = float32(real(z)), float32(imag(z)), stride*turn
	}
	if vectorized(re, im, im) {
		spiralVector(re, im, float32(real(stride)), float32(imag(stride)))
		return
	}
	for i := Width; i < len(re); i++ {
		z := complex(re[i-Width], im[i-Width]) * complex64(stride)
		re[i], im[i] = real(z), imag(z)
	}
}

// Conjugate negates the imaginary part of each complex number.
func (s Set) Conjugate() {
	for i := 1; i < s.Len(); i += 2 {
		vec.Scale(s.At(i), s.At(i), -1)
	}
}

// Blur smooths the complex number s up the bins and then down, each time moving towards each bin by a share.
func (s Set) Blur(share float32) {
	re, im := s.Complex(0)
	keep, x, y := 1-share, re[0], im[0]
	for i := range re {
		x, y = keep*x+share*re[i], keep*y+share*im[i]
		re[i], im[i] = x, y
	}
	for i := len(re) - 1; i >= 0; i-- {
		x, y = keep*x+share*re[i], keep*y+share*im[i]
		re[i], im[i] = x, y
	}
}
