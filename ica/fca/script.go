package fca

import (
	"math"

	"github.com/demix-audio/demix/ica/fca/people"
)

// A script says who speaks when and where in a finished recording. The first pass writes it for the second.
type script struct {
	lines   []line // In the order of their starts.
	cast    cast
	binding bool // While any line lasts, nobody else speaks.

	visits  []*visit // Those that are not over, in the order of their starts.
	entered int      // How many of them have begun.

	next int // The first line that may still matter.
}

// A line is a spell of one person's speech.
type line struct {
	start, end float64
	place      people.Place // That of the first pass.
	at         position
	person     int
}

// follow gives each place the person of the line that is nearest to it in time and space.
func (s *script) follow(t *tracker) {
	now := t.clock - t.late
	for s.next < len(s.lines)-1 && s.lines[s.next].start < now-spellSeconds-2*wordSeconds {
		s.next++
	}
	for _, src := range t.placed() {
		if src.state == talker && !t.setsApart(src) {
			person, due := s.personAt(t, src, now)
			src.scripted = due
			t.seat(src, person, people.Nobody)
		}
	}
}

// personAt also reports whether a line is near. It leaves a place with its person if none is:
// the first pass may have missed their word.
func (s *script) personAt(t *tracker, src *source, now float64) (person int, due bool) {
	person, least := src.person, math.Inf(1)
	for i := s.next; i < len(s.lines) && (s.lines[i].start < now+wordSeconds || person == people.Nobody); i++ {
		l := &s.lines[i]
		early := max(0, l.start-now, now-l.end) / wordSeconds
		miss := samePlace * early
		if l.place != src.id {
			if src.person != people.Nobody && !s.binding && t.areRivals(src, l.place) { // The distance says nothing.
				continue
			}
			miss += otherPlace + (1-otherPlace/samePlace)*float64(src.place.distance(&l.at, t.ruler))
		}
		if s.binding {
			miss += 4 * early
		}
		if miss < least && (miss < samePlace || src.person == people.Nobody || s.binding && early == 0) {
			person, least = l.person, miss
		}
	}
	return max(0, person), least < samePlace
}
