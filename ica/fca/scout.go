package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/stream/engine"
)

// A scout listens to all of a recording before it is separated. It leaves each talker as they were after
// their first few seconds of speech, so that the second pass knows them from their first sound.
type scout struct {
	*plan
	keeper *keeper
	trace  func(Event)

	listener  *listener // Nil until there is a survey.
	converter *converter
	in        *framer.Framer // Of hops.
	wanted    bool           // The outlook has favoured the linear filter at some time.
	solver    assign.Solver
	found     *snapshot
	full      bool // There is a talker in every slot, so later ones are left to the second pass.
}

// wantsLinear reports whether the linear filter is worth its cost. With no survey, it may be. So it may in a
// clip that is too short to tell.
func (s *scout) wantsLinear() bool {
	return s.listener == nil || s.wanted || s.listener.clock < presentSeconds
}

// Survey hears the next step.
func (s *scout) Survey(step *engine.Step) {
	if s.listener == nil {
		s.begin()
	}
	if s.listener.use(step.Usable); step.Damaged {
		s.listener.hold()
	}
	for done := 0; done < step.Mics.Frames(); {
		n := min(step.Mics.Frames()-done, s.in.Room())
		if s.in.Add(step.Mics, done, n) {
			s.converter.decimate(s.listener.history, s.in.Block)
			s.listener.listen()
			s.wanted = s.wanted || s.listener.prospects.outlook == promising
		}
		done += n
	}
	s.note()
}

func (s *scout) begin() {
	s.listener, s.converter = newListener(s.plan, s.trace), newConverter(s.plan, 0)
	s.in, s.found = framer.New(s.mics, s.hop*s.factor), newSnapshot(s.plan)
	if s.keeper.start != nil {
		s.listener.restore(s.keeper.start)
	}
	s.keeper.start = s.found
}

// note copies whoever is still young, and has learned something.
func (s *scout) note() {
	l := s.listener
	for _, src := range l.sources {
		kept := &s.found.sources[src.slot]
		switch {
		case src.state == ambient && l.clock < introSeconds*2:
			s.found.take(l.scene, src.slot)
			s.found.prospects, s.found.persistence = l.prospects, l.lessons.stillness.persistence
		case src.state != talker || s.full:
		case kept.state != talker || kept.spoken < introSeconds && src.spoken > kept.spoken:
			first := kept.place
			if s.found.take(l.scene, src.slot); src.spoken > introSeconds/8 && first.Weight > 0 {
				kept.place, kept.anchor = first, first // They may have walked since.
			}
		}
	}
	if !s.full {
		s.matchMics()
	}
	s.full = s.full || l.talkers() == mostTalkers
}

// matchMics serves people who have a microphone each. With hindsight it gives each the track of theirs, by
// the pairing whose gains have the greatest product, which the microphones' own gains do not change.
func (s *scout) matchMics() {
	var talkers []*source
	miked := 0
	for _, src := range s.listener.placed() {
		if src.state != talker {
			continue
		}
		talkers, s.found.sources[src.slot].track = append(talkers, src), src.track
		if _, found := src.anchor.own(s.mics); found {
			miked++
		}
	}
	if 2*miked < len(talkers) || len(talkers) > s.mics || s.mics > s.spec.Tracks {
		return
	}
	var scores []float64
	for _, src := range talkers {
		for _, gain := range src.anchor.Gains[:s.mics] {
			scores = append(scores, math.Log(float64(gain)+1e-3))
		}
	}
	for i, mic := range s.solver.Best(scores, len(talkers), s.mics) {
		kept := &s.found.sources[talkers[i].slot]
		kept.mic, kept.track = mic, mic
	}
}
