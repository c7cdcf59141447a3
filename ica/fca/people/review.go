package people

import "github.com/demix-audio/demix/internal/model/voice"

// recent is a ring of the last few minutes of spells that have become part of someone's voice.
type recent struct {
	spells      [256]Spell
	who         [256]int
	added, next int
}

func (r *recent) add(s *Spell, person int) {
	i := r.added % len(r.spells)
	r.spells[i], r.who[i] = *s, person
	r.added++
}

// give passes someone's spells at a place, or at all if that is 0, to another.
func (r *recent) give(from, to int, at Place) {
	for i, person := range r.who {
		if person == from && (at == 0 || at == r.spells[i].Place) {
			r.who[i] = to
		}
	}
}

// review judges one recent spell again, by voice alone. It was given out when less was known, and a voice that
// keeps another's spells draws more of them.
func (r *Roster) review() {
	if r.recent.added == 0 {
		return
	}
	r.recent.next = (r.recent.next + 1) % min(r.recent.added, len(r.recent.spells))
	s, holder := &r.recent.spells[r.recent.next], r.recent.who[r.recent.next]
	if holder == Nobody || s.Mic != NoMic || r.People[holder].Seconds < 2*soloSeconds {
		return
	}
	r.People[holder].Add(s, -1)
	likeliest, best := holder, voice.Compare(&s.Voice, &r.People[holder].Voice)+reviewOdds
	for k := range r.People {
		if k == holder || r.People[k].Number == 0 {
			continue
		}
		if odds := voice.Compare(&s.Voice, &r.People[k].Voice); odds > best {
			likeliest, best = k, odds
		}
	}
	r.People[likeliest].Add(s, 1)
	r.recent.who[r.recent.next] = likeliest
	for i := range r.visits {
		if v := &r.visits[i]; likeliest != holder && v.place == s.Place && v.occupant == holder && s.Start >= v.since {
			v.said.Add(s, -1)
		}
	}
}
