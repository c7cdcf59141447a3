package fca

import (
	"cmp"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/level"
)

// gauge sets the ruler. That allows for the width of the array, which the delays of someone straight ahead of it do not show, but
// those of someone to its side do.
func (s *scene) gauge() {
	r := ruler{mics: s.mics, gainWeight: 1, finest: finestDelay, angle: s.finestAngle}
	for m, ok := range s.usable {
		if !ok {
			r.faulty |= 1 << m
		}
	}
	for _, src := range s.placed() {
		if src.state == talker && src.anchor.spread(s.mics) < shortDelay && src.spoken > youngSeconds {
			r.finest = max(r.finest, r.angle*src.anchor.shift(&position{Gains: src.anchor.Gains}, s.mics))
		}
	}
	if s.closeMiked() {
		r.finest = max(r.finest, swayDelay)
	}
	if s.prospects.roomless {
		r.gainWeight = soleGains
	}
	s.ruler = r
}

// nearestTrack returns that of the talker who is nearest to a position, among those who have one, or noTrack.
func (s *scene) nearestTrack(p *position) int {
	track, least := noTrack, float32(0)
	for _, src := range s.placed() {
		if src.state != talker || src.track == noTrack {
			continue
		}
		if d := src.place.distance(p, s.ruler); track == noTrack || d < least {
			track, least = src.track, d
		}
	}
	return track
}

// owner returns the source that can have got to a position, or nil. A walker reaches further, and a loudspeaker hardly at all.
// Of those that can, one that a script has speaking comes first.
func (s *scene) owner(p *position, shares *priors) (owner *source) {
	least := float32(1)
	for _, src := range s.placed() {
		reach := min(mostReach, samePlace+walkReach*src.strayed(s.ruler))
		switch {
		case src.closeMic != people.NoMic:
			reach = mostReach
		case src.miked():
			reach = samePlace
		case src.fixed:
			reach = nearPlace
		}
		d := min(src.place.distance(p, s.ruler), src.anchor.distance(p, s.ruler))
		if miss := d - soundBias*shares[src.slot] - float32(indicator(src.scripted)); d < reach && miss < least {
			owner, least = src, miss
		}
	}
	return owner
}

// closeMiked reports whether someone has a microphone of their own, well away from the others.
func (s *scene) closeMiked() bool {
	return slices.ContainsFunc(s.placed(), func(src *source) bool { return src.state == talker && src.closeMic != people.NoMic })
}

// follow moves a source towards a sighting. An error or a blend of two talkers lands further off, or is
// loudest at someone else's microphone.
func (s *scene) follow(src *source, seen *sighting) {
	d := src.place.distance(&seen.position, s.ruler)
	src.scatter += seen.weight / (seen.weight + roamMemory) * (d - src.scatter)
	seen.weight *= 1 - farWeight*d
	spaced := src.anchor.spaced(s.mics) && s.usable[src.mic]
	if seen.weight <= 0 || spaced && closeLead*square(seen.Gains[src.mic]) < square(seen.Gains[seen.loudest(s.mics)]) {
		return
	}
	src.place.add(seen, placeMemory, s.mics)
	src.anchor.add(seen, anchorMemory, s.mics)
	src.roaming += seen.weight / (seen.weight + roamMemory) * (src.place.shift(&src.anchor.position, s.mics) - src.roaming)
	src.stale = true
	s.findMics(src)
}

// link notes the talkers' places from which someone could most easily have got to a new one. That is further
// for one who has been moving, and the new place takes over their unrest.
func (s *scene) link(src *source) {
	for _, other := range s.placed() {
		if other.state != talker || s.setsApart(other) {
			continue
		}
		ruler := s.ruler
		ruler.finest = linkFinest*ruler.finest + linkRoam*s.unrest(other.person, ruler)
		d := min(other.place.distance(&src.place.position, ruler), other.anchor.distance(&src.place.position, ruler))
		near := min(1, max(0, (farPlace-float64(d))/(farPlace-nearPlace)))
		link := people.Link{Place: other.id, Nearness: mostNear * near}
		if link.Nearness > src.links[0].Nearness {
			src.roaming = float32(near) * max(other.roaming, float32(near)*other.place.shift(&src.place.position, s.mics)/2)
		}
		src.addLink(link)
	}
}

// unrest returns the seconds of delay by which someone has lately been moving, at any of their places.
func (s *scene) unrest(person int, r ruler) (most float32) {
	for _, src := range s.placed() {
		if src.person == person {
			most = max(most, (src.roaming+2*src.scatter*r.finest)*float32(level.Decay(s.clock-src.lastSpoke, turnSeconds)))
		}
	}
	return most
}

// addLink keeps the nearest, first. It replaces any link to the same place.
func (s *source) addLink(link people.Link) {
	i := slices.IndexFunc(s.links[:], func(l people.Link) bool { return l.Place == link.Place })
	if i < 0 {
		i = len(s.links) - 1
	}
	if link.Nearness > s.links[i].Nearness {
		s.links[i] = link
		slices.SortFunc(s.links[:], func(a, b people.Link) int { return cmp.Compare(b.Nearness, a.Nearness) })
	}
}
