package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A scene is all that is known of the room and those in it.
type scene struct {
	*plan
	all     [slots]*source
	sources []*source // Those that are not vacant, by slot.
	floor   *floor.Floor
	usable  []bool
	heard   int     // The number of usable microphones.
	clock   float64 // Seconds.

	factored    plane.Hermitian
	vector      plane.Set
	trace, load []float32
}

func newScene(p *plan) *scene {
	s := &scene{
		plan: p, sources: make([]*source, 0, slots), usable: slices.Repeat([]bool{true}, p.mics), heard: p.mics,
		floor:    floor.New(floor.Config{Bins: p.bins, Hop: p.judgeSeconds(), Window: floorSeconds, Patient: true}),
		factored: plane.NewHermitian(p.mics, p.bins), vector: plane.NewSet(2*p.mics, p.bins), trace: plane.New(p.bins), load: plane.New(p.bins),
	}
	for slot := range s.all {
		s.all[slot] = newSource(slot, p.mics, p.bins)
	}
	s.reset()
	return s
}

func (s *scene) reset() {
	s.floor.Reset()
	for _, src := range s.all {
		src.state = vacant
	}
	s.all[noiseSlot].start(ambient)
	s.all[roomSlot].start(ambient)
	s.list()
	s.refreshAll()
}

// list follows any change of a source's state.
func (s *scene) list() {
	s.sources = s.sources[:0]
	for _, src := range s.all {
		if src.state != vacant {
			s.sources = append(s.sources, src)
		}
	}
}

// placed returns the talkers and the candidate.
func (s *scene) placed() []*source { return s.sources[firstTalker:] }

// nearest returns the talker who is nearest to a position, apart from one, or nil.
func (s *scene) nearest(p *position, apart *source) (nearest *source, distance float32) {
	for _, src := range s.placed() {
		if src.state != talker || src == apart {
			continue
		}
		if d := src.place.distance(p, s.mics); nearest == nil || d < distance {
			nearest, distance = src, d
		}
	}
	return nearest, distance
}

// owner returns the source, apart from one, that can have got to a position, or nil. A walker reaches further.
func (s *scene) owner(p *position, apart *source) (owner *source) {
	least := float32(1)
	for _, src := range s.placed() {
		reach := min(mostReach, samePlace+walkReach*src.place.distance(&src.anchor.position, s.mics))
		if src.fixed {
			reach = fixedReach
		}
		if d := min(src.place.distance(p, s.mics), src.anchor.distance(p, s.mics)); src != apart && d < reach && d < least {
			owner, least = src, d
		}
	}
	return owner
}

// use says which microphones there are.
func (s *scene) use(usable []bool) {
	if slices.Equal(s.usable, usable) {
		return
	}
	copy(s.usable, usable)
	s.heard = 0
	for _, ok := range usable {
		if ok {
			s.heard++
		}
	}
	s.refreshAll()
}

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
