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
	"math"
)

// The range of sizes, in points.
const (
	minSize = 32
	maxSize = 1 << 17
)

// Real transforms signals of one size. It holds scratch space, so it serves one goroutine.
// Its methods neither allocate nor change their input, and panic if a slice is too short.
type Real struct {
	roots []point
	a, b  []point
}

// New returns a transform of n points. It panics unless n is a power of two from 32 to 131072.
func New(n int) *Real {
	if n < minSize || n > maxSize || n&(n-1) != 0 {
		panic(fmt.Sprintf("fft: size is %d, need a power of two from %d to %d", n, minSize, maxSize))
	}
	return &Real{roots: rootsOfUnity(n), a: make([]point, n/2), b: make([]point, n/2)}
}

// Forward writes the spectrum of x to re and im.
func (r *Real) Forward(re, im, x []float32) {
	r.forwardPlain(re, im, x)
}

// Inverse writes n times the signal whose spectrum is re and im to x.
func (r *Real) Inverse(x, re, im []float32) {
	r.inversePlain(x, re, im)
}

func rootsOfUnity(n int) []point {
	w := make([]point, n)
	for k := range n/8 + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(n))
		w[k] = point{float32(cos), float32(-sin)}
		w[n/4-k] = point{float32(sin), float32(-cos)}
	}
	for k := n / 4; k < n; k++ {
		w[k] = point{w[k-n/4].im, -w[k-n/4].re}
	}
	return w
}
