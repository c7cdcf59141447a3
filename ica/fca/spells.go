package fca

import (
	"math"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/voice"
)

// A segmenter cuts what each place says into spells, and gives each frame of voice to the place that has most of it.
type segmenter struct {
	encoder *voice.Encoder
	places  [slots]segment
}

// A segment is a place's latest spell.
type segment struct {
	people.Spell
	stats voice.Stats
	open  bool
	apart level.Mean // As Independence.
	told  float64    // The end that it had when it was last reported.
}

// hearVoice takes the frames of an update.
func (s *segmenter) hearVoice(frames []mel.Frame, placed []*source, e *eStep) {
	var lead *source
	var total float32
	for _, src := range placed {
		total += e.energy[src.slot]
		if s.places[src.slot].open && e.speaks(src) && (lead == nil || e.energy[src.slot] > e.energy[lead.slot]) {
			lead = src
		}
	}
	if lead == nil {
		return
	}
	for _, src := range placed {
		if src != lead && s.places[src.slot].open && e.speaks(src) {
			apart := min(1, 1-float64(e.envelopes.correlation(src, lead))/otherWords)
			s.places[src.slot].apart.Add(apart, 1, math.Inf(1))
			s.places[lead.slot].apart.Add(apart, 1, math.Inf(1))
		}
	}
	var own float32
	for _, src := range placed {
		if src == lead || src.person != people.Nobody && src.person == lead.person || src.state != talker && src.rivalOf == lead.id {
			own += e.energy[src.slot]
		}
	}
	for i := range frames {
		s.encoder.Step(&s.places[lead.slot].stats, &frames[i], purity(own, total))
	}
}

// purity says how far a part of all sound tells of its source: 1 if it is the whole, and 0 or less if it is too little.
func purity(own, all float32) float32 { return (own/all - leastPurity) / (1 - leastPurity) }

// follow extends a source's spell. It returns that if it has ended or has grown by enough to be judged again.
func (s *segmenter) follow(src *source, speaks bool, clock, step float64) (spell *people.Spell, ended bool) {
	p := &s.places[src.slot]
	if speaks && !p.open {
		first := p.Place != src.id || clock-p.End > pauseSeconds
		p.Spell, p.open, p.told = people.Spell{Place: src.id, Start: clock - step, First: first, Led: indicator(!first) * p.Heard}, true, clock
		p.stats.Reset()
		p.apart = level.Mean{}
	}
	if !p.open {
		return nil, false
	}
	if speaks {
		p.End = clock
	}
	p.open = clock-p.End <= pauseSeconds && p.End-p.Start < spellSeconds
	if p.open && p.End-p.told < reviewSeconds {
		return nil, false
	}
	return s.latest(src), !p.open
}

// latest returns a source's spell as it stands.
func (s *segmenter) latest(src *source) *people.Spell {
	p := &s.places[src.slot]
	vector := p.stats.Vector()
	p.Independence, p.Heard = p.apart.Value, float64(p.stats.Seconds)
	p.Voice, p.Near, p.Mic, p.told = vector.Evidence(), src.links, src.closeMic, p.End
	return &p.Spell
}

func (s *segmenter) forget(slot int) { s.places[slot] = segment{} }

func (s *segmenter) reset() {
	s.encoder.Reset()
	s.places = [slots]segment{}
}
