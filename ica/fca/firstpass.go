package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/stream/engine"
)

// A firstPass listens to all of a recording before it is separated. It leaves each talker as they were after
// their first few seconds of speech, so that the second pass knows them from their first sound.
type firstPass struct {
	*plan
	store *store
	trace func(Event)

	pipeline  *pipeline // Nil but during the survey.
	converter *converter
	in        *framer.Framer // Of hops.
	promised  bool           // The outlook has favoured the linear filter at some time.
	seconds   float64        // Surveyed,
	crowded   float64        // and those in which sources that may be still have sounded at once.
	echoing   bool           // The late echoes are being learned.
	solver    assign.Solver
	found     *snapshot
	first     [slots]place // Where each was first heard.
	full      bool         // There is a talker in every slot, so later ones are left to the second pass.
}

// wantsLinear reports whether the linear filter is worth its cost. With no survey, it may be. So it may in a
// clip that is too short to tell, unless that has too many microphones to learn from so little.
func (s *firstPass) wantsLinear() bool {
	return s.promised || s.crowded >= s.seconds/2 || s.seconds < presentSeconds && s.mics <= mostClipMics
}

// Survey hears the next step.
func (s *firstPass) Survey(step *engine.Step) {
	if s.pipeline == nil {
		s.begin()
	}
	for done := 0; done < step.Mics.Frames(); {
		s.store.dry.Prepare(s.echoing, step.Usable, step.Damaged)
		n := min(step.Mics.Frames()-done, s.in.Room())
		s.pipeline.prepare(&engine.Conditions{Usable: step.Usable, Hold: step.Damaged && done == 0})
		if s.in.Add(step.Mics, done, n) && s.pipeline.add(s.converter.convert(s.in.Block)) {
			s.pipeline.wait()
			s.echoing = s.pipeline.tracker.echoing() && s.seconds < surveyedEchoes
			s.pipeline.start()
		}
		done += n
	}
}

// EndSurvey also gives back the survey's memory.
func (s *firstPass) EndSurvey() {
	if s.pipeline != nil {
		s.pipeline.finish()
		s.note(s.pipeline.tracker)
		s.store.dry.Rewind()
	}
	s.pipeline, s.converter, s.in, s.found = nil, nil, nil, nil
}

func (s *firstPass) begin() {
	s.pipeline, s.converter = newPipeline(s.plan, s.trace, s.follow), newConverter(s.plan, s.store.dry, 0)
	s.in, s.found = framer.New(s.mics, s.hop*s.factor), newSnapshot(s.plan)
	if s.store.start != nil {
		s.pipeline.tracker.restore(s.store.start)
	}
	for slot, src := range s.pipeline.tracker.all {
		s.first[slot] = src.place
	}
	s.store.start = s.found
}

// follow comes after each update.
func (s *firstPass) follow(t *tracker) {
	s.promised, s.seconds = s.promised || t.prospects.outlook >= promising, t.clock
	if t.prospects.outlook == plausible && t.prospects.density.Value > constantOverlap {
		s.crowded += s.updateSeconds()
	}
	if t.mStep.updated%int64(s.updates(refreshHop)) == 0 {
		s.note(t)
	}
}

// note copies whoever is still young, and has learned something.
func (s *firstPass) note(t *tracker) {
	for _, src := range t.sources {
		kept := &s.found.sources[src.slot]
		if src.spoken <= firstSeconds {
			s.first[src.slot] = place{position: src.anchor.position, Weight: src.place.Weight}
		}
		switch {
		case src.state == ambient && t.clock < introSeconds*2:
			s.found.take(t.scene, src.slot)
			s.found.prospects = t.prospects
		case src.state != talker || s.full:
		case kept.state != talker || kept.spoken < introSeconds && src.spoken > kept.spoken:
			s.found.take(t.scene, src.slot)
			kept.place, kept.anchor, kept.roaming = s.first[src.slot], s.first[src.slot], 0 // They may have walked since.
		}
	}
	if !s.full {
		s.matchMics(t.scene)
	}
	s.full = s.full || t.talkers() == mostTalkers
}

// matchMics serves people who have a microphone each. With hindsight it gives each the track of theirs, by
// the pairing whose gains have the greatest product, which the microphones' own gains do not change.
func (s *firstPass) matchMics(heard *scene) {
	var talkers []*source
	miked := 0
	for _, src := range heard.placed() {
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
