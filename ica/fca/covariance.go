package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

func (s *scene) refreshAll() {
	s.gauge()
	s.refresh(s.all[roomSlot]) // The others' guesses rest on it.
	for _, src := range s.sources {
		if src.slot != roomSlot {
			s.refresh(src)
		}
	}
}

// refreshDue refreshes the sources that have waited long enough. Live, that is one at a time, so that no update has much to do.
func (s *scene) refreshDue() {
	for _, src := range s.sources {
		if !src.stale {
			continue
		}
		wait := syllableSeconds - s.updateSeconds()/2
		switch {
		case src.state == ambient && (src.slot == noiseSlot || !s.hasBackground()):
			wait *= ambientSlower
		case src.settled():
			wait *= 2
		case src.state >= nonSpeech && !s.spec.Offline: // A new place learns fast, and a second one would win on what it has yet to use.
			wait = min(wait, src.spoken/8)
		}
		if s.clock-src.refreshed < wait {
			continue
		}
		s.refresh(src)
		if !s.spec.Offline {
			return
		}
	}
}

// refresh derives a source's covariance and its inverse from what it has learned, and from a guess that
// stands in where that is little, or was learned somewhere else.
func (s *scene) refresh(src *source) {
	r, guess := src.covariance, guessWeight*float32(s.mics)
	switch room := s.all[roomSlot].covariance; src.slot {
	case roomSlot:
		if background := s.background(); background != nil {
			s.diffuse(r, background.covariance)
			r.Mix(r, src.sum, guessWeight, 1)
		} else {
			s.smoothRoom(r, src.sum)
		}
	case noiseSlot:
		r.Mix(src.sum, room, 1, guess)
	default:
		gains := s.sensitivities.heard(&src.place.position, s.mics)
		for m := range s.mics {
			steer(s.vector.Numbers(m, m+1), src.place.Delays[m], src.place.inverted.sign(m)*gains[m], s.rate/float64(s.size))
		}
		var outdated float32
		direct := float32(directShare)
		if src.state == candidate {
			direct = trialShare
		}
		if !src.miked() {
			outdated = max(0, src.strayed(s.ruler)-swayReach) * guess
		}
		r.Mix(src.sum, room, 1, (1-direct)*guess+walkDiffuse*outdated)
		plane.Fill(s.load, direct*guess+outdated)
		r.Update(s.ones, s.vector, s.load)
	}
	s.condition(r, src.weight)
	src.inverse.Factor(r)
	src.inverse.LogVolume(src.logVolume, s.load)
	src.stale, src.refreshed = false, s.clock
	src.refreshes++
}

// smoothRoom averages reverberation over neighbouring bins. That keeps the diffuse field, which changes
// slowly with frequency, and loses what is particular to one talker.
func (s *scene) smoothRoom(dst, sum plane.Hermitian) {
	entry := s.vector.Numbers(0, 1)
	for i, j := range sum.Entries() {
		sum.Get(entry, i, j)
		for part := range 2 {
			plane.Smooth(s.sums, entry.At(part))
			plane.Smooth(s.load, s.sums)
			plane.Smooth(entry.At(part), s.load)
		}
		dst.Put(i, j, entry)
	}
	plane.Fill(s.load, 1e-3)
	dst.Load(s.load)
}

// diffuse sets dst to the part of a covariance that comes from all sides, which is real and changes slowly with frequency.
func (s *scene) diffuse(dst, r plane.Hermitian) {
	s.blur(dst, r, &position{})
	entry := s.vector.Numbers(0, 1)
	for i, j := range dst.Entries() {
		dst.Get(entry, i, j)
		clear(entry.At(1))
		dst.Put(i, j, entry)
	}
}

// condition scales r to a trace of 1, and keeps it well away from singular. A microphone that is not
// usable is cut loose from the others, so that its silence says nothing.
func (s *scene) condition(r plane.Hermitian, weight []float32) {
	entry := s.vector.Numbers(0, 1)
	entry.Clear()
	for m, ok := range s.usable {
		for j := 0; j < s.mics && !ok; j++ {
			r.Put(max(m, j), min(m, j), entry)
		}
	}
	r.Normalise(floor.Silence, s.sums, s.load)

	plane.Affine(s.load, weight, 1/youngLoad, 0.03/youngLoad)
	plane.Div(s.load, s.ones, s.load)
	plane.Affine(s.load, s.load, 1, diagonalLoad)
	r.Load(s.load)
	plane.Fill(entry.At(0), 1)
	for m, ok := range s.usable {
		if !ok {
			r.Put(m, m, entry)
		}
	}
}

// steerings returns, for each place that is known well and is plainly a talker's, the direction in each bin that has most of its sound.
func (s *scene) steerings() (all []plane.Set) {
	const rounds = 4 // Of power iteration.
	for _, src := range s.placed() {
		if !src.confirmed || src.spoken < youngSeconds || s.prospects.roomless { // In a mix, places may be blends.
			continue
		}
		v := plane.NewSet(2*s.mics, s.bins)
		plane.Fill(v.At(2*s.sounding(src)), 1)
		for range rounds {
			for m := range s.mics {
				src.covariance.RowTimes(s.vector.Numbers(m, m+1), m, v)
			}
			s.vector.Power(s.sums)
			plane.Sqrt(s.sums, s.sums)
			plane.Div(s.sums, s.ones, s.sums)
			v.SetScaled(s.vector, s.sums)
		}
		all = append(all, v)
	}
	return all
}
