package xcorr

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Spectrum holds bins as package fft lays them out: bin 0 packs DC and the Nyquist term.
type Spectrum struct{ Re, Im []float32 }

// NewSpectrum returns a Spectrum of zeros.
func NewSpectrum(bins int) Spectrum {
	return Spectrum{make([]float32, bins), make([]float32, bins)}
}

// Clear sets every bin to zero.
func (s Spectrum) Clear() {
	clear(s.Re)
	clear(s.Im)
}

// SetCross sets the bins of s that x has to conj(x)·y.
func (s Spectrum) SetCross(x, y Spectrum) {
	dc, nyquist := x.Re[0]*y.Re[0], x.Im[0]*y.Im[0]
	n := len(x.Re)
	re, im, xIm, yRe, yIm := s.Re[:n], s.Im[:n], x.Im[:n], y.Re[:n], y.Im[:n]
	for k, xRe := range x.Re {
		re[k], im[k] = xRe*yRe[k]+xIm[k]*yIm[k], xRe*yIm[k]-xIm[k]*yRe[k]
	}
	re[0], im[0] = dc, nyquist
}

// Delay makes the first bins of s those of a signal that comes some frames later, in a transform of some size.
func (s Spectrum) Delay(frames float64, size, bins int) {
	turn, phase := cmplx.Rect(1, -2*math.Pi*frames/float64(size)), complex(1, 0)
	for k := range bins {
		v := complex(float64(s.Re[k]), float64(s.Im[k])) * phase
		s.Re[k], s.Im[k], phase = float32(real(v)), float32(imag(v)), phase*turn
	}
}

// AddPhases adds conj(x)·y, scaled to magnitude 1, to each bin of s but bin 0. Bins where that product
// is under floor times its mean magnitude add less, so that empty bands have no say.
func (s Spectrum) AddPhases(x, y Spectrum, floor float64) {
	var c crossChunk
	x, y = Spectrum{x.Re[:len(s.Re)], x.Im[:len(s.Re)]}, Spectrum{y.Re[:len(s.Re)], y.Im[:len(s.Re)]}
	c.xGain, c.yGain = x.gain(), y.gain()
	least := float32(leastMagnitude)
	for from := 1; floor > 0 && from < len(s.Re); from += chunkBins {
		c.set(x, y, from, min(from+chunkBins, len(s.Re)))
		least += float32(floor) / float32(len(s.Re)) * plane.Sum(c.magnitude[:])
	}
	for from := 1; from < len(s.Re); from += chunkBins {
		to := min(from+chunkBins, len(s.Re))
		c.set(x, y, from, to)
		plane.Affine(c.magnitude[:], c.magnitude[:], 1, least)
		plane.Div(c.re[:], c.re[:], c.magnitude[:])
		plane.Div(c.im[:], c.im[:], c.magnitude[:])
		vec.MulAdd(s.Re[from:to], c.re[:], 1)
		vec.MulAdd(s.Im[from:to], c.im[:], 1)
	}
}

// Spectra are scaled to a peak of scaledPeak. The square of a product of two then neither overflows, nor underflows
// while it is over leastMagnitude.
const (
	scaledPeak     = 1e8
	leastMagnitude = 1e-18
	chunkBins      = 256
)

func (s Spectrum) gain() float32 { return scaledPeak / max(vec.Peak(s.Re), vec.Peak(s.Im), 1e-30) }

// A crossChunk holds some bins of the product of two scaled spectra, and zeros after them.
type crossChunk struct {
	xGain, yGain      float32
	re, im, magnitude [chunkBins]float32
	factors           [4][chunkBins]float32
}

func (c *crossChunk) set(x, y Spectrum, from, to int) {
	xRe, xIm, yRe, yIm := c.factors[0][:to-from], c.factors[1][:], c.factors[2][:], c.factors[3][:]
	vec.Scale(xRe, x.Re[from:], c.xGain)
	vec.Scale(xIm[:len(xRe)], x.Im[from:], -c.xGain)
	vec.Scale(yRe[:len(xRe)], y.Re[from:], c.yGain)
	vec.Scale(yIm[:len(xRe)], y.Im[from:], c.yGain)
	clear(c.re[:])
	clear(c.im[:])
	vec.ComplexMulAdd(c.re[:len(xRe)], c.im[:], xRe, xIm, yRe, yIm)
	vec.SquaredMagnitude(c.magnitude[:], c.re[:], c.im[:])
	plane.Sqrt(c.magnitude[:], c.magnitude[:])
}

// NewTaper returns n points of one of gonum's windows.
func NewTaper(n int, shape func([]float64) []float64) []float32 {
	taper := make([]float32, n)
	for i, v := range window.NewValues(shape, n) {
		taper[i] = float32(v)
	}
	return taper
}
