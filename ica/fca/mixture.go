package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// leastTotal keeps a sum of likelihoods from zero.
const leastTotal = 1e-30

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

	bounds plane.Set // The least and the most power of the noise, and then of any other source.
	total  []float32

	// Scratch for weigh.
	terms [slots][]float32
	gains [slots]float32
}

func newMixture(p *plan, least float32) *mixture {
	bounds := plane.NewSet(4, p.bins)
	plane.Fill(bounds.At(3), math.MaxFloat32)
	return &mixture{
		least: least, band: p.band, noiseCap: p.noiseCap,
		power: plane.NewSet(slots, p.bins), likelihood: plane.NewSet(slots, p.bins), share: plane.NewSet(slots, p.bins),
		bounds: bounds, total: plane.New(p.bins),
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
		plane.GaussianFit(m.likelihood.At(src.slot), best, power, bounds.At(0), bounds.At(1), src.logVolume, mics, floor.Silence)
	}
	for _, src := range sources {
		plane.Odds(m.likelihood.At(src.slot), best, max(m.least, src.presence))
	}
}

// weigh returns, in total, the reciprocal of the sum of some sources' planes in a band, each times its prior.
func (m *mixture) weigh(planes plane.Set, p *priors, sources []*source, b band, least float32) []float32 {
	for i, src := range sources {
		m.terms[i], m.gains[i] = b.of(planes.At(src.slot)), p[src.slot]
	}
	plane.InverseSum(b.of(m.total), m.terms[:len(sources)], m.gains[:], least)
	return b.of(m.total)
}

// estimate improves the priors of the fitted frame by expectation and maximisation.
func (m *mixture) estimate(p *priors, sources []*source) {
	for range priorRounds {
		for _, src := range sources {
			p[src.slot] += priorFloor
		}
		inverse := m.weigh(m.likelihood, p, sources, m.band, 0)
		for i, src := range sources {
			p[src.slot] *= vec.Dot(inverse, m.terms[i]) / float32(len(inverse))
		}
	}
}

// logLikelihood returns the mean over the band's cells, in bits.
func (m *mixture) logLikelihood(p *priors, sources []*source) float32 {
	inverse := m.weigh(m.likelihood, p, sources, m.band, floor.Silence)
	plane.Log2(inverse, inverse)
	return -plane.Sum(inverse) / float32(len(inverse))
}

// divide sets each source's share of each cell.
func (m *mixture) divide(p *priors, sources []*source) {
	inverse := m.weigh(m.likelihood, p, sources, band{0, len(m.total)}, leastTotal)
	for i, src := range sources {
		share := m.share.At(src.slot)
		vec.Scale(share, m.terms[i], p[src.slot])
		vec.Mul(share, share, inverse)
	}
}

// localise is like divide. Cells that are near in frequency tend to have one source, so it shares each out again
// with its neighbours' shares as half of its priors.
func (m *mixture) localise(p *priors, sources []*source) {
	all, even := band{0, len(m.total)}, priors{}
	inverse := m.weigh(m.likelihood, p, sources, all, leastTotal)
	for i, src := range sources {
		plane.Localise(m.share.At(src.slot), m.terms[i], inverse, p[src.slot])
		even[src.slot] = 1
	}
	inverse = m.weigh(m.share, &even, sources, all, leastTotal)
	for _, share := range m.terms[:len(sources)] {
		vec.Mul(share, share, inverse)
	}
}
