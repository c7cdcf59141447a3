package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A signature tells when sound from a place's direction comes from another spot, nearer or further. The room's
// echoes put a ripple on a covariance that belongs to one spot. So that spot's sound is likelier under the covariance than
// under a blur of it over frequency, and anyone else's is less likely.
type signature struct {
	// As the place was a moment ago. What it has learned since would fit anyone, for as long as their last sound rings on.
	settled        learned
	sharp, blurred plane.Cholesky
	logVolume      []float32 // That of blurred, less that of sharp.
	age            float64   // Seconds of its sound since then.

	fresh plane.Hermitian // Of the outer products of the cells that have come since the surprise began.

	advantage level.Mean // Of the covariance, in the bits of a trial's gain,
	expected  float64    // and that before any surprise.
	surprise  float64    // Bit-seconds by which it has done worse, as a cumulative sum test.
}

// signatures are those of all places, by slot.
type signatures struct {
	of                  [slots]signature
	weight, bits, sharp []float32
}

func newSignatures(p *plan) *signatures {
	s := &signatures{weight: plane.New(p.bins), bits: plane.New(p.bins), sharp: plane.New(p.bins)}
	for slot := range s.of {
		s.of[slot] = signature{
			settled: newLearned(p.mics, p.bins), sharp: plane.NewCholesky(p.mics, p.bins), blurred: plane.NewCholesky(p.mics, p.bins),
			logVolume: plane.New(p.bins), fresh: plane.NewHermitian(p.mics, p.bins),
		}
	}
	return s
}

// hear takes a frame that a mixture has divided into some shares, and that stands for some seconds.
func (s *signatures) hear(in *scene, f *frame, m *mixture, src *source, shares *priors, seconds float64) {
	own, share := &s.of[src.slot], m.band.of(m.share.At(src.slot))
	if plane.Sum(share) < speakingShare*float32(len(share)) {
		return
	}
	if own.age == 0 || own.age > turnSeconds || own.age > max(reviewSeconds, src.spoken/4) && own.surprise == 0 {
		s.settle(in, src)
	}
	own.age += seconds
	plane.Mix(s.weight, m.share.At(src.slot), m.share.At(roomSlot), 1, 1)
	advantage, calm := s.advantage(in, f, own), own.surprise == 0
	in.note("advantage", src, advantage)
	own.advantage.Add(advantage, seconds, turnSeconds)
	if own.expected > leastAdvantage {
		var all float32
		for _, other := range in.placed() {
			all += shares[other.slot]
		}
		alone := max(0, purity(shares[src.slot], all)) // Beside another voice, some misfit is to be expected.
		own.surprise = max(0, own.surprise-float64(alone)*seconds*(advantage+surpriseDrift))
	}
	if own.surprise == 0 {
		own.expected = own.advantage.Value
		return
	}
	if calm {
		own.fresh.Clear()
	}
	plane.Div(s.weight, s.weight, f.power)
	own.fresh.Update(in.ones, f.x, s.weight)
}

// settle takes a place's signature as it is now.
func (s *signatures) settle(in *scene, src *source) {
	own := &s.of[src.slot]
	own.settled.copy(&src.learned)
	own.sharp.Copy(src.inverse)
	in.blur(own.blurred.Matrix(), src.covariance, &src.place.position)
	own.blurred.Factor(own.blurred.Matrix())
	own.blurred.LogVolume(own.logVolume, s.bits)
	vec.MulAdd(own.logVolume, src.logVolume, -1)
	own.age = 0
}

// advantage returns how much likelier a frame's cells are with a signature than without, as a mean by weight.
func (s *signatures) advantage(in *scene, f *frame, own *signature) float64 {
	own.blurred.Quadratic(s.bits, f.x)
	own.sharp.Quadratic(s.sharp, f.x)
	weight, bits, sharp := in.band.of(s.weight), in.band.of(s.bits), in.band.of(s.sharp)
	plane.AtLeast(bits, bits, floor.Silence)
	plane.AtLeast(sharp, sharp, floor.Silence)
	plane.Div(bits, bits, sharp)
	plane.Log2(bits, bits)
	plane.Mix(bits, bits, in.band.of(own.logVolume), float32(in.heard), 1)
	return float64(vec.Dot(bits, weight)/plane.Sum(weight)) / in.gainScale()
}

func (s *signatures) forget(slot int) {
	own := &s.of[slot]
	own.age, own.advantage, own.expected, own.surprise = 0, level.Mean{Weight: reviewSeconds}, 0, 0
}

// blur averages a matrix over neighbouring bins, but keeps the direct sound from a position.
func (s *scene) blur(dst, r plane.Hermitian, at *position) {
	entry, turn, binHz := s.vector.Numbers(0, 1), s.vector.Numbers(1, 2), s.rate/float64(s.size)
	rate := float32(binHz / blurHz)
	for i, j := range r.Entries() {
		r.Get(entry, i, j)
		steer(turn, at.Delays[i]-at.Delays[j], 1, binHz)
		entry.SetConjugateProduct(entry, turn)
		entry.Blur(rate)
		turn.Conjugate()
		entry.SetConjugateProduct(entry, turn)
		dst.Put(i, j, entry)
	}
}
