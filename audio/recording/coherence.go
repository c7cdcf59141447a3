package recording

import (
	"math"
	"math/cmplx"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
)

// A phaseCoherence measures how alike the phase differences of two signals are in the frames of a stretch,
// over chosen bins and many stretches. It compares frames in pairs, so that having few of them adds no bias.
type phaseCoherence struct {
	sums          []complex128 // For each bin, in the present stretch.
	counts        []float64
	excess, pairs float64
}

func newPhaseCoherence(bins int) *phaseCoherence {
	return &phaseCoherence{sums: make([]complex128, bins), counts: make([]float64, bins)}
}

func (c *phaseCoherence) add(bin int, x, y xcorr.Spectrum) {
	if cross := complex128(complex(x.Re[bin], -x.Im[bin]) * complex(y.Re[bin], y.Im[bin])); cross != 0 {
		c.sums[bin] += cross / complex(cmplx.Abs(cross), 0)
		c.excess-- // A frame is no pair with itself.
	}
	c.counts[bin]++ // Digital silence is like nothing.
}

func (c *phaseCoherence) endStretch() {
	for k, sum := range c.sums {
		c.excess += real(sum * cmplx.Conj(sum))
		c.pairs += c.counts[k] * (c.counts[k] - 1)
	}
	clear(c.sums)
	clear(c.counts)
}

// squared is about 0 for unrelated signals, and 1 if one is the other through a short filter.
func (c *phaseCoherence) squared() float64 { return c.excess / max(1, c.pairs) }

// doubt returns the standard deviation of squared, for unrelated signals.
func (c *phaseCoherence) doubt() float64 { return 1 / math.Sqrt(max(1, c.pairs)) }
