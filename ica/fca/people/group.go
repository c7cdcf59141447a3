package people

// mostStays is how many places a group remembers.
const mostStays = 24

// A group is a set of spells that are taken for one person's.
type group struct {
	Profile
	stays  [mostStays]stay
	places int // Stays in use.
	person int // Whose it is so far, or Nobody.
}

// A stay is what a group has had to do with one place.
type stay struct {
	Link            // From the nearest of its other places.
	seconds float64 // Spoken there.
}

func groupOf(s *Spell) group {
	g := group{person: Nobody}
	g.add(s, 1)
	return g
}

// add is like Profile.Add. A spell that is taken out leaves its links.
func (g *group) add(s *Spell, weight float32) {
	g.Add(s, weight)
	g.visit(stay{Link{Place: s.Place}, float64(weight) * s.seconds()})
	for _, link := range s.Near {
		if link.Place != 0 && weight > 0 {
			g.visit(stay{Link: link})
		}
	}
}

// join adds another group. The longer of the two says whose they are.
func (g *group) join(other *group) {
	if other.Seconds > g.Seconds {
		g.person = other.person
	}
	g.merge(&other.Profile)
	for _, s := range other.stays[:other.places] {
		g.visit(s)
	}
}

// visit adds to a stay. If there is no room for it, that of the least speech goes.
func (g *group) visit(s stay) {
	least := 0
	for i := range g.stays[:g.places] {
		own := &g.stays[i]
		if own.Place == s.Place {
			own.seconds, own.Nearness = own.seconds+s.seconds, max(own.Nearness, s.Nearness)
			return
		}
		if own.seconds < g.stays[least].seconds {
			least = i
		}
	}
	if g.places < mostStays {
		least = g.places
		g.places++
	}
	g.stays[least] = s
}

// presence returns how far a group is known to have been at one of its stays, from 0 to 1. A stray spell among many shows little.
func (g *group) presence(s stay) float64 {
	return min(1, max(0, s.seconds)/min(soloSeconds, g.Seconds/2+1e-9))
}

// nearness returns that of the nearest places of two groups.
func (g *group) nearness(other *group) (most float64) {
	for _, a := range g.stays[:g.places] {
		for _, b := range other.stays[:other.places] {
			if a.Place == b.Place {
				here, there := g.presence(a), other.presence(b)
				most = max(most, here*max(there, b.Nearness), there*a.Nearness)
			}
		}
	}
	return most
}
