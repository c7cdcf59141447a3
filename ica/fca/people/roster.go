package people

import (
	"math"

	"github.com/demix-audio/demix/internal/model/voice"
)

// The sizes of a Roster.
const (
	MostPeople = 16
	MostPlaces = 16
)

// Nobody stands for the index of no person.
const Nobody = -1

// A Person is someone on a Roster.
type Person struct {
	Number int // From 1, and never used again. It is 0 if there is nobody at this index.
	Profile
	lastHeard float64
	apart     [MostPeople]float64 // The conflict with each of the others.
}

// A Roster follows who speaks at each place, as the speech arrives. The zero value knows nobody. It never allocates.
//
// What a place has lately said is judged afresh each time. It becomes part of someone's voice only when it is
// some seconds old or the turn is over, so a wrong guess does not confirm itself.
type Roster struct {
	People [MostPeople]Person

	visits  [MostPlaces]visit
	recent  recent
	numbers int
	spoken  float64
}

// A visit is what goes on at one place.
type visit struct {
	place    Place
	speaker  int // Who is taken to speak there.
	occupant int // Who last did for certain, or Nobody.

	spells [4]Spell // Of this turn, which are not yet anybody's. The last may still grow.
	count  int
	latest Spell

	apart [MostPeople]float64 // The conflict of this turn with each person.

	// Since the occupant came:
	since   float64
	said    Profile
	against [MostPlaces]float64 // The conflict with each other place.
}

// A Decision says who speaks at a place.
type Decision struct {
	Person int // An index into People.

	// Likeliest is whom they are most like among the others, or Nobody.
	Likeliest int

	// Dropped is the index of someone who has turned out to be Person, and is gone, or Nobody.
	Dropped int
}

// Seat puts a new place at an index, which the caller chooses, and says who is known to be there, or Nobody.
func (r *Roster) Seat(index int, place Place, occupant int) {
	r.Leave(index)
	r.visits[index] = visit{place: place, speaker: occupant, occupant: occupant}
}

// Leave ends the place at an index.
func (r *Roster) Leave(index int) {
	v := &r.visits[index]
	r.commit(v, v.count)
	r.vacate(v)
	*v = visit{}
}

// Hear takes the latest spell of the place at an index. A spell may be given again as it grows.
func (r *Roster) Hear(index int, s *Spell) Decision {
	v := &r.visits[index]
	for i := range r.visits {
		if other := &r.visits[i]; other.count > 0 && s.Start-other.latest.End > hopSeconds {
			r.commit(other, other.count)
		}
	}
	r.extend(index, s)
	r.review()
	r.split(v)
	var turn Profile
	for i := range v.spells[:v.count] {
		turn.Add(&v.spells[i], 1)
	}
	d := r.decide(v, &turn)
	if d.Person == Nobody {
		d.Person = r.admit()
	}
	former := v.speaker
	v.speaker, r.People[d.Person].lastHeard = d.Person, s.End
	if former != Nobody && former != d.Person && r.People[former].Seconds == 0 && !r.speaks(former) {
		d.Dropped = former
	} else if twin := r.twin(d.Person, mergeOdds); twin != Nobody {
		d.Dropped = twin
		if r.People[twin].Number < r.People[d.Person].Number {
			d.Person, d.Dropped = twin, d.Person
		}
	}
	if d.Dropped != Nobody {
		r.merge(d.Dropped, d.Person)
	}
	return d
}

// extend adds a spell to a turn, and counts its conflicts.
func (r *Roster) extend(index int, s *Spell) {
	v, fresh := &r.visits[index], *s
	if v.count > 0 && v.latest.Start == s.Start {
		v.count--
		fresh.Start, fresh.First = v.latest.End, false
	} else if s.First {
		r.commit(v, v.count)
	}
	for v.count > 0 && (v.count == len(v.spells) || s.End-v.spells[0].End > turnSeconds) {
		r.commit(v, 1)
	}
	v.spells[v.count], v.latest = *s, *s
	v.count++
	r.spoken += fresh.seconds()
	for i := range r.visits {
		if other := &r.visits[i]; other != v && other.count > 0 {
			against := conflict(&fresh, &other.latest)
			v.apart[other.speaker] += against
			v.against[i] += against
			other.against[index] += against
			if v.speaker != Nobody {
				other.apart[v.speaker] += against
			}
		}
	}
}

// commit makes a turn's oldest spells part of its speaker.
func (r *Roster) commit(v *visit, spells int) {
	if spells == 0 {
		return
	}
	p, share := &r.People[v.speaker], float64(spells)/float64(v.count)
	if v.occupant != v.speaker {
		r.vacate(v)
		v.since = v.spells[0].Start
	}
	for i := range v.spells[:spells] {
		p.Add(&v.spells[i], 1)
		v.said.Add(&v.spells[i], 1)
		r.recent.add(&v.spells[i], v.speaker)
	}
	for k, against := range v.apart {
		p.apart[k] += share * against
		r.People[k].apart[v.speaker] = p.apart[k]
		v.apart[k] -= share * against
	}
	v.count, v.occupant = copy(v.spells[:], v.spells[spells:v.count]), v.speaker
}

// decide returns the likeliest person for a turn, who is Nobody if they are new.
func (r *Roster) decide(v *visit, turn *Profile) Decision {
	d := Decision{Person: Nobody, Likeliest: Nobody, Dropped: Nobody}
	best, next := 0.0, math.Inf(-1)
	if v.speaker != Nobody && r.People[v.speaker].Seconds == 0 {
		d.Person, best = v.speaker, loyalty
	}
	for k := range r.People {
		p := &r.People[k]
		if p.Number == 0 || p.Seconds == 0 && k == v.speaker {
			continue
		}
		known := r.withTurns(k, v)
		odds := logOdds(turn, &known, relation{r.nearness(&v.latest, k, v), v.apart[k]}, r.spoken)
		if k == v.speaker {
			odds += loyalty
		}
		if odds > best {
			if d.Person != Nobody && r.People[d.Person].Seconds > 0 {
				d.Likeliest, next = d.Person, best
			}
			d.Person, best = k, odds
		} else if odds > next {
			d.Likeliest, next = k, odds
		}
	}
	return d
}

// withTurns returns all that someone has said, with their turns at all places but one.
func (r *Roster) withTurns(person int, but *visit) Profile {
	known := r.People[person].Profile
	for i := range r.visits {
		if v := &r.visits[i]; v != but && v.speaker == person {
			for j := range v.spells[:v.count] {
				known.Add(&v.spells[j], 1)
			}
		}
	}
	return known
}

// nearness returns that of a spell to the nearest of someone's places. At its own, only what is certain counts.
func (r *Roster) nearness(s *Spell, person int, own *visit) (most float64) {
	for i := range r.visits {
		if v := &r.visits[i]; v.place != 0 && (v.occupant == person || v != own && v.speaker == person) {
			most = max(most, s.nearness(v.place))
		}
	}
	return most
}

// vacate forgets what is known of a place's occupant there.
func (r *Roster) vacate(v *visit) {
	if v.occupant == Nobody {
		return
	}
	v.said, v.against = Profile{}, [MostPlaces]float64{}
	for i := range r.visits {
		if &r.visits[i] == v {
			for j := range r.visits {
				r.visits[j].against[i] = 0
			}
		}
	}
}

// split makes a new person of a place's occupant, if all that was said there shows them to be someone else than
// at an older place.
func (r *Roster) split(v *visit) {
	if v.occupant == Nobody || v.occupant != v.speaker || v.said.Seconds < soloSeconds {
		return
	}
	known, between, older := &r.People[v.occupant], relation{}, false
	for i := range r.visits {
		if other := &r.visits[i]; other != v && other.place != 0 && other.occupant == v.occupant {
			between.add(relation{v.latest.nearness(other.place), v.against[i]})
			older = older || other.place < v.place
		}
	}
	rest := known.Profile
	rest.merge(&v.said, -1)
	if !older || logOdds(&v.said, &rest, between, r.spoken) > -mergeOdds {
		return
	}
	former := v.occupant
	known.Profile, v.speaker = rest, r.admit()
	v.occupant = v.speaker
	r.People[v.speaker].Profile = v.said
	r.recent.give(former, v.speaker, v.place)
	r.People[v.speaker].apart[former], known.apart[v.speaker] = between.conflict, between.conflict
}

// twin returns someone else who is a person with more than some log odds, or Nobody.
func (r *Roster) twin(person int, odds float64) int {
	p := &r.People[person]
	for k := range r.People {
		other := &r.People[k]
		if k == person || other.Seconds == 0 || p.Seconds == 0 {
			continue
		}
		between := relation{conflict: p.apart[k]}
		for i := range r.visits {
			if v := &r.visits[i]; v.place != 0 && v.occupant == person {
				between.add(relation{r.nearness(&v.latest, k, nil), v.apart[k]})
			}
		}
		if logOdds(&p.Profile, &other.Profile, between, r.spoken) > odds {
			return k
		}
	}
	return Nobody
}

func (r *Roster) merge(from, into int) {
	p := &r.People[into]
	p.merge(&r.People[from].Profile, 1)
	p.lastHeard = max(p.lastHeard, r.People[from].lastHeard)
	for k := range r.People {
		p.apart[k] += r.People[from].apart[k]
		r.People[k].apart[into] = p.apart[k]
	}
	for i := range r.visits {
		v := &r.visits[i]
		v.apart[into] += v.apart[from]
		if v.speaker == from {
			v.speaker = into
		}
		if v.occupant == from {
			v.occupant = into
		}
	}
	r.recent.give(from, into, 0)
	r.forget(from)
}

// speaks reports whether someone is the speaker of any place.
func (r *Roster) speaks(person int) bool {
	for i := range r.visits {
		if v := &r.visits[i]; v.place != 0 && v.speaker == person {
			return true
		}
	}
	return false
}

// admit returns the index of a new person. If there is no room, the one without a place who was heard longest ago goes.
func (r *Roster) admit() int {
	index := Nobody
	for k := range r.People {
		if r.People[k].Number == 0 {
			index = k
			break
		}
		if !r.speaks(k) && (index == Nobody || r.People[k].lastHeard < r.People[index].lastHeard) {
			index = k
		}
	}
	r.forget(index)
	r.numbers++
	r.People[index].Number = r.numbers
	return index
}

func (r *Roster) forget(person int) {
	r.People[person] = Person{}
	r.recent.give(person, Nobody, 0)
	for k := range r.People {
		r.People[k].apart[person] = 0
	}
	for i := range r.visits {
		v := &r.visits[i]
		v.apart[person] = 0
		if v.occupant == person {
			v.occupant = Nobody
		}
	}
}

// Clear forgets everyone, and goes on counting.
func (r *Roster) Clear() { *r = Roster{numbers: r.numbers} }

// Know returns the index of a new person, who is known from elsewhere, and is none of those before.
func (r *Roster) Know(known Profile) int {
	person := r.admit()
	r.People[person].Profile = known
	for k := range r.People {
		if k != person && r.People[k].Number != 0 {
			r.People[k].apart[person], r.People[person].apart[k] = mostConflict, mostConflict
		}
	}
	r.spoken = max(r.spoken+known.Seconds, arrivalSeconds) // They may sit elsewhere by now.
	return person
}

// Heard returns all that someone has said so far, and someone else who may be them, or Nobody.
func (r *Roster) Heard(person int) (all Profile, mayBe int) {
	return r.withTurns(person, nil), r.twin(person, -doubtOdds)
}

// Voice returns that of Heard.
func (r *Roster) Voice(person int) voice.Evidence { return r.withTurns(person, nil).Voice }
