package fca

// A place is a position at which there have been sightings.
type place struct {
	position
	Weight float32 // Of those that the position is the mean of.
}

// add moves the place towards a sighting.
func (p *place) add(s *sighting, memory float32, mics int) {
	p.Weight = min(p.Weight+s.weight, memory+s.weight)
	share, offset := s.weight/p.Weight, p.offset(&s.position, mics)
	if s.weight > leastPlace {
		p.inverted = s.inverted
	}
	var power float32
	for m := range mics {
		if s.Gains[m] > 0 { // Otherwise it was not usable.
			p.Delays[m] += share * min(max(s.Delays[m]+offset-p.Delays[m], -farDelay), farDelay) // One that misses by far is an echo's.
			p.Gains[m] += share * (s.Gains[m] - p.Gains[m])
		}
		power += square(p.Gains[m])
	}
	for m := range mics {
		p.Gains[m] /= sqrt(power)
	}
	p.rebase(mics)
}

// strayPlaces gathers the sightings that are no source's. Most are echoes and errors, and fade.
type strayPlaces [6]place

// add gives a sighting to the nearest place, or starts one in the stead of the faintest.
func (ps *strayPlaces) add(s *sighting, r ruler) {
	faintest, nearest, least := &ps[0], (*place)(nil), float32(samePlace)
	for i := range ps {
		p := &ps[i]
		if p.Weight < faintest.Weight {
			faintest = p
		}
		if d := p.distance(&s.position, r); p.Weight > 0 && d < least {
			nearest, least = p, d
		}
	}
	if nearest != nil {
		nearest.add(s, placeMemory, r.mics)
	} else {
		*faintest = place{position: s.position, Weight: s.weight}
	}
}

func (ps *strayPlaces) fade(factor float32) {
	for i := range ps {
		ps[i].Weight *= factor
	}
}

func (ps *strayPlaces) strongest() *place {
	best := &ps[0]
	for i := range ps {
		if ps[i].Weight > best.Weight {
			best = &ps[i]
		}
	}
	return best
}
