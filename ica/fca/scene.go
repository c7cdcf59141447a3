package fca

import (
	"math/bits"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/stream/engine"
)

// A scene is all that is known of the room and those in it.
type scene struct {
	*plan
	all      [slots]*source
	sources  []*source // Those that are not vacant, by slot.
	floor    *floor.Floor
	usable   []bool
	heard    int               // The number of usable microphones.
	adapted  float64           // Seconds of M-steps.
	lastUsed [mostMics]float64 // Those before each microphone was last left out.
	clock    float64           // Seconds.

	sensitivities sensitivities
	ruler         ruler

	seats     [people.MostPeople]seat // [person]
	merge     engine.Merge            // The latest.
	reserved  []bool                  // [track]
	prospects prospects
	trace     func(Event)

	// Scratch.
	vector           plane.Set
	ones, sums, load []float32
}

func newScene(p *plan, trace func(Event)) *scene {
	s := &scene{
		plan: p, sources: make([]*source, 0, slots), usable: slices.Repeat([]bool{true}, p.mics), heard: p.mics,
		reserved: make([]bool, p.spec.MostTracks), trace: trace,
		floor:  floor.New(floor.Config{Bins: p.bins, Hop: p.updateSeconds(), Window: exchangeSeconds, Patient: true}),
		vector: plane.NewSet(2*p.mics, p.bins), ones: plane.New(p.bins), sums: plane.New(p.bins), load: plane.New(p.bins),
	}
	plane.Fill(s.ones, 1)
	for slot := range s.all {
		s.all[slot] = newSource(slot, p.mics, p.bins)
	}
	s.reset()
	return s
}

func (s *scene) reset() {
	s.floor.Reset()
	s.sensitivities = evenSensitivities()
	for person := range s.seats {
		s.seats[person] = vacantSeat
	}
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

// mirror copies all that a separator needs of another scene.
func (s *scene) mirror(from *scene) {
	for slot, src := range s.all {
		src.mirror(from.all[slot])
	}
	s.list()
	copy(s.floor.Power, from.floor.Power)
	copy(s.usable, from.usable)
	copy(s.reserved, from.reserved)
	s.sensitivities, s.ruler = from.sensitivities, from.ruler
	s.heard, s.clock, s.prospects, s.seats, s.merge = from.heard, from.clock, from.prospects, from.seats, from.merge
}

// placed returns the talkers, the non-speech sources and the candidate.
func (s *scene) placed() []*source { return s.sources[firstTalker:] }

// talkers counts the people who have a place.
func (s *scene) talkers() int { return s.countPeople(func(*source) bool { return true }) }

// present reports whether a placed source has sounded in the last few turns.
func (s *scene) present(src *source) bool { return s.clock-src.lastSpoke < exchangeSeconds }

// countPeople counts those who have a place that passes a test.
func (s *scene) countPeople(test func(*source) bool) int {
	var found uint
	for _, src := range s.placed() {
		if src.state == talker && src.person != people.Nobody && test(src) {
			found |= 1 << src.person
		}
	}
	return bits.OnesCount(found)
}

// echoing reports whether to take off late echoes. That helps a recogniser, but colours the voice unless an
// array can tell echoes by where they come from. One person alone, people at their own microphones, and
// loudspeakers, which the linear filter may serve, are left as they are. A long pause has none, and would be learned instead.
func (s *scene) echoing() bool {
	p := &s.prospects
	far := s.countPeople(func(src *source) bool { return !src.miked() && !src.fixed })
	return s.heard >= 3 && far >= 2 && p.outlook < promising && !p.stillness.exceeds(stillRatio, stillMemory) && p.pauses.quietFor < turnSeconds
}

// use follows a change in which microphones there are.
func (s *scene) use(usable []bool) {
	s.heard = 0
	returned := false
	for m, ok := range usable {
		if ok {
			s.heard++
			returned = returned || !s.usable[m] && s.adapted-s.lastUsed[m] > wordSeconds
		} else if s.usable[m] {
			s.lastUsed[m] = s.adapted
		}
	}
	copy(s.usable, usable)
	if s.floor.Heard() < youngSeconds { // It may be mostly that of a faulty microphone.
		s.floor.Reset()
	}
	if returned { // What was learned says that the microphone hears nothing.
		for _, src := range s.sources {
			src.unlearn()
		}
	}
	s.refreshAll()
}
