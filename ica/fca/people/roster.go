package people

import (
	"math"
	"slices"
)

// The sizes of a Roster.
const (
	MostPeople = 16
	MostPlaces = 16

	// keptGroups is how many a Roster keeps, besides a spell that is under way at each place.
	keptGroups = 32

	// mostUnheeded is how many spells may end between clusterings, while each sounds like the person whom it goes to.
	mostUnheeded = 4

	tableSize = keptGroups + mostUnheeded + MostPlaces
)

// Nobody stands for the index of no person.
const Nobody = -1

// A Roster follows who speaks at each place, as the speech arrives. It never allocates.
//
// It keeps all that was said in a few dozen groups, by joining only the likeliest pair whenever it needs room. Every few
// spells it clusters those afresh, so no earlier decision binds it. A spell that is under way goes to the likeliest of the result.
type Roster struct {
	// Numbers count people from 1, and are never used again. One is 0 if there is nobody at its index.
	Numbers [MostPeople]int

	kept, people *table          // The second is the clustering of the first.
	became       [MostPeople]int // Who has taken the last group that each has lost.
	visits       [MostPlaces]visit
	counted      int
	unheeded     int // Spells since the last clustering.
}

// A visit is what goes on at one place: its last two spells.
type visit struct {
	before, latest said
	open           bool // The latest may still grow.
}

type said struct {
	Spell
	group int // Among those that are kept, if the spell has a Place.
}

// A Decision comes with the news of a spell.
type Decision struct {
	// Likeliest is whom its speaker is most like among the others, or Nobody.
	Likeliest int

	// Dropped is someone who has turned out to be Into, and is gone, or Nobody.
	Dropped, Into int
}

// NewRoster returns one that knows nobody.
func NewRoster() *Roster {
	return &Roster{kept: newTable(tableSize), people: newTable(tableSize)}
}

// Clear forgets everyone, and goes on counting.
func (r *Roster) Clear() {
	*r = Roster{kept: r.kept, people: r.people, counted: r.counted}
	r.kept.left, r.people.left, r.kept.spoken = r.kept.left[:0], r.people.left[:0], 0
}

// Know returns the index of a new person, who is known from elsewhere, and is none of those before. It comes before any Hear.
func (r *Roster) Know(known Profile) int {
	person := r.admit()
	r.kept.put(person, group{Profile: known, person: person})
	for other := range person {
		r.kept.oppose(person, other, mostConflict)
	}
	r.kept.spoken = max(r.kept.spoken+known.Seconds, arrivalSeconds) // They may sit elsewhere by now.
	return person
}

// Seat says that someone from Know has been at a place, whose index the caller chooses.
func (r *Roster) Seat(index int, place Place, person int) {
	r.kept.groups[person].visit(stay{Link{Place: place}, soloSeconds})
	r.visits[index] = visit{latest: said{Spell{Place: place, Start: math.Inf(-1), End: math.Inf(-1)}, person}}
}

// Speaker returns who last spoke at the place of an index.
func (r *Roster) Speaker(index int) int { return r.speaker(&r.visits[index].latest) }

func (r *Roster) speaker(s *said) int {
	if s.Place == 0 {
		return Nobody
	}
	return r.kept.groups[s.group].person
}

// Hear takes the latest spell of a place, whose index the caller chooses. It may be given again as it grows, until it has ended.
func (r *Roster) Hear(index int, s *Spell, ended bool) Decision {
	v := &r.visits[index]
	if v.latest.Place != s.Place {
		*v = visit{}
	}
	speaker := r.speaker(&v.latest)
	if v.open {
		r.kept.spoken -= v.latest.seconds()
	} else {
		v.before, v.latest.group = v.latest, r.vacancy()
	}
	v.latest.Spell, v.open = *s, !ended
	r.kept.spoken += s.seconds()
	r.kept.put(v.latest.group, groupOf(s))
	for i := range r.visits {
		for _, other := range [...]*said{&r.visits[i].before, &r.visits[i].latest} {
			if i != index && other.Place != 0 {
				r.kept.oppose(v.latest.group, other.group, conflict(s, &other.Spell))
			}
		}
	}
	second, sure := r.decide(v, speaker)
	if ended {
		r.unheeded++
		if !sure || r.unheeded == mostUnheeded {
			r.cluster()
		}
	}
	if other, _ := r.likeliest(r.speaker(&v.latest)); other != Nobody { // All that they have said tells more than this spell.
		second = other
	}
	d := Decision{Likeliest: second, Dropped: Nobody}
	for person, number := range r.Numbers {
		if number != 0 && !r.holds(person) && r.holds(r.became[person]) {
			d.Dropped, d.Into, r.Numbers[person] = person, r.became[person], 0
			break
		}
	}
	return d
}

// vacancy returns the index of no group.
func (r *Roster) vacancy() (k int) {
	for slices.Contains(r.kept.left, k) {
		k++
	}
	return k
}

// decide gives a place's latest spell, which is nobody's, to its likeliest person, who may be new. It takes who
// spoke there a moment ago, and returns the runner-up. It is sure if the voice adds to all that a place can say.
func (r *Roster) decide(v *visit, speaker int) (second int, sure bool) {
	own := &r.kept.groups[v.latest.group]
	first, second, best, next := Nobody, Nobody, math.Inf(-1), math.Inf(-1)
	for person := range r.Numbers {
		if !r.holds(person) {
			continue
		}
		all, against := r.gather(person, v.latest.group)
		for i := range r.visits { // However little they said there, they are where they last spoke.
			if other := &r.visits[i]; other != v && r.speaker(&other.latest) == person {
				all.visit(stay{Link{Place: other.latest.Place}, soloSeconds})
			}
		}
		odds := logOdds(own, &all, own.likeness(&all.Profile), against, r.kept.spoken)
		plain := odds
		if person == speaker {
			odds += loyalty
		}
		if person == r.speaker(&v.before) && !v.latest.First {
			odds += goOnOdds
		}
		if odds > best {
			first, second, best, next, sure = person, first, odds, best, plain > stayOdds+loyalty
		} else if odds > next {
			second, next = person, odds
		}
	}
	newcomer := speaker != Nobody && !r.holds(speaker)
	switch {
	case newcomer && best < loyalty:
		first, second = speaker, first
	case best < 0 && slices.Contains(r.Numbers[:], 0):
		first, second = r.admit(), first
	}
	own.person = speaker
	r.give(own, first)
	return second, sure
}

// cluster makes room, and decides afresh whose each group is. A pair stays as it was, joined or apart, unless the odds are clear.
func (r *Roster) cluster() {
	kept, people := r.kept, r.people
	r.unheeded = 0
	kept.weighAll()
	for len(kept.left) > keptGroups && kept.joinLikeliest(func(a, b int) bool { return !r.isOpen(a) && !r.isOpen(b) }) {
		for i := range r.visits {
			v := &r.visits[i]
			v.before.group, v.latest.group = kept.into[v.before.group], kept.into[v.latest.group]
		}
	}
	people.copy(kept)
	may := func(a, b int) bool {
		if people.groups[a].person == people.groups[b].person {
			return people.odds[a][b]+people.shadow(a, b) > -loyalty
		}
		known := min(1, min(people.groups[a].heard, people.groups[b].heard)/soloSeconds)        // Their tracks cannot be parted again.
		return people.odds[a][b] > doubtOdds+loyalty*known || len(people.left) > MostPeople*3/4 // The rest is room for newcomers.
	}
	for people.joinLikeliest(may) {
	}
	r.name()
}

func (r *Roster) isOpen(group int) bool {
	return slices.ContainsFunc(r.visits[:], func(v visit) bool { return v.open && v.latest.group == group })
}

// name gives each cluster the person who has had most of it, the longest first, or else a new one.
func (r *Roster) name() {
	var shared [tableSize][MostPeople]float64
	for _, k := range r.kept.left {
		g := &r.kept.groups[k]
		shared[r.people.into[k]][g.person] += g.Seconds + 1e-9
	}
	var taken [MostPeople]bool
	for unnamed := r.people.left; len(unnamed) > 0; unnamed = unnamed[1:] {
		at, person, most := 0, Nobody, 0.0
		for i, k := range unnamed {
			for p, seconds := range shared[k] {
				if seconds > most && !taken[p] {
					at, person, most = i, p, seconds
				}
			}
		}
		if person == Nobody {
			person = r.admit()
		}
		unnamed[0], unnamed[at] = unnamed[at], unnamed[0]
		if person != Nobody {
			r.people.groups[unnamed[0]].person, taken[person] = person, true
		}
	}
	for _, k := range r.kept.left {
		r.give(&r.kept.groups[k], r.people.groups[r.people.into[k]].person)
	}
}

func (r *Roster) give(g *group, person int) {
	if g.person != Nobody && g.person != person {
		r.became[g.person] = person
	}
	g.person = person
}

// admit returns the index of a new person, or Nobody if there is no room.
func (r *Roster) admit() int {
	person := slices.Index(r.Numbers[:], 0)
	if person != Nobody {
		r.counted++
		r.Numbers[person] = r.counted
	}
	return person
}

// holds reports whether any group is a person's.
func (r *Roster) holds(person int) bool {
	return slices.ContainsFunc(r.kept.left, func(k int) bool { return r.kept.groups[k].person == person })
}

// gather returns all that someone has said, and its conflict with a group.
func (r *Roster) gather(person, with int) (all group, conflict float64) {
	for _, k := range r.kept.left {
		if g := &r.kept.groups[k]; g.person == person {
			all.join(g)
			conflict += r.kept.conflict[k][with]
		}
	}
	return all, conflict
}

// Heard returns all that someone has said so far, and someone else who may be them, or Nobody.
func (r *Roster) Heard(person int) (said Profile, mayBe int) {
	all, _ := r.gather(person, 0)
	if other, odds := r.likeliest(person); odds > -doubtOdds {
		return all.Profile, other
	}
	return all.Profile, Nobody
}

// likeliest returns whom someone was most like at the last clustering, or Nobody, and the log odds that they are one.
func (r *Roster) likeliest(person int) (other int, odds float64) {
	other, odds = Nobody, math.Inf(-1)
	for _, a := range r.people.left {
		for _, b := range r.people.left {
			if r.people.groups[a].person == person && a != b && r.people.odds[a][b] > odds && r.holds(r.people.groups[b].person) {
				other, odds = r.people.groups[b].person, r.people.odds[a][b]
			}
		}
	}
	return other, odds
}
