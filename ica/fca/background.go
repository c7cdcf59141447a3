package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/model/voice"
)

// weighBackground follows each update. A source is background while it hardly pauses and never sways, as a television
// does. A person who talks for as long moves their head.
func (t *tracker) weighBackground() {
	for _, src := range t.placed() {
		if src.state == candidate {
			continue
		}
		src.constancy.Add(indicator(t.clock-src.lastSpoke < wordPause), t.updateSeconds(), backgroundSeconds)
		if t.eStep.sounds(src) {
			src.leading.Add(indicator(t.eStep.loudness[src.slot] == slices.Max(t.eStep.loudness[firstTalker:])), t.updateSeconds(), backgroundSeconds)
		}
		if background := t.isBackground(src); background != src.background {
			src.background = background
			t.note("background", src, src.leading.Value)
		}
	}
}

func (t *tracker) isBackground(src *source) bool {
	ratio, known := t.mStep.stillness.ripples[src.slot].lastingRatio()
	switch {
	case src.closeMic != people.NoMic:
		return false
	case src.background:
		return src.constancy.Value > backgroundShare/2 && (!known || ratio > stillEnough)
	}
	constant := src.constancy.Weight >= backgroundSeconds && src.constancy.Value > backgroundShare
	still := known && ratio > backgroundRatio && t.mStep.signatures.of[src.slot].advantage.Value > backgroundAdvantage
	return constant && still && src.leading.Value > backgroundShare/2 // Or it is someone's place that has a television's echoes.
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// background returns the first source that is, or nil.
func (s *scene) background() *source {
	for _, src := range s.placed() {
		if src.background {
			return src
		}
	}
	return nil
}

func (s *scene) hasBackground() bool { return s.background() != nil }

// A followed person is the one whom the user wants alone.
type followed struct {
	name string
	clip voice.Evidence // Empty if the name is from given turns.
}

// weighOthers marks the people who are not the followed one.
func (t *tracker) weighOthers() {
	if t.store == nil || t.store.followed == nil {
		return
	}
	var voices [people.MostPeople]voice.Evidence
	for person, own := range t.seats {
		if t.script != nil {
			voices[person] = t.script.cast[person].Voice
		} else if own.talker != 0 {
			voices[person] = t.roster.Voice(person)
		}
	}
	for person, other := range people.Others(&voices, &t.store.followed.clip) {
		if t.script != nil && t.script.binding {
			other = t.script.cast[person].name != t.store.followed.name
		}
		t.seats[person].other = other
	}
}

// isOther reports whether a placed source is known not to be the followed person.
func (s *scene) isOther(src *source) bool {
	if src.state == talker && src.person != people.Nobody {
		return s.seats[src.person].other
	}
	return src.claim == lastFree && src.voiced < 0
}
