package recording

import (
	"math"

	"gonum.org/v1/gonum/dsp/window"
)

// A spectrum holds bins as package fft lays them out.
type spectrum struct{ re, im []float32 }

func newSpectrum(bins int) spectrum {
	return spectrum{make([]float32, bins), make([]float32, bins)}
}

func (s spectrum) clear() {
	clear(s.re)
	clear(s.im)
}

// addPhaseDifference adds conj(x)·y, scaled to magnitude 1, to each bin of s but the packed bin 0.
// Its inverse transform peaks at y's delay, whatever the sounds' level and colour.
func (s spectrum) addPhaseDifference(x, y spectrum) {
	for k := 1; k < len(s.re); k++ {
		xRe, xIm, yRe, yIm := float64(x.re[k]), float64(x.im[k]), float64(y.re[k]), float64(y.im[k])
		re, im := xRe*yRe+xIm*yIm, xRe*yIm-xIm*yRe
		if power := re*re + im*im; power > 0 {
			scale := 1 / math.Sqrt(power)
			s.re[k] += float32(re * scale)
			s.im[k] += float32(im * scale)
		}
	}
}

// setCross sets the bins of s that x has to conj(x)·y.
func (s spectrum) setCross(x, y spectrum) {
	for k := range x.re {
		s.re[k] = x.re[k]*y.re[k] + x.im[k]*y.im[k]
		s.im[k] = x.re[k]*y.im[k] - x.im[k]*y.re[k]
	}
}

// newTaper returns n points of one of gonum's windows.
func newTaper(n int, shape func([]float64) []float64) []float32 {
	taper := make([]float32, n)
	for i, v := range window.NewValues(shape, n) {
		taper[i] = float32(v)
	}
	return taper
}
