package people

import (
	"maps"
	"math"
	"slices"
)

const (
	// mostGroups is how many sets of spells are compared at once. It keeps the time in proportion to the recording.
	mostGroups = 192

	// sweeps is how often each spell may change hands.
	sweeps = 4
)

// A Clustering says who is who. People count from 0, in the order in which they first speak.
type Clustering struct {
	Who    []int // [spell]
	People []Profile
	MayBe  []int // [person]: someone earlier who was nearly taken for them, or Nobody.
}

// Cluster takes a recording's spells in the order of their starts, and finds no more people than most. If that
// number is exact, it keeps up to so many apart who have said enough.
func Cluster(spells []Spell, most int, exact bool) Clustering {
	c := newClustering(spells, most, exact)
	for i := range spells {
		c.who[i] = i
	}
	for end := 0; end < len(spells); {
		end = min(len(spells), end+mostGroups/2)
		c.agglomerate(end, mostGroups/2)
	}
	for range sweeps {
		c.reassign()
		c.splitByPlace()
		c.agglomerate(len(spells), mostGroups)
	}
	c.whole = true
	c.agglomerate(len(spells), most)
	c.reassign()
	return c.result()
}

func (c *clustering) result() Clustering {
	table := c.newTable(len(c.spells))
	found := Clustering{Who: c.who}
	for b := range table.groups {
		found.People, found.MayBe = append(found.People, table.groups[b].Profile), append(found.MayBe, Nobody)
		for a := range b {
			if table.odds[a][b] > -doubtOdds {
				found.MayBe[b] = a
			}
		}
	}
	return found
}

type clustering struct {
	spells []Spell
	ties   [][]tie // [spell]
	spoken float64
	least  int // People who must stay apart.

	who   []int // [spell]
	whole bool  // Each group is all that someone has said.
}

// A tie is what the times and places of two spells say.
type tie struct {
	spell    int
	conflict float64
	goesOn   bool // One follows the other at one place, with no pause.
}

func newClustering(spells []Spell, most int, exact bool) *clustering {
	c := &clustering{spells: spells, ties: make([][]tie, len(spells)), who: make([]int, len(spells))}
	if exact {
		c.least = most
	}
	latest := make(map[Place]int)
	bind := func(i, j int, t tie) {
		c.ties[i], c.ties[j] = append(c.ties[i], tie{j, t.conflict, t.goesOn}), append(c.ties[j], tie{i, t.conflict, t.goesOn})
	}
	for i := range spells {
		s := &spells[i]
		for place, j := range latest {
			if s.Start-spells[j].End > hopSeconds {
				delete(latest, place)
			}
		}
		for _, j := range slices.Sorted(maps.Values(latest)) {
			bind(i, j, tie{conflict: conflict(s, &spells[j]), goesOn: spells[j].Place == s.Place && !s.First})
		}
		latest[s.Place] = i
		c.spoken += s.seconds()
	}
	return c
}

// renumber counts the groups of the first spells from 0, and returns how many there are.
func (c *clustering) renumber(end int) int {
	numbers := make(map[int]int)
	for i, group := range c.who[:end] {
		if _, known := numbers[group]; !known {
			numbers[group] = len(numbers)
		}
		c.who[i] = numbers[group]
	}
	return len(numbers)
}

func (c *clustering) groups(end int) []group {
	groups := make([]group, c.renumber(end))
	for i, k := range c.who[:end] {
		groups[k].add(&c.spells[i], 1)
	}
	return groups
}

// newTable returns that of the groups of the first spells.
func (c *clustering) newTable(end int) *table {
	groups := c.groups(end)
	t := newTable(len(groups))
	t.spoken, t.whole = c.spoken, c.whole
	for k, g := range groups {
		t.put(k, g)
	}
	for i, k := range c.who[:end] {
		for _, tie := range c.ties[i] {
			if tie.spell < i {
				t.oppose(k, c.who[tie.spell], tie.conflict)
			}
		}
	}
	t.weighAll()
	return t
}

// agglomerate joins groups of the first spells, the likeliest pair first, for as long as that is likelier than
// not, or there are more than most.
func (c *clustering) agglomerate(end, most int) {
	table := c.newTable(end)
	spare := 0 // Groups that have said enough, beyond those who must stay apart.
	enough := func(k int) bool { return table.groups[k].Seconds >= soloSeconds }
	may := func(a, b int) bool {
		return (table.odds[a][b] > 0 || len(table.left) > most) && (spare > 0 || !enough(a) || !enough(b))
	}
	for joined := true; joined; joined = table.joinLikeliest(may) {
		spare = -c.least
		for _, k := range table.left {
			if enough(k) {
				spare++
			}
		}
	}
	for i, k := range c.who[:end] {
		c.who[i] = table.into[k]
	}
}

// splitByPlace takes back every joining of two places, which may have been made on little.
func (c *clustering) splitByPlace() {
	type stay struct {
		group int
		place Place
	}
	numbers, who := make(map[stay]int), make([]int, len(c.who))
	for i, group := range c.who {
		key := stay{group, c.spells[i].Place}
		if _, known := numbers[key]; !known {
			numbers[key] = len(numbers)
		}
		who[i] = numbers[key]
	}
	if len(numbers) <= 2*mostGroups {
		c.who = who
	}
}

// reassign gives each run of speech, and then each spell, to the group that it suits best beside its neighbours.
func (c *clustering) reassign() {
	groups := c.groups(len(c.spells))
	for i := range c.spells {
		if c.spells[i].First {
			c.decode(c.run(i), groups)
		}
	}
}

// run returns the spells that go on from one without a pause.
func (c *clustering) run(first int) []int {
	run := []int{first}
	for {
		last := run[len(run)-1]
		next := slices.IndexFunc(c.ties[last], func(t tie) bool { return t.goesOn && t.spell > last })
		if next < 0 {
			return run
		}
		run = append(run, c.ties[last][next].spell)
	}
}

// decode finds the likeliest people for a run, by the Viterbi algorithm. Each spell is judged without itself.
func (c *clustering) decode(run []int, groups []group) {
	scores, from := make([]float64, len(groups)), make([][]int, len(run))
	for step, i := range run {
		groups[c.who[i]].add(&c.spells[i], -1)
		best := slices.Index(scores, slices.Max(scores))
		change := scores[best] - goOnOdds
		from[step] = make([]int, len(groups))
		for k := range groups {
			from[step][k] = k
			if scores[k] < change {
				scores[k], from[step][k] = change, best
			}
			scores[k] += c.suitability(i, k, &groups[k])
		}
		groups[c.who[i]].add(&c.spells[i], 1)
	}
	k := slices.Index(scores, slices.Max(scores))
	for step, i := range slices.Backward(run) {
		groups[c.who[i]].add(&c.spells[i], -1)
		groups[k].add(&c.spells[i], 1)
		c.who[i], k = k, from[step][k]
	}
}

// suitability returns the log odds that a spell is that of group k, rather than of someone new.
func (c *clustering) suitability(spell, k int, g *group) float64 {
	if g.Seconds < 1e-6 {
		if k == c.who[spell] {
			return 0
		}
		return math.Inf(-1)
	}
	own, conflict := groupOf(&c.spells[spell]), 0.0
	for _, t := range c.ties[spell] {
		if c.who[t.spell] == k {
			conflict += t.conflict - shadowing(&c.spells[spell], &c.spells[t.spell])
		}
	}
	// Over whole groups, only conflict counts: neighbours have each other's syllables all the time.
	return logOdds(&own, g, own.likeness(&g.Profile), conflict, c.spoken) + 2*max(0, -conflict)
}
