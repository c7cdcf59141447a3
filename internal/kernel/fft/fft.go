// Package fft transforms real float32 signals whose length is a power of two.
//
// A spectrum of an n-point signal is two slices of n/2 bins, re and im, in natural order:
//
//	re[k] + i·im[k] = Σ x[t]·exp(-2πi·k·t/n)
//
// Bin 0 is packed: re[0] is the DC term and im[0] is the Nyquist term, both of which are real.
//
// The signal is read as n/2 complex points, which go through radix-4 Stockham passes. One more pass
// untangles the spectra of the even and the odd samples.
package fft

import (
	"fmt"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The range of sizes, in points.
const (
	minSize    = 32
	maxLogSize = 17
	maxSize    = 1 << maxLogSize
)

// Real transforms signals of one size. It holds scratch space, so it serves one goroutine.
// Its methods neither allocate nor change their input, and panic if a slice is too short.
type Real struct {
	*twiddles
	a, b []float32 // Passes go from one to the other. Each holds n/2 complex points.
}

// New returns a transform of n points. It panics unless n is a power of two from 32 to 131072.
func New(n int) *Real {
	if n < minSize || n > maxSize || n&(n-1) != 0 {
		panic(fmt.Sprintf("fft: size is %d, need a power of two from %d to %d", n, minSize, maxSize))
	}
	scratch := plane.NewSet(2, n) // The gap after each is for untangleForward.
	return &Real{twiddles: twiddlesFor(n), a: scratch.At(0), b: scratch.At(1)}
}

// Forward writes the spectrum of x to re and im.
func (r *Real) Forward(re, im, x []float32) {
	x, re, im = r.trim(x, re, im)
	if r.vectorized() {
		r.forwardVector(re, im, x, nil)
	} else {
		r.forwardPlain(re, im, x)
	}
}

// ForwardWindowed is like Forward, for x times a window.
func (r *Real) ForwardWindowed(re, im, x, window []float32) {
	x, re, im = r.trim(x, re, im)
	window, _, _ = r.trim(window, re, im)
	if r.vectorized() {
		r.forwardVector(re, im, x, window)
	} else {
		vec.Mul(r.a, x, window)
		r.forwardPlain(re, im, r.a)
	}
}

// Inverse writes n times the signal whose spectrum is re and im to x.
func (r *Real) Inverse(x, re, im []float32) {
	x, re, im = r.trim(x, re, im)
	if r.vectorized() {
		r.inverseVector(x, re, im)
	} else {
		r.inversePlain(x, re, im)
	}
}

func (r *Real) vectorized() bool {
	return len(r.a) >= minVectorSize && vec.Vectorized()
}

// trim cuts the slices to the transform's size.
func (r *Real) trim(x, re, im []float32) (_, _, _ []float32) {
	n := len(r.a)
	if len(x) < n || len(re) < n/2 || len(im) < n/2 {
		panic("fft: slice is too short")
	}
	return x[:n], re[:n/2], im[:n/2]
}
