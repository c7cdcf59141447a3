package fca

// A place is a position at which there have been sightings.
type place struct {
	position
	Weight float32 // Of those that the position is the mean of.

	dissent [mostMics]float32 // By how much the latest that dispute a delay outweigh those that do not.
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
			p.correct(m, s.Delays[m]+offset-p.Delays[m], s.weight)
			p.Gains[m] += share * (s.Gains[m] - p.Gains[m])
		}
		power += square(p.Gains[m])
	}
	for m := range mics {
		p.Gains[m] /= sqrt(power)
	}
}

// correct moves one microphone's delay. A sighting that misses it by far is an error and counts for little.
// But if those that miss by the way to a wall outvote the rest, the delay itself was an echo's.
func (p *place) correct(m int, miss, weight float32) {
	if max(miss, -miss) < shortDelay {
		p.dissent[m] = max(0, p.dissent[m]-weight)
	} else {
		p.dissent[m] += weight
		if p.dissent[m] > min(p.Weight, mostDissent) {
			p.Delays[m], p.dissent[m] = p.Delays[m]+miss, 0
			return
		}
	}
	p.Delays[m] += weight / p.Weight * min(max(miss, -farDelay), farDelay)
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
