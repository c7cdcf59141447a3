package iva

import "github.com/demix-audio/demix/internal/kernel/fft"

// A transform is an FFT with its buffers. The spectrum's first bin holds DC in re and Nyquist in im.
type transform struct {
	size           int
	fft            *fft.Real
	signal, re, im []float32
}

func newTransform(size int) *transform {
	return &transform{size, fft.New(size), make([]float32, size), make([]float32, size/2), make([]float32, size/2)}
}

func (t *transform) forward() { t.fft.Forward(t.re, t.im, t.signal) }

// inverse gives size times the signal.
func (t *transform) inverse() { t.fft.Inverse(t.signal, t.re, t.im) }
