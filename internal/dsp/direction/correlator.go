package direction

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// oversampling is the lags for each cycle of the highest bin. Straight lines between them err by 8% there.
	oversampling = 8

	// longestDelay, in seconds, is more than any array's width.
	longestDelay = 0.006

	// A pair's delay errs with the square of its spacing when the talker's distance does. So one that is this
	// many metres apart is trusted up to one cycle of delay, and one that is a tenth of that up to ten.
	trustedSpacing = 1.0
)

// A correlator turns a pair's cross-spectrum into its correlation, for the delays that an array can have.
type correlator struct {
	binHertz float64
	bins     int
	reach    int // Lags on either side of zero.
	fft      *fft.Real
	padded   plane.Set
	cross    plane.Set
	wave     []float32
}

func newCorrelator(bins int, binHertz float64) *correlator {
	size := oversampling << int(math.Ceil(math.Log2(float64(bins))))
	return &correlator{
		binHertz: binHertz, bins: bins, reach: int(longestDelay*binHertz*float64(size)) + 2,
		fft: fft.New(size), padded: plane.NewSet(2, size/2), cross: plane.NewSet(2, bins), wave: make([]float32, size),
	}
}

func (c *correlator) lags() int { return 2 * c.reach }

// place returns where in a correlation a delay in seconds is.
func (c *correlator) place(delay float64) float32 {
	return float32(float64(c.reach) + delay*c.binHertz*float64(len(c.wave)))
}

// weights returns how much each bin of a pair counts. Where the room's echoes are alike at both microphones,
// they would pull every talker towards no delay.
func (c *correlator) weights(apart float64) []float32 {
	weights := plane.New(c.bins)
	for bin := 1; bin < c.bins; bin++ {
		cycles := apart * float64(bin) * c.binHertz / speedOfSound
		diffuse := math.Sin(2*math.Pi*cycles) / (2 * math.Pi * cycles)
		weights[bin] = float32((1 - diffuse*diffuse) / (1 + math.Pow(cycles*apart/trustedSpacing, 4)))
	}
	return weights
}

// correlate fills dst, which has c.lags() values.
func (c *correlator) correlate(dst []float32, cross plane.Hermitian, p *pair) {
	cross.Get(c.cross, p.a, p.b)
	re, im := c.padded.Complex(0)
	vec.Mul(re[:c.bins], c.cross.At(0), p.weight)
	vec.Mul(im[:c.bins], c.cross.At(1), p.weight)
	c.fft.Inverse(c.wave, re, im)
	copy(dst, c.wave[len(c.wave)-c.reach:])
	copy(dst[c.reach:], c.wave)
}

// steer adds to each cell's response what a pair's correlation is at its delay.
func (p *pair) steer(response, correlation []float32) {
	for cell, lag := range p.lags[:len(response)] {
		i := int(lag)
		response[cell] += correlation[i] + (lag-float32(i))*(correlation[i+1]-correlation[i])
	}
}
