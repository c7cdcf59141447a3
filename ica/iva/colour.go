package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/binwise"
)

// colour is a minimum-phase filter with the smoothed spectrum of the microphones, and its inverse. A
// filter is causal if and only if its product with either is.
type colour struct {
	forward, inverse binwise.Stack // [tile][1][1]
}

// measure factors the spectrum through its cepstrum. It takes that to be flat from the tile end on.
func (c *colour) measure(m *model, t *transform, end int) {
	const (
		floor           = 1e-4  // Of the mean power: empty bands need no detail.
		cepstrumSeconds = 0.016 // Short, so that the filters ring little.
	)
	tiles := t.size / 2 / binwise.Bins
	power, mean := t.im[:tiles], float32(0)
	for tile := range power {
		power[tile] = trace(m.c.Tile(min(tile, end-1)))
		mean += power[tile] / float32(tiles)
	}
	for tile, p := range power {
		logMagnitude := constant(float32(math.Log(float64(p+floor*mean+silence))) / float32(2*t.size))
		copy(t.re[tile*binwise.Bins:], logMagnitude[:binwise.Bins])
	}
	clear(t.im)
	t.im[0] = t.re[len(t.re)-1]
	t.inverse()
	kept := min(t.size/16, int(cepstrumSeconds*float64(m.spectra.rate*t.size/m.spectra.size)))
	for i := 1; i < kept; i++ {
		t.signal[i] *= 2 * (1 - float32(i)/float32(kept))
	}
	clear(t.signal[kept:])
	t.forward()
	t.im[0] = 0

	c.forward.Resize(tiles, 1, 1)
	c.inverse.Resize(tiles, 1, 1)
	for bin := range t.re {
		gain := float32(math.Exp(float64(t.re[bin])))
		sin, cos := math.Sincos(float64(t.im[bin]))
		re := bin/binwise.Bins*2*binwise.Bins + bin%binwise.Bins
		c.forward.Data[re], c.forward.Data[re+binwise.Bins] = gain*float32(cos), gain*float32(sin)
		c.inverse.Data[re], c.inverse.Data[re+binwise.Bins] = float32(cos)/gain, -float32(sin)/gain
	}
}
