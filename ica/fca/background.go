package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
)

// weighBackground follows each update. A source is background while it hardly pauses and never sways, as a television
// does. A person who talks for as long moves their head.
func (t *tracker) weighBackground() {
	for _, src := range t.placed() {
		if src.state == candidate {
			continue
		}
		src.constancy.Add(indicator(t.clock-src.lastSpoke < phraseSeconds), t.updateSeconds(), exchangeSeconds)
		if t.eStep.sounds(src) {
			src.leading.Add(indicator(t.eStep.leads(src)), t.updateSeconds(), exchangeSeconds)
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
		return src.constancy.Value > constantShare/2 && (!known || ratio > stillEnough)
	}
	constant := src.constancy.Weight >= exchangeSeconds && src.constancy.Value > constantShare
	still := known && ratio > backgroundRatio && t.mStep.signatures.of[src.slot].advantage.Value > backgroundAdvantage
	return constant && still && src.leading.Value > constantShare/2 // Or it is someone's place that has a television's echoes.
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// setsApart reports whether a source is treated as nobody, in favour of whoever else may be there. That costs
// its own track, so it takes a background, and a job that uses only the foreground.
func (s *scene) setsApart(src *source) bool { return src.background && s.spec.ForegroundOnly }

// background returns the first source that is set apart, or nil.
func (s *scene) background() *source {
	for _, src := range s.placed() {
		if s.setsApart(src) {
			return src
		}
	}
	return nil
}

func (s *scene) hasBackground() bool { return s.background() != nil }
