package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/plane"
)

// A linearSurvey is what a first pass finds out for the linear filter.
type linearSurvey struct {
	seconds         float64 // Surveyed,
	crowded         float64 // with sources at once,
	moved, promised float64 // with someone known to move, and with an outlook that was promising.

	mostLeak  float64     // As in prospects.
	steerings []plane.Set // Of the talkers' places.
	pins      []int       // As in advice.
}

// tally comes after each update.
func (s *linearSurvey) tally(t *tracker) {
	s.seconds = t.clock
	s.crowded += t.updateSeconds() * indicator(t.talkingAtOnce())
	s.moved += t.updateSeconds() * indicator(t.prospects.moving)
	s.promised += t.updateSeconds() * indicator(t.prospects.outlook >= promising)
}

// conclude follows the last. Where sources are known to sound at once, the Wiener filter leaks too, and the linear one may leak
// more if they are plainly still. Where they may only be hidden in sound that never pauses, it must prove them.
func (s *linearSurvey) conclude(t *tracker, everyone *cast) {
	s.steerings = t.steerings()
	crowded := s.crowded > s.seconds/2
	switch alone, still, pauses := everyone[1].talker == 0, s.moved < s.seconds/2, &t.prospects.pauses; {
	case crowded && t.prospects.allStill(stillLikely):
		s.mostLeak = 2 * settledMisfit
	case crowded && still:
		s.mostLeak = crowdMisfit
	case alone && pauses.lacking(), still && pauses.filled():
		s.mostLeak = settledMisfit
	case !t.prospects.roomless:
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

// wantsLinear reports whether the linear filter is worth its cost. With no survey, it may be. So it may in a
// clip that is too short to tell, unless that has too many microphones to learn from so little.
func (s *linearSurvey) wantsLinear(mics int) bool {
	return s.mostLeak > 0 || s.promised > s.seconds/10 || s.seconds < exchangeSeconds && mics <= mostClipMics
}
