package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// rippleBins is how far apart two bins have the same direct sound, but other echoes.
const rippleBins = 3

// rippleBands are in hertz. A sway of a few centimetres is small beside the first one's wavelengths only.
var rippleBands = [2][2]float64{{250, 1000}, {2500, 5000}}

// A stillness tells loudspeakers from people. A room's echoes put a ripple on each covariance, and what was
// learned of it foretells the next frame only while the source stays within a part of a wavelength.
type stillness struct {
	foretold [len(rippleBands)]level.Mean // Bits by which a bin's own covariance fits better than a neighbour's.
}

// measure takes a frame that has been fitted and divided, and that src has not yet learned from.
func (s *stillness) measure(m *mixture, src *source, seconds float64) {
	if src.spoken < stillAfter {
		return
	}
	for i, band := range rippleBands {
		from, to := m.wholeBins(band[0]), min(m.wholeBins(band[1]), m.bins-plane.Width)
		gain, share := m.scratch[from:to], m.share.At(src.slot)[from:to]
		src.form.InnerFrom(gain, from+rippleBins, m.outer.Set, from)
		plane.Affine(gain, gain, 1/float32(max(1, m.heard)), 0)
		plane.AtLeast(gain, gain, floor.Silence)
		plane.Div(gain, gain, m.power.At(src.slot)[from:to])
		plane.Log2(gain, gain)
		plane.Mix(gain, gain, src.logVolume[from+rippleBins:], float32(m.heard), 1)
		vec.MulAdd(gain, src.logVolume[from:], -1)
		if cells := plane.Sum(share); cells > 0 {
			s.foretold[i].Add(float64(vec.Dot(gain, share)/cells), seconds*float64(cells)/float64(len(share)), stillSeconds)
		}
	}
}

func (s *stillness) ratio() float64 { return s.foretold[1].Value / (s.foretold[0].Value + 1e-3) }

func (s *stillness) still() bool { return s.foretold[1].Weight > stillAfter && s.ratio() > stillRatio }
