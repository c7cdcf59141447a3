// Package xcorr cross-correlates signals, and finds the delay between them.
//
// A Correlator takes two signals, or a cross-spectrum that the caller has summed, and gives a Profile
// to search for peaks. Nothing allocates but the constructors.
package xcorr

import (
	"math/bits"

	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The range of a Correlator's size, which is that of package fft.
const (
	minSize = 32
	MaxSize = 1 << 17
)

// A Correlator works on signals of up to one length, and serves one goroutine. Correlations are
// circular, so lags are right only as far as the first signal is shorter than that.
type Correlator struct {
	// Cross is the cross-spectrum that Profile transforms. Bin k is at k/Size cycles a frame.
	Cross Spectrum

	fft    *fft.Real
	x, y   Spectrum
	signal []float32
}

// New returns a Correlator whose size is the least power of two that holds the given frames.
// It panics if they exceed MaxSize.
func New(frames int) *Correlator {
	size := max(minSize, 1<<bits.Len(uint(frames-1)))
	return &Correlator{
		Cross: NewSpectrum(size / 2), x: NewSpectrum(size / 2), y: NewSpectrum(size / 2),
		fft: fft.New(size), signal: make([]float32, size),
	}
}

// Size returns the length of the transform, and of each Profile.
func (c *Correlator) Size() int { return len(c.signal) }

// Transform sets dst, which has Size/2 bins, to the spectrum of x followed by silence. x is first
// multiplied by taper, unless that is nil. It ends the validity of any Profile.
func (c *Correlator) Transform(dst Spectrum, x, taper []float32) {
	if taper != nil {
		vec.Mul(c.signal[:len(x)], x, taper)
	} else {
		copy(c.signal[:len(x)], x)
	}
	clear(c.signal[len(x):])
	c.fft.Forward(dst.Re, dst.Im, c.signal)
}

// Correlate returns Σ x[t]·y[t+lag], which peaks at y's delay.
func (c *Correlator) Correlate(x, y []float32) Profile {
	c.Transform(c.x, x, nil)
	c.Transform(c.y, y, nil)
	c.Cross.SetCross(c.x, c.y)
	return c.Profile()
}

// CorrelatePhases is like Correlate, but gives all frequencies an equal say, which turns the broad,
// repeating correlation of speech into one spike of up to 1 (GCC-PHAT: Knapp and Carter, 1976).
// taper fades x in and out, lest its edges match those of y. floor is as in AddPhases.
func (c *Correlator) CorrelatePhases(x, taper, y []float32, floor float64) Profile {
	c.Transform(c.x, x, taper)
	c.Transform(c.y, y, nil)
	c.Cross.Clear()
	c.Cross.AddPhases(c.x, c.y, floor)
	return c.Profile()
}

// Profile returns the correlation whose spectrum is Cross, which it leaves as it is. Filling only
// the low bins of Cross gives lags in fractions of a frame. The result is valid until the next call
// of any method, and the caller may change it.
func (c *Correlator) Profile() Profile {
	c.fft.Inverse(c.signal, c.Cross.Re, c.Cross.Im)
	vec.Scale(c.signal, c.signal, 1/float32(len(c.signal)))
	return c.signal
}
