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
	band     band    // The bins that say who speaks.
	least    float32 // The factor on the likelihood of a source that is absent.
	noiseCap float32 // As in strictness.

	// By slot.
	power      plane.Set // The cell's, if it is that source's.
	likelihood plane.Set // Relative to the best.
	share      plane.Set

	bounds         plane.Set // The least and the most power of the noise, and then of any other source.
	total, scratch []float32
}

func newMixture(p *plan, least float32) *mixture {
	bounds := plane.NewSet(4, p.bins)
	plane.Fill(bounds.At(3), math.MaxFloat32)
	return &mixture{
		least: least, band: p.band, noiseCap: p.noiseCap,
		power: plane.NewSet(slots, p.bins), likelihood: plane.NewSet(slots, p.bins), share: plane.NewSet(slots, p.bins),
		bounds: bounds, total: plane.New(p.bins), scratch: plane.New(p.bins),
	}
}

// fit finds how well each of some sources explains each cell, at a number of usable microphones. Noise cannot
// be much louder than the floor, nor anything else fainter.
func (m *mixture) fit(f *frame, sources []*source, noiseFloor []float32, usableMics int) {
	mics, best, noise, sound := float32(max(1, usableMics)), m.total, m.bounds.Slice(0, 2), m.bounds.Slice(2, 4)
	vec.Scale(noise.At(1), noiseFloor, m.noiseCap)
	vec.Scale(sound.At(0), noiseFloor, soundFloor)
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
		if src.presence < 1 {
			vec.Scale(m.likelihood.At(src.slot), m.likelihood.At(src.slot), max(m.least, src.presence))
		}
	}
}

// weigh sets total to the likelihood of a band's bins, under some priors.
func (m *mixture) weigh(p *priors, sources []*source, b band) []float32 {
	total := b.of(m.total)
	clear(total)
	for _, src := range sources {
		vec.MulAdd(total, b.of(m.likelihood.At(src.slot)), p[src.slot])
	}
	return total
}

// estimate improves the priors of the fitted frame by expectation and maximisation.
func (m *mixture) estimate(p *priors, sources []*source) {
	for range priorRounds {
		for _, src := range sources {
			p[src.slot] += priorFloor
		}
		total, inverse := m.weigh(p, sources, m.band), m.band.of(m.scratch)
		plane.Fill(inverse, 1/float32(len(total)))
		plane.Div(inverse, inverse, total)
		for _, src := range sources {
			p[src.slot] *= vec.Dot(inverse, m.band.of(m.likelihood.At(src.slot)))
		}
	}
}

// logLikelihood returns the mean over the band's cells, in bits.
func (m *mixture) logLikelihood(p *priors, sources []*source) float32 {
	total := m.weigh(p, sources, m.band)
	plane.AtLeast(total, total, floor.Silence)
	plane.Log2(total, total)
	return plane.Sum(total) / float32(len(total))
}

// divide sets each source's share of each cell.
func (m *mixture) divide(p *priors, sources []*source) {
	total := m.weigh(p, sources, band{0, len(m.total)})
	plane.AtLeast(total, total, 1e-30)
	for _, src := range sources {
		share := m.share.At(src.slot)
		vec.Scale(share, m.likelihood.At(src.slot), p[src.slot])
		plane.Div(share, share, total)
	}
}

// localise follows divide. Cells that are near in frequency tend to have one source, so it shares each out again
// with its neighbours' shares as half of its priors.
func (m *mixture) localise(p *priors, sources []*source) {
	plane.Fill(m.total, 1e-30)
	for _, src := range sources {
		share := m.share.At(src.slot)
		for range 2 {
			plane.Smooth(m.scratch, share)
			plane.Smooth(share, m.scratch)
		}
		plane.Affine(share, share, 1, p[src.slot])
		vec.Mul(share, share, m.likelihood.At(src.slot))
		vec.MulAdd(m.total, share, 1)
	}
	for _, src := range sources {
		plane.Div(m.share.At(src.slot), m.share.At(src.slot), m.total)
	}
}
