// Package stft is the windowed short-time Fourier transform: the audio that frames are cut from,
// windows, the transform, and overlap-add. Nothing allocates but the constructors.
package stft

import (
	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Transform serves frames of one size, on one goroutine. A spectrum has half as many bins, laid out
// as in package fft: the first packs DC and the Nyquist term.
type Transform struct {
	fft  *fft.Real
	wave []float32
}

// New returns a Transform for frames of a size that package fft takes.
func New(size int) *Transform { return &Transform{fft.New(size), make([]float32, size)} }

// Size returns the length of a frame.
func (t *Transform) Size() int { return len(t.wave) }

// Analyse sets re and im to the spectrum of the first frame of x, times a window.
func (t *Transform) Analyse(re, im, x, window []float32) {
	if n := len(t.wave); x[n-1] == 0 && vec.Peak(x[:n]) == 0 {
		clear(re[:n/2])
		clear(im[:n/2])
		return
	}
	t.fft.ForwardWindowed(re, im, x, window)
}

// Power is like Analyse, but leaves each bin's power in dst. It uses up scratch, which is as long.
func (t *Transform) Power(dst, scratch, x, window []float32) {
	t.Analyse(dst, scratch, x, window)
	vec.SquaredMagnitude(dst, dst, scratch)
}

// Inverse returns Size times the frame that has a spectrum. It is valid until the next call of any method.
func (t *Transform) Inverse(re, im []float32) []float32 {
	t.fft.Inverse(t.wave, re, im)
	return t.wave
}

// Synthesise adds to sums the end of the frame that has a spectrum, times a window of the same length.
func (t *Transform) Synthesise(sums, re, im, window []float32) {
	end := t.Inverse(re, im)[len(t.wave)-len(window):]
	vec.Mul(end, end, window)
	vec.MulAdd(sums[:len(window)], end, 1)
}

// Shift drops the first hop of sums, which is complete, to make room for the next frame.
func Shift(sums []float32, hop int) { clear(sums[copy(sums, sums[hop:]):]) }
