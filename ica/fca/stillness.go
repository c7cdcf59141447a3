package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// rippleBins is how far apart two bins have the same direct sound, but other echoes.
const rippleBins = 3

// A stillness tells loudspeakers from people. A room's echoes put a ripple on the phase between two
// microphones, which changes when its source moves by a part of a wavelength. So a stretch of a person's
// speech is more like the last one than like older ones, and a loudspeaker's is as like both.
type stillness struct {
	from, bins int
	pair       [2]int // Of microphones.
	ripples    [slots]ripple
	phase      plane.Set // A complex number.
	weight     []float32
}

// A persistence compares how like a ripple is to the last one, and to an older one.
type persistence struct{ near, far level.Mean }

func (p *persistence) add(near, far float64) {
	p.near.Add(near, 1, stillMemory)
	p.far.Add(far, 1, stillMemory)
}

// A ripple is one talker's, in stretches of their speech.
type ripple struct {
	stretches [stillStretches]plane.Set // A ring of complex numbers.
	done      int
	persistence

	old     plane.Set  // The mean of those that have left the ring, each of unit length,
	olds    float32    // and how many those are, up to the memory.
	lasting level.Mean // The likeness to that.

	seconds float64 // In the one that is under way.
}

func newStillness(p *plan) *stillness {
	from, to := p.trebleBins()
	s := &stillness{from: from, bins: to - from, phase: plane.NewSet(2, p.bins), weight: plane.New(p.bins)}
	for slot := range s.ripples {
		s.ripples[slot].old = plane.NewSet(2, s.bins)
		for i := range stillStretches {
			s.ripples[slot].stretches[i] = plane.NewSet(2, s.bins)
		}
	}
	return s
}

// hear takes a source's share of a frame.
func (s *stillness) hear(m *scene, x plane.Set, src *source, share []float32, seconds float64) {
	mic := m.firstMic()
	other := (mic + m.mics/2) % m.mics
	for !m.usable[other] && other != mic {
		other = (other + 1) % m.mics
	}
	mic, other = max(mic, other), min(mic, other)
	if pair := [2]int{mic, other}; pair != s.pair { // Another pair has other ripples.
		s.pair = pair
		for slot := range s.ripples {
			r := &s.ripples[slot]
			r.done, r.seconds = 0, 0
			r.ago(0).Clear()
		}
	}
	s.phase.SetConjugateProduct(x.Numbers(mic, mic+1), x.Numbers(other, other+1))
	weight := s.weight
	s.phase.Power(weight)
	plane.Sqrt(weight, weight)
	plane.AtLeast(weight, weight, floor.Silence)
	plane.Div(weight, share, weight)
	s.phase.SetScaled(s.phase, weight)

	r := &s.ripples[src.slot]
	now := r.ago(0)
	for i := range 2 {
		vec.MulAdd(now.At(i), s.phase.At(i)[s.from:], 1)
		vec.MulAdd(now.At(i), s.phase.At(i)[s.from+rippleBins:], -1)
	}
	r.seconds += seconds * float64(plane.Sum(share[s.from:][:s.bins])) / float64(s.bins)
	if r.seconds < syllableSeconds {
		return
	}
	if r.done >= stillStretches-1 {
		near, far := likeness(now, r.ago(1)), likeness(now, r.ago(stillStretches-1))
		m.prospects.stillness.add(near, far)
		r.add(near, far)
		r.outlast()
		// Direct sound at a microphone of their own hides their sway. A walker's ripple is unlike even the last, which leaves the ratio to chance.
		telling := !src.miked() && r.near.Value > leastLikeness
		src.fixed = m.setsApart(src) || telling && (r.exceeds(stillRatio, fixedStretches) || src.fixed && r.exceeds(stillEnough, fixedStretches))
	}
	r.done, r.seconds = r.done+1, 0
	r.ago(0).Clear()
}

// outlast compares the stretch that has just ended with all that are long past.
func (r *ripple) outlast() {
	now, oldest := r.ago(0), r.ago(stillStretches-1)
	r.olds = min(r.olds+1, 3*stillMemory)
	r.old.Mix(r.old, oldest, 1-1/r.olds, 1/r.olds/sqrt(dot(oldest, oldest)+floor.Silence))
	r.lasting.Add(float64(dot(now, r.old)/sqrt(dot(now, now)+floor.Silence)), 1, stillMemory)
}

// lastingRatio is like ratio, but over as long as half a minute, for which nobody holds their head still.
func (r *ripple) lastingRatio() (ratio float64, known bool) {
	return r.lasting.Value / (r.near.Value + 1e-3), r.lasting.Weight >= fixedStretches && r.near.Value > chanceLikeness
}

func (r *ripple) ago(n int) plane.Set { return r.stretches[(r.done+stillStretches-n)%stillStretches] }

// likeness returns the correlation of two ripples.
func likeness(a, b plane.Set) float64 {
	return float64(dot(a, b) / sqrt(dot(a, a)*dot(b, b)+floor.Silence))
}

func (s *stillness) forget(slot int) {
	r := &s.ripples[slot]
	r.done, r.seconds, r.persistence, r.olds, r.lasting = 0, 0, persistence{}, 0, level.Mean{}
	r.ago(0).Clear()
}

// ratio is 1 for loudspeakers, and about a half for seated people.
func (p *persistence) ratio() float64 { return p.far.Value / (p.near.Value + 1e-3) }

// exceeds reports whether the ratio is over some, on at least some stretches.
func (p *persistence) exceeds(ratio, stretches float64) bool {
	return p.far.Weight >= stretches && p.near.Value > chanceLikeness && p.ratio() > ratio
}

// sways reports whether at least some stretches show movement. They must have some likeness to the last, since a room with few
// echoes has no ripple to tell by.
func (p *persistence) sways(stretches, likeness float64) bool {
	return p.far.Weight >= stretches && p.near.Value > likeness && p.ratio() < stillEnough
}

func dot(a, b plane.Set) float32 { return vec.Dot(a.At(0), b.At(0)) + vec.Dot(a.At(1), b.At(1)) }
