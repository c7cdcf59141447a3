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
	blurred   plane.Cholesky
	logVolume []float32
	age       float64 // Seconds of the place's sound since those were derived.

	advantage level.Mean // Of the covariance, in the bits of a trial's gain.
	surprise  float64    // Bit-seconds by which it has done worse, as a cumulative sum test.
}

// signatures are those of all places, by slot.
type signatures struct {
	of           [slots]signature
	weight, bits []float32
}

func newSignatures(p *plan) *signatures {
	s := &signatures{weight: plane.New(p.bins), bits: plane.New(p.bins)}
	for slot := range s.of {
		s.of[slot] = signature{blurred: plane.NewCholesky(p.mics, p.bins), logVolume: plane.New(p.bins)}
	}
	return s
}

// hear takes a frame that a mixture has shared out, and that stands for some seconds.
func (s *signatures) hear(in *scene, f *frame, m *mixture, src *source, seconds float64) {
	own, weight, bits := &s.of[src.slot], m.band.of(s.weight), m.band.of(s.bits)
	share := m.band.of(m.share.At(src.slot))
	if plane.Sum(share) < speakingShare*float32(len(share)) {
		return
	}
	plane.Mix(weight, share, m.band.of(m.share.At(roomSlot)), 1, 1)
	if own.age == 0 || own.age > min(max(blurSeconds, src.spoken/4), talkerMemory) {
		in.blur(own.blurred.Matrix(), src.covariance, &src.place.position)
		own.blurred.Factor(own.blurred.Matrix())
		own.blurred.LogVolume(own.logVolume, s.bits)
		own.age = 0
	}
	own.age += seconds
	mics := float32(in.heard)
	own.blurred.Quadratic(s.bits, f.x)
	plane.Affine(bits, bits, 1/mics, floor.Silence)
	plane.Div(bits, bits, m.band.of(m.power.At(src.slot)))
	plane.Log2(bits, bits)
	plane.Mix(bits, bits, m.band.of(own.logVolume), mics, 1)
	vec.MulAdd(bits, m.band.of(src.logVolume), -1)
	advantage := float64(vec.Dot(bits, weight)/plane.Sum(weight)) / in.gainScale()
	if own.advantage.Value > gainDrift {
		own.surprise = max(0, own.surprise-seconds*(advantage+surpriseDrift))
	}
	own.advantage.Add(advantage, seconds, talkerMemory)
	in.note("advantage", src, advantage)
}

func (s *signatures) forget(slot int) {
	own := &s.of[slot]
	own.age, own.advantage, own.surprise = 0, level.Mean{Weight: blurSeconds}, 0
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
