package xcorr

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/window"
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
	cross := func(k int) (re, im, magnitude float64) {
		xRe, xIm, yRe, yIm := float64(x.Re[k]), float64(x.Im[k]), float64(y.Re[k]), float64(y.Im[k])
		re, im = xRe*yRe+xIm*yIm, xRe*yIm-xIm*yRe
		return re, im, math.Sqrt(re*re + im*im)
	}
	least := 0.0
	for k := 1; floor > 0 && k < len(s.Re); k++ {
		_, _, magnitude := cross(k)
		least += floor / float64(len(s.Re)) * magnitude
	}
	for k := 1; k < len(s.Re); k++ {
		if re, im, magnitude := cross(k); magnitude > 0 {
			scale := 1 / (magnitude + least)
			s.Re[k] += float32(re * scale)
			s.Im[k] += float32(im * scale)
		}
	}
}

// NewTaper returns n points of one of gonum's windows.
func NewTaper(n int, shape func([]float64) []float64) []float32 {
	taper := make([]float32, n)
	for i, v := range window.NewValues(shape, n) {
		taper[i] = float32(v)
	}
	return taper
}
