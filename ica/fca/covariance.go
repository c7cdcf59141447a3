package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func (s *scene) refreshAll() {
	s.refresh(s.all[roomSlot]) // The others' guesses rest on it.
	for _, src := range s.sources {
		if src.slot != roomSlot {
			s.refresh(src)
		}
	}
}

// refresh derives a source's covariance and its inverse from what it has learned, and from a guess that
// stands in where that is little.
func (s *scene) refresh(src *source) {
	r, guess := src.covariance, guessWeight*float32(s.mics)
	switch room := s.all[roomSlot].covariance; src.slot {
	case roomSlot:
		s.smoothRoom(r, src.sum)
	case noiseSlot:
		r.Mix(src.sum.Set, room.Set, 1, guess)
	default:
		for m := range s.mics {
			steer(s.vector.Numbers(m, m+1), src.place.Delays[m], src.place.Gains[m], s.rate/float64(s.size))
		}
		r.SetOuter(s.vector)
		r.Mix(r.Set, room.Set, directShare*guess, (1-directShare)*guess)
		r.Mix(r.Set, src.sum.Set, 1, 1)
	}
	s.condition(r, src.weight)
	s.factored.Copy(r.Set)
	s.factored.Factor()
	s.factored.Invert(src.form, src.logVolume, s.vector)
	src.stale = false
}

// smoothRoom averages reverberation over neighbouring bins. That keeps the diffuse field, which changes
// slowly with frequency, and loses what is particular to one talker.
func (s *scene) smoothRoom(dst, sum plane.Hermitian) {
	for i := range dst.Len() {
		plane.Smooth(s.trace, sum.At(i))
		plane.Smooth(s.load, s.trace)
		plane.Smooth(dst.At(i), s.load)
	}
	plane.Fill(s.load, 1e-3)
	dst.Load(s.load)
}

// condition scales r to a trace of 1, and keeps it well away from singular. A microphone that is not
// usable is cut loose from the others, so that its silence says nothing.
func (s *scene) condition(r plane.Hermitian, weight []float32) {
	for m, ok := range s.usable {
		for j := 0; j < s.mics && !ok; j++ {
			r.Entry(max(m, j), min(m, j)).Clear()
		}
	}
	r.Trace(s.trace)
	plane.AtLeast(s.trace, s.trace, floor.Silence)
	plane.Fill(s.load, 1)
	plane.Div(s.trace, s.load, s.trace)
	r.SetScaled(r.Set, s.trace)

	plane.Affine(s.trace, weight, 1/youngLoad, 0.03/youngLoad)
	plane.Div(s.load, s.load, s.trace)
	plane.Affine(s.load, s.load, 1, diagonalLoad)
	for m, ok := range s.usable {
		if ok {
			vec.MulAdd(r.Diagonal(m), s.load, 1)
		} else {
			plane.Fill(r.Diagonal(m), 1)
		}
	}
}
