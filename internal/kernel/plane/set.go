package plane

import "unsafe"

// lineFloats is the length of a cache line. One lies between planes, lest they all share a cache set.
const lineFloats = 16

// A Set is a view of planes of one length. A complex number takes two: the real part, then the imaginary.
type Set struct {
	data         []float32
	bins, stride int
}

// NewSet returns planes of zeros, each of which starts on a cache line.
func NewSet(planes, bins int) Set {
	stride := bins + lineFloats
	data := make([]float32, planes*stride+lineFloats)
	skip := int(-(uintptr(unsafe.Pointer(&data[0])) / 4) % lineFloats)
	return Set{data[skip:][:planes*stride], bins, stride}
}

// New returns one plane of zeros.
func New(bins int) []float32 { return NewSet(1, bins).At(0) }

// Len returns the number of planes.
func (s Set) Len() int { return len(s.data) / s.stride }

// At returns plane i.
func (s Set) At(i int) []float32 { return s.data[i*s.stride:][:s.bins:s.bins] }

// Complex returns the two planes of complex number i.
func (s Set) Complex(i int) (re, im []float32) { return s.At(2 * i), s.At(2*i + 1) }

// Slice returns a view of planes from up to to.
func (s Set) Slice(from, to int) Set {
	return Set{s.data[from*s.stride : to*s.stride], s.bins, s.stride}
}

// Numbers returns a view of complex numbers from up to to.
func (s Set) Numbers(from, to int) Set { return s.Slice(2*from, 2*to) }

// Clear sets every value to zero.
func (s Set) Clear() { clear(s.data) }

// Copy sets s to x, which has the same shape.
func (s Set) Copy(x Set) { copy(s.data, x.data) }

// Mix sets s to gainA*a + gainB*b.
func (s Set) Mix(a, b Set, gainA, gainB float32) { Mix(s.data, a.data, b.data, gainA, gainB) }

// SetScaled sets each plane of s to that of x times gain. x may be s.
func (s Set) SetScaled(x Set, gain []float32) {
	s.products(realSet, s.Len(), s.each(1), x.each(1), operand{data: gain})
}

// AddScaled adds each plane of x, times gain, to that of s.
func (s Set) AddScaled(x Set, gain []float32) {
	s.products(realAdd, s.Len(), s.each(1), x.each(1), operand{data: gain})
}

// Inner sets dst to the sum over planes of s*x. With x = s, that is the power of complex numbers.
func (s Set) Inner(dst []float32, x Set) { s.InnerFrom(dst[:s.bins], 0, x, 0) }

// InnerFrom is like Inner, for as many bins as dst has, which start at from in s and at xFrom in x.
func (s Set) InnerFrom(dst []float32, from int, x Set, xFrom int) {
	if max(from, xFrom)+len(dst) > s.bins || x.stride != s.stride || len(x.data) < len(s.data) {
		panic("plane: lengths do not fit")
	}
	a, b := s.data[from:], x.data[xFrom:]
	if vectorized(dst, a, b) {
		innerVector(dst, a, b, s.Len(), s.stride)
		return
	}
	for bin := range dst {
		var sum float32
		for at := bin; at < len(s.data); at += s.stride {
			sum += a[at] * b[at]
		}
		dst[bin] = sum
	}
}

// SetConjugateProduct sets the complex number s to a times the conjugate of b. It may be either.
func (s Set) SetConjugateProduct(a, b Set) { s.products(conjugateSet, 1, s.same(), a.same(), b.same()) }
