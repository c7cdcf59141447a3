package people

import (
	"math"
	"slices"
)

// A group is a set of spells that are taken for one person's.
type group struct {
	Profile
	places map[Place]float64 // Seconds at each.
	near   map[Place]float64 // The nearness of others.
}

func (c *clustering) groups(end int) []group {
	groups := make([]group, c.renumber(end))
	for i := range groups {
		groups[i].places, groups[i].near = make(map[Place]float64), make(map[Place]float64)
	}
	for i := range c.spells[:end] {
		s, g := &c.spells[i], &groups[c.who[i]]
		g.Add(s, 1)
		g.places[s.Place] += s.seconds()
		for _, link := range s.Near {
			g.near[link.Place] = max(g.near[link.Place], link.Nearness)
		}
	}
	return groups
}

// presence returns how far a group is known to have been at a place, from 0 to 1. A stray spell among many shows little.
func (g *group) presence(p Place) float64 {
	return min(1, max(0, g.places[p])/min(soloSeconds, g.Seconds/2+1e-9))
}

// nearness returns that of the nearest places of two groups.
func (g *group) nearness(other *group) (most float64) {
	for place := range other.places {
		most = max(most, other.presence(place)*max(g.presence(place), g.near[place]))
	}
	return most
}

// A table holds the log odds that each two groups are one person.
type table struct {
	groups         []group
	left           []int       // Those that have not joined another,
	into           []int       // and the one of those that each is part of.
	conflict, odds [][]float64 // [group][group]
	whole          bool        // As in clustering.
	spoken         float64
}

// newTable returns that of the groups of the first spells.
func (c *clustering) newTable(end int) *table {
	t := &table{groups: c.groups(end), spoken: c.spoken, whole: c.whole}
	n := len(t.groups)
	for k := range n {
		t.left, t.into = append(t.left, k), append(t.into, k)
		t.conflict, t.odds = append(t.conflict, make([]float64, n)), append(t.odds, make([]float64, n))
	}
	for i, k := range c.who[:end] {
		for _, tie := range c.ties[i] {
			if tie.spell < end {
				t.conflict[k][c.who[tie.spell]] += tie.conflict
			}
		}
	}
	for a := range n {
		for b := range a {
			t.weigh(a, b)
		}
	}
	return t
}

func (t *table) weigh(a, b int) {
	first, second := &t.groups[a], &t.groups[b]
	r := relation{max(first.nearness(second), second.nearness(first)), t.conflict[a][b]}
	t.odds[a][b] = logOdds(&first.Profile, &second.Profile, r, t.spoken)
	if t.whole {
		t.odds[a][b] += shadowOdds * math.Exp(-min(first.heard, second.heard)/shadowSeconds)
	}
	t.odds[b][a] = t.odds[a][b]
}

// likeliest returns the pair to join next, or Nobody. It leaves at least some groups that have said enough.
func (t *table) likeliest(least int) (first, second int) {
	enough := func(k int) bool { return t.groups[k].Seconds >= soloSeconds }
	spare := -least
	for _, k := range t.left {
		if enough(k) {
			spare++
		}
	}
	first, second = Nobody, Nobody
	for i, a := range t.left {
		for _, b := range t.left[i+1:] {
			if (second == Nobody || t.odds[a][b] > t.odds[first][second]) && (spare > 0 || !enough(a) || !enough(b)) {
				first, second = a, b
			}
		}
	}
	return first, second
}

// join makes group b part of a.
func (t *table) join(a, b int) {
	t.groups[a].merge(&t.groups[b].Profile, 1)
	for place, seconds := range t.groups[b].places {
		t.groups[a].places[place] += seconds
	}
	for place, nearness := range t.groups[b].near {
		t.groups[a].near[place] = max(t.groups[a].near[place], nearness)
	}
	for k, into := range t.into {
		if into == b {
			t.into[k] = a
		}
	}
	t.left = slices.DeleteFunc(t.left, func(k int) bool { return k == b })
	for _, k := range t.left {
		if k != a {
			t.conflict[a][k] += t.conflict[b][k]
			t.conflict[k][a] = t.conflict[a][k]
			t.weigh(a, k)
		}
	}
}
