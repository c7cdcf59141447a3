package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// priors are each source's share of a frame's cells, by slot.
type priors [slots]float32

// A mixture explains each cell of a frame by one source, as a complex Gaussian with that source's
// covariance and the power that suits the cell best.
type mixture struct {
	*scene

	// By slot.
	power      plane.Set // The cell's, if it is that source's.
	likelihood plane.Set // Relative to the best.
	share      plane.Set

	bounds         plane.Set // The least and the most power of the noise, and then of any other source.
	total, scratch []float32
}

func newMixture(s *scene) *mixture {
	bounds := plane.NewSet(4, s.bins)
	plane.Fill(bounds.At(3), math.MaxFloat32)
	return &mixture{
		scene: s,
		power: plane.NewSet(slots, s.bins), likelihood: plane.NewSet(slots, s.bins), share: plane.NewSet(slots, s.bins),
		bounds: bounds, total: plane.New(s.bins), scratch: plane.New(s.bins),
	}
}

// fit finds how well each of some sources explains each cell. Noise cannot be much louder than the floor,
// nor anything else fainter.
func (m *mixture) fit(f *frame, sources []*source) {
	mics, best, noise, sound := float32(max(1, m.heard)), m.total, m.bounds.Slice(0, 2), m.bounds.Slice(2, 4)
	vec.Scale(noise.At(1), m.floor.Power, m.noiseCap)
	vec.Scale(sound.At(0), m.floor.Power, soundFloor)
	plane.Fill(best, -math.MaxFloat32)
	for _, src := range sources {
		power, bounds := m.power.At(src.slot), sound
		if src.slot == noiseSlot {
			bounds = noise
		}
		src.inverse.Quadratic(power, f.x)
		plane.Affine(power, power, 1/mics, floor.Silence)
		plane.GaussianFit(m.likelihood.At(src.slot), best, power, bounds.At(0), bounds.At(1), src.logVolume, mics)
	}
	for _, src := range sources {
		plane.Odds(m.likelihood.At(src.slot), best)
	}
}

// weigh sets total to the likelihood of the bins from one up to another, under some priors.
func (m *mixture) weigh(p *priors, sources []*source, from, to int) []float32 {
	total := m.total[from:to]
	clear(total)
	for _, src := range sources {
		vec.MulAdd(total, m.likelihood.At(src.slot)[from:to], p[src.slot])
	}
	return total
}

// estimate improves the priors of the fitted frame by expectation and maximisation.
func (m *mixture) estimate(p *priors, sources []*source) {
	for range priorRounds {
		for _, src := range sources {
			p[src.slot] += priorFloor
		}
		total, inverse := m.weigh(p, sources, m.bandFrom, m.bandTo), m.band(m.scratch)
		plane.Fill(inverse, 1/float32(len(total)))
		plane.Div(inverse, inverse, total)
		for _, src := range sources {
			p[src.slot] *= vec.Dot(inverse, m.band(m.likelihood.At(src.slot)))
		}
	}
}

// logLikelihood returns the mean over the band's cells, in bits.
func (m *mixture) logLikelihood(p *priors, sources []*source) float32 {
	total := m.weigh(p, sources, m.bandFrom, m.bandTo)
	plane.AtLeast(total, total, floor.Silence)
	plane.Log2(total, total)
	return plane.Sum(total) / float32(len(total))
}

// divide sets each source's share of each cell.
func (m *mixture) divide(p *priors, sources []*source) {
	total := m.weigh(p, sources, 0, m.bins)
	plane.AtLeast(total, total, 1e-30)
	for _, src := range sources {
		share := m.share.At(src.slot)
		vec.Scale(share, m.likelihood.At(src.slot), p[src.slot])
		plane.Div(share, share, total)
	}
}
