package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// A linearSurvey is what a first pass finds out for the linear filter.
type linearSurvey struct {
	seconds         float64 // Surveyed,
	crowded         float64 // with sources at once,
	moved, promised float64 // with someone known to move, and with an outlook that was promising.

	throughout bool        // As in prospects.
	sources    int         // There are at least so many. The linear learner counts by envelopes, in which music can pass for an echo.
	steerings  []plane.Set // Of the talkers' places.
	pins       []int       // As in advice.
}

// tally comes after each update.
func (s *linearSurvey) tally(t *tracker) {
	s.seconds = t.clock
	s.crowded += t.updateSeconds() * indicator(t.talkingAtOnce())
	s.moved += t.updateSeconds() * indicator(t.prospects.moving)
	s.promised += t.updateSeconds() * indicator(t.prospects.outlook >= promising)
}

// conclude follows the last.
func (s *linearSurvey) conclude(t *tracker, everyone *cast) {
	s.steerings = t.steerings()
	p := &t.prospects
	mayHide := everyone[1].talker == 0 && (p.pauses.lacking() || p.allStill(stillRatio)) // Unlike one person.
	s.throughout = mayHide || s.moved < s.seconds/2 && (s.mostlyCrowded() || p.pauses.filled())
	if s.mostlyCrowded() && p.allStill(stillRatio) { // Someone who moves can be at two places at once.
		s.sources = 2
	}
	if !s.throughout && !p.roomless {
		s.pin(everyone)
	}
}

// pin asks the linear filter for the microphones that people have. It too numbers them as they first speak.
func (s *linearSurvey) pin(everyone *cast) {
	s.pins = slices.Repeat([]int{-1}, mostTalkers)
	for _, m := range everyone {
		if m.track != noTrack {
			s.pins[m.track] = m.mic
		}
	}
}

func (s *linearSurvey) mostlyCrowded() bool { return s.crowded > s.seconds/2 }

// brief tells the linear learner what has been found. binHz is that of the steerings.
func (s *linearSurvey) brief(learner *iva.Learner, binHz float64) {
	learner.Pin(s.pins)
	learner.Guide(s.steerings, binHz)
	learner.Expect(s.sources)
	if s.throughout {
		learner.Review()
	}
}

// wantsLinear reports whether the linear filter is worth its cost. With no survey, it may be. So it may in a
// clip that is too short to tell, unless that has too many microphones to learn from so little.
func (s *linearSurvey) wantsLinear(mics int) bool {
	return s.throughout || s.promised > s.seconds/10 || s.seconds < exchangeSeconds && mics <= mostClipMics
}
