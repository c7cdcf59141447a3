package fca

import (
	"cmp"
	"math"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
)

// mostVisited bounds the covariances that a first pass keeps, in numbers. The second finds later places itself.
const mostVisited = 8 << 20

// A visit is a talker's place as the first pass had it after a few seconds of speech, and the part of the recording
// in which someone can be there. At any other time it would only take a neighbour's sound, and learn that.
type visit struct {
	learned
	from, until float64 // Seconds.
}

// schedule keeps the visits that have lines. Each lasts from its person's line before its first to theirs after its last.
func (s *script) schedule(visits []*visit) {
	byPlace := make(map[people.Place]*visit)
	for _, v := range visits {
		byPlace[v.id] = v
	}
	ended := slices.Repeat([]float64{math.Inf(-1)}, people.MostPeople) // [person]: their latest line.
	seen := make(map[people.Place]bool)
	for _, l := range s.lines {
		if v := byPlace[l.place]; v != nil && !seen[l.place] {
			seen[l.place] = true
			v.person, v.seat, v.from = l.person, s.cast[l.person].seat, min(ended[l.person], l.start)-turnSeconds
			s.visits = append(s.visits, v)
		}
		ended[l.person] = l.end
	}
	next := slices.Repeat([]float64{math.Inf(1)}, people.MostPeople) // [person]: the start of their next line.
	for _, l := range slices.Backward(s.lines) {
		if seen[l.place] {
			seen[l.place], byPlace[l.place].until = false, max(next[l.person], l.end)+turnSeconds
		}
		if v := byPlace[l.place]; v != nil && l.start < 0 { // It is a stored room's, which must not lose it.
			v.until = math.Inf(1)
		}
		next[l.person] = l.start
	}
	slices.SortStableFunc(s.visits, func(a, b *visit) int { return cmp.Compare(a.from, b.from) })
}

// keepSchedule gives a tracker the places whose time has come, and takes those whose time is over.
func (s *script) keepSchedule(t *tracker, now float64) {
	for i, v := range slices.Backward(s.visits[:s.entered]) {
		if v.until >= now {
			continue
		}
		if src := t.find(v.id); src != nil {
			t.drop(src)
		}
		s.visits, s.entered = slices.Delete(s.visits, i, i+1), s.entered-1
	}
	for ; s.entered < len(s.visits) && s.visits[s.entered].from <= now; s.entered++ {
		t.enter(&s.visits[s.entered].learned)
	}
}

// enter adds a talker's place that is known already.
func (t *tracker) enter(known *learned) {
	if len(t.placed()) >= mostPlaces {
		t.dismiss()
	}
	if len(t.placed()) >= mostPlaces {
		t.retire()
	}
	src := t.occupy(talker)
	src.copy(known)
	t.list()
	t.resume(src)
	t.seat(src, src.person, people.Nobody)
	t.refresh(src)
}
