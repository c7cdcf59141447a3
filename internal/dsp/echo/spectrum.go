package echo

import (
	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A spectrum holds the real parts of its bins, and then the imaginary ones. Bin 0 packs DC and the
// Nyquist term, as in package fft.
type spectrum []float32

func (s spectrum) re() []float32 { return s[:len(s)/2] }
func (s spectrum) im() []float32 { return s[len(s)/2:] }

// addProduct adds a·b to s.
func (s spectrum) addProduct(a, b spectrum) {
	bins := len(s) / 2
	dc, nyquist := s[0]+a[0]*b[0], s[bins]+a[bins]*b[bins]
	vec.ComplexMulAdd(s.re(), s.im(), a.re(), a.im(), b.re(), b.im())
	s[0], s[bins] = dc, nyquist
}

// multiply sets s to s·factor.
func (s spectrum) multiply(factor, scratch spectrum) {
	copy(scratch, s)
	clear(s)
	s.addProduct(scratch, factor)
}

// energy returns the sum of |s|² over a range of bins.
func (s spectrum) energy(from, to int) float64 {
	re, im := s.re()[from:to], s.im()[from:to]
	return float64(vec.Dot(re, re)) + float64(vec.Dot(im, im))
}

func newSpectra(count, size int) []spectrum {
	spectra := make([]spectrum, count)
	for i := range spectra {
		spectra[i] = make(spectrum, size)
	}
	return spectra
}

// A workspace is the transform and the scratch that the steps of learning share.
type workspace struct {
	*grid
	fft           *fft.Real
	signal        []float32
	product, err  spectrum
	noise, weight []float32 // For each bin.
	padded        []float32 // The same, with room to smooth it.
}

func newWorkspace(g *grid) *workspace {
	return &workspace{
		grid: g, fft: fft.New(g.size), signal: make([]float32, g.size), product: make(spectrum, g.size), err: make(spectrum, g.size),
		noise: make([]float32, g.bins), weight: make([]float32, g.bins), padded: make([]float32, g.bins+2*spreadBins),
	}
}

func (w *workspace) forward(dst spectrum, x []float32) { w.fft.Forward(dst.re(), dst.im(), x) }

// inverse returns size times the signal, which lasts until the next use of the workspace.
func (w *workspace) inverse(s spectrum) []float32 {
	w.fft.Inverse(w.signal, s.re(), s.im())
	return w.signal
}

// observe sets dst to the windowed spectrum, over the last two hops, of heard less the signal whose
// spectrum is product. Either may be nil.
func (w *workspace) observe(dst spectrum, heard []float32, product spectrum) {
	valid := w.signal[w.partition:]
	if product == nil {
		clear(valid)
	} else {
		vec.Scale(valid, w.inverse(product)[w.partition:], -1/float32(w.size))
	}
	vec.MulAdd(valid[:len(heard)], heard, 1)
	vec.Mul(valid, valid, w.errorWindow)
	clear(w.signal[:w.partition])
	w.forward(dst, w.signal)
	dst.im()[0] = 0 // Without the Nyquist term, bin 0 is like any other.
}

// copySound is copy, but takes what is not sound as zero. It returns the peak.
func copySound(dst, x []float32) float32 {
	dst = dst[:copy(dst, x)]
	if peak := vec.Peak(dst); peak < garbage {
		return peak
	}
	for i, v := range dst {
		if !(v > -garbage && v < garbage) {
			dst[i] = 0
		}
	}
	return vec.Peak(dst)
}
