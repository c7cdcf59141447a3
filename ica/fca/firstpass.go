package fca

import (
	"cmp"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/stream/engine"
)

// A firstPass tracks all of a recording before it is separated. It leaves a script of who speaks when, and each
// place as it was after its first few seconds of speech, so that the second pass knows everyone from their first sound.
type firstPass struct {
	*plan
	store *store
	trace func(Event)
	late  float64     // As in tracker.
	given *givenTurns // Nil without any.

	pipeline  *pipeline // Nil but during the survey.
	converter *converter
	in        *framer.Framer // Of hops.

	spells []heardSpell
	found  *snapshot
	visits []*visit
	latest [slots]*visit
	first  [slots]place // Where each was first heard.

	linearSurvey
}

// FollowTurns is that of engine.Identifier.
func (s *firstPass) FollowTurns(turns []engine.Turn) (err error) {
	s.given, err = newGivenTurns(turns, s.spec.MostTracks)
	return err
}

// Survey hears the next step.
func (s *firstPass) Survey(step *engine.Step) {
	if s.pipeline == nil {
		s.begin()
	}
	for done := 0; done < step.Mics.Frames(); {
		n := min(step.Mics.Frames()-done, s.in.Room())
		s.pipeline.prepare(&engine.Conditions{Usable: step.Usable, Hold: step.Damaged && done == 0})
		if s.in.Add(step.Mics, done, n) && s.pipeline.add(s.converter.convert(s.in.Block)) {
			s.pipeline.wait()
			s.pipeline.echoing = s.pipeline.tracker.echoing() && s.seconds < surveyedEchoes
			s.pipeline.start()
		}
		done += n
	}
}

// EndSurvey also gives back the survey's memory.
func (s *firstPass) EndSurvey() {
	if s.pipeline != nil {
		s.pipeline.finish()
		t := s.pipeline.tracker
		t.endSpells()
		s.note(t)
		s.writeScript()
		s.conclude(t, &s.found.cast)
		s.found.balance, s.found.places = s.pipeline.frontEnd.onsets.balance, t.places
		s.found.prospects.throughout, s.found.prospects.crowded = s.throughout, s.mostlyCrowded()
		s.store.kept.Show(func(latest **snapshot) { (*latest).cast = s.found.cast })
		s.store.dry.Rewind()
	}
	s.pipeline, s.converter, s.in, s.found, s.spells = nil, nil, nil, nil, nil
	s.visits, s.latest = nil, [slots]*visit{}
}

func (s *firstPass) begin() {
	s.pipeline, s.converter = newPipeline(s.store, s.trace, s.follow), newConverter(s.plan, 0)
	s.in, s.found = framer.New(s.mics, s.hop*s.factor), newSnapshot(s.plan)
	s.pipeline.tracker.mStep.thorough = true
	s.pipeline.tracker.collect = func(src *source, spell *people.Spell) {
		s.spells = append(s.spells, heardSpell{*spell, src.place.position, noTrack})
	}
	if s.store.start != nil {
		s.pipeline.tracker.restore(s.store.start)
		s.recall(s.store.start)
	}
	for slot, src := range s.pipeline.tracker.all {
		s.first[slot] = src.place
	}
	s.found.late, s.store.start = s.late, s.found
}

// follow comes after each update.
func (s *firstPass) follow(t *tracker) {
	s.tally(t)
	if t.mStep.updated%int64(s.updates(syllableSeconds)) == 0 {
		s.note(t)
	}
}

// note copies whoever is still young, and has learned something.
func (s *firstPass) note(t *tracker) {
	for _, src := range t.sources {
		kept := &s.found.sources[src.slot]
		if src.spoken <= wordSeconds {
			s.first[src.slot] = place{position: src.anchor.position, Weight: src.place.Weight}
			s.first[src.slot].Gains = t.sensitivities.heard(&src.anchor.position, s.mics)
		}
		switch {
		case src.state == ambient && t.clock < turnSeconds*2:
			s.found.take(t.scene, src.slot)
			s.found.prospects = t.prospects
		case src.state == nonSpeech && src.claim == lastFree && src.spoken < turnSeconds && t.clock < exchangeSeconds:
			s.found.take(t.scene, src.slot)
		case src.state == talker:
			if kept.id == src.id {
				kept.state = vacant
			}
			s.noteVisit(src)
		}
		if kept.id == src.id {
			kept.background = src.background
		}
	}
}

func (s *firstPass) noteVisit(src *source) {
	v := s.latest[src.slot]
	if v == nil || v.id != src.id {
		if len(s.visits)*s.mics*s.mics*s.bins > mostVisited {
			return
		}
		v = &visit{learned: newLearned(s.mics, s.bins)}
		s.visits, s.latest[src.slot] = append(s.visits, v), v
	}
	if v.state == vacant || v.spoken < turnSeconds && src.spoken > v.spoken {
		v.copy(&src.learned)
		v.place, v.anchor, v.roaming = s.first[src.slot], s.first[src.slot], 0 // They may have walked since.
	}
	v.background = src.background
}

// recall has each person of a stored room say a spell at each of their places, long before the recording. All
// say their first at once, which keeps them apart.
func (s *firstPass) recall(room *snapshot) {
	for person, m := range room.cast {
		var own []heardSpell
		for _, src := range room.sources[firstTalker:] {
			if src.state != talker || src.person != person {
				continue
			}
			spell := people.Spell{Place: src.id, Start: -exchangeSeconds, First: true, Mic: people.NoMic, Voice: m.Voice, Heard: turnSeconds, Independence: 1}
			if own != nil {
				spell.Start, spell.Near[0] = -exchangeSeconds*float64(1+src.id), people.Link{Place: own[0].Place, Nearness: 1}
			}
			spell.End = spell.Start + turnSeconds
			own = append(own, heardSpell{spell, src.place.position, m.track})
		}
		for i := range own {
			own[i].Voice.Scale(1 / float32(len(own)))
		}
		s.spells = append(s.spells, own...)
	}
}

// writeScript leaves the second pass a script, and only the places that are in it.
func (s *firstPass) writeScript() {
	slices.SortStableFunc(s.spells, func(a, b heardSpell) int { return cmp.Compare(a.Start, b.Start) })
	written := &script{cast: emptyCast()}
	if s.given != nil {
		written = s.given.script(s.spec, s.spells, s.seconds)
	} else if len(s.spells) > 0 {
		written = clusterScript(s.spec, s.spells, s.pipeline.tracker.prospects.outlook == certain)
	}
	written.schedule(s.visits)
	if len(written.lines) > 0 {
		s.found.script, s.found.cast = written, written.cast
	}
}
