package fca

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/stream/engine"
)

// givenTurns are the user's word on who speaks when.
type givenTurns struct {
	turns []engine.Turn // In the order of their starts.
	names []string      // In the order in which they first speak.
}

func newGivenTurns(turns []engine.Turn, tracks int) (*givenTurns, error) {
	g := &givenTurns{turns: slices.SortedStableFunc(slices.Values(turns), func(a, b engine.Turn) int { return cmp.Compare(a.Start, b.Start) })}
	for _, turn := range g.turns {
		if possible := turn.Name != "" && turn.Start >= 0 && turn.End >= turn.Start; !possible {
			return nil, fmt.Errorf("the turn of %q from %g to %g s is impossible", turn.Name, turn.Start, turn.End)
		}
		if !slices.Contains(g.names, turn.Name) {
			g.names = append(g.names, turn.Name)
		}
		if len(g.names) > tracks {
			return nil, fmt.Errorf("the turns are those of more than %d people, which is the number of tracks", tracks)
		}
	}
	return g, nil
}

// script cuts the turns of a recording of some seconds into lines, and says where each came from by what was heard,
// which is in the order of its starts.
func (g *givenTurns) script(spec engine.Spec, heard []heardSpell, seconds float64) *script {
	s := &script{cast: emptyCast(), binding: true}
	for _, turn := range g.turns {
		for start, end := turn.Start, min(turn.End, seconds); start < end; start += spellSeconds {
			s.lines = append(s.lines, line{start: start, end: min(end, start+spellSeconds), person: slices.Index(g.names, turn.Name)})
		}
	}
	slices.SortStableFunc(s.lines, func(a, b line) int { return cmp.Compare(a.start, b.start) })
	for person, name := range g.names {
		s.cast[person].name = name
	}
	own := make([][]*heardSpell, len(g.names))
	for i, person := range speakersOf(heard, s.lines) {
		if person != people.Nobody {
			own[person] = append(own[person], &heard[i])
			s.cast[person].Add(&heard[i].Spell, 1)
		}
	}
	for i := range s.lines {
		l := &s.lines[i]
		if h := nearestInTime(own[l.person], (l.start+l.end)/2); h != nil {
			l.place, l.at = h.Place, h.at
		}
	}
	s.seatAll(spec, len(g.names))
	return s
}

// speakersOf returns the person of each spell, or people.Nobody. Of two who speak at once, it is the one who
// has more often had that place to themselves.
func speakersOf(heard []heardSpell, lines []line) []int {
	shared := make([][mostTalkers]float64, len(heard)) // Seconds with each person's lines.
	alone, first := make(map[people.Place][mostTalkers]float64), 0
	for i, h := range heard {
		for first < len(lines) && lines[first].start < h.Start-spellSeconds {
			first++
		}
		total := 1e-9
		for _, l := range lines[first:] {
			if l.start > h.End {
				break
			}
			both := max(0, min(l.end, h.End)-max(l.start, h.Start))
			shared[i][l.person] += both
			total += both
		}
		seconds := alone[h.Place]
		for person, both := range shared[i] {
			seconds[person] += both * math.Pow(both/total, 4)
		}
		alone[h.Place] = seconds
	}
	who := make([]int, len(heard))
	for i, h := range heard {
		best := 0.0
		who[i] = people.Nobody
		for person, both := range shared[i] {
			if score := both * both * alone[h.Place][person]; score > best && both > (h.End-h.Start)/3 {
				who[i], best = person, score
			}
		}
	}
	return who
}

// nearestInTime returns nil if there are no spells.
func nearestInTime(spells []*heardSpell, at float64) *heardSpell {
	if len(spells) == 0 {
		return nil
	}
	middle := func(h *heardSpell) float64 { return (h.Start + h.End) / 2 }
	i, _ := slices.BinarySearchFunc(spells, at, func(h *heardSpell, at float64) int { return cmp.Compare(middle(h), at) })
	if i == len(spells) || i > 0 && at-middle(spells[i-1]) < middle(spells[i])-at {
		i--
	}
	return spells[i]
}
