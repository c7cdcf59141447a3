package people

import (
	"math"
	"slices"
)

// A table holds the log odds that each two groups are one person. It allocates only when it is made.
type table struct {
	groups         []group
	left           []int       // Those in use that have not joined another,
	into           []int       // and the one of those that each is part of.
	conflict, odds [][]float64 // [group][group]
	alike          [][]float64 // The same of their voices, which cost most to compare. NaN until that has been done.

	spoken float64 // Seconds, by everyone.
	whole  bool    // Each group is all that someone has said.
}

func newTable(size int) *table {
	t := &table{groups: make([]group, size), left: make([]int, 0, size), into: make([]int, size)}
	for range size {
		t.conflict, t.odds = append(t.conflict, make([]float64, size)), append(t.odds, make([]float64, size))
		t.alike = append(t.alike, make([]float64, size))
	}
	return t
}

// put starts a group afresh, with no conflicts.
func (t *table) put(k int, g group) {
	if !slices.Contains(t.left, k) {
		t.left = append(t.left, k)
	}
	t.groups[k], t.into[k] = g, k
	for other := range t.groups {
		t.conflict[k][other], t.conflict[other][k] = 0, 0
		t.alike[k][other], t.alike[other][k] = math.NaN(), math.NaN()
	}
}

func (t *table) oppose(a, b int, conflict float64) {
	t.conflict[a][b] += conflict
	t.conflict[b][a] = t.conflict[a][b]
}

// copy takes a table of the same size.
func (t *table) copy(from *table) {
	t.left, t.spoken = append(t.left[:0], from.left...), from.spoken
	for _, k := range t.left {
		t.groups[k], t.into[k] = from.groups[k], k
		copy(t.conflict[k], from.conflict[k])
		copy(t.odds[k], from.odds[k])
		copy(t.alike[k], from.alike[k])
	}
}

func (t *table) weighAll() {
	for i, a := range t.left {
		for _, b := range t.left[:i] {
			t.weigh(a, b)
		}
	}
}

func (t *table) weigh(a, b int) {
	if math.IsNaN(t.alike[a][b]) {
		t.alike[a][b] = t.groups[a].likeness(&t.groups[b].Profile)
		t.alike[b][a] = t.alike[a][b]
	}
	t.odds[a][b] = logOdds(&t.groups[a], &t.groups[b], t.alike[a][b], t.conflict[a][b], t.spoken)
	if t.whole {
		t.odds[a][b] += t.shadow(a, b)
	}
	t.odds[b][a] = t.odds[a][b]
}

// shadow returns the log odds that one of two groups is nobody's own, for having hardly ever been the main voice.
func (t *table) shadow(a, b int) float64 {
	return shadowOdds * math.Exp(-min(t.groups[a].heard, t.groups[b].heard)/shadowSeconds)
}

// joinLikeliest joins the likeliest of the pairs that may be, and reports whether there was one.
func (t *table) joinLikeliest(may func(a, b int) bool) bool {
	first, second, best := Nobody, Nobody, math.Inf(-1)
	for i, a := range t.left {
		for _, b := range t.left[i+1:] {
			if t.odds[a][b] > best && may(a, b) {
				first, second, best = a, b, t.odds[a][b]
			}
		}
	}
	if first != Nobody {
		t.join(first, second)
	}
	return first != Nobody
}

// join makes group b part of a.
func (t *table) join(a, b int) {
	t.groups[a].join(&t.groups[b])
	for k, into := range t.into {
		if into == b {
			t.into[k] = a
		}
	}
	t.left = slices.DeleteFunc(t.left, func(k int) bool { return k == b })
	for _, k := range t.left {
		if k != a {
			t.oppose(a, k, t.conflict[b][k])
			t.alike[a][k] = math.NaN()
			t.weigh(a, k)
		}
	}
}
