package fca

import "slices"

// ruler allows for the width of the array, which the delays of someone straight ahead of it do not show.
// Noise makes it seem wider, so the talker to whom it seems narrowest counts. But it is no narrower than the
// delays of someone to its side.
func (s *scene) ruler() ruler {
	width, seen := float32(-1), float32(0)
	for _, src := range s.placed() {
		if src.state != talker {
			continue
		}
		if width < 0 || src.width < width {
			width = src.width
		}
		if src.anchor.spread(s.mics) < shortDelay && src.spoken > youngSeconds {
			seen = max(seen, src.anchor.shift(&position{Gains: src.anchor.Gains}, s.mics))
		}
	}
	r := ruler{s.mics, 1, max(finestDelay, finestShare*width, finestSeen*seen)}
	if s.closeMiked() {
		r.finest = max(r.finest, swayDelay)
	}
	if s.prospects.roomless {
		r.gainWeight = soleGains
	}
	return r
}

// nearestTrack returns that of the talker who is nearest to a position, among those who have one, or noTrack.
func (s *scene) nearestTrack(p *position) int {
	track, least, ruler := noTrack, float32(0), s.ruler()
	for _, src := range s.placed() {
		if src.state != talker || src.track == noTrack {
			continue
		}
		if d := src.place.distance(p, ruler); track == noTrack || d < least {
			track, least = src.track, d
		}
	}
	return track
}

// owner returns the source, apart from one, that can have got to a position, or nil. A walker reaches further,
// someone who was seen a moment ago less far, and a loudspeaker hardly at all.
func (s *scene) owner(p *position, apart *source) (owner *source) {
	least, podcast, ruler := float32(1), s.closeMiked(), s.ruler()
	near, isNear := p.own(s.mics)
	for _, src := range s.placed() {
		reach := min(mostReach, samePlace+walkReach*src.strayed(ruler))
		mic, miked := src.anchor.own(s.mics)
		switch {
		case square(p.Gains[src.mic]) > closeOver/(closeOver+float32(min(s.mics-1, closeOthers))) && src.anchor.spaced(s.mics):
			reach = 1 // Nobody else is that close to their microphone.
		case miked:
			reach = samePlace
		case src.fixed:
			reach = fixedReach
		default:
			reach = min(reach, jumpReach+scatterReach*src.scatter+walkPace*float32(s.clock-src.lastSighted))
			if src.place.opposes(p, s.mics) {
				reach = min(reach, samePlace)
			}
		}
		d := min(src.place.distance(p, ruler), src.anchor.distance(p, ruler))
		// Delays to far microphones are often an echo's. Gains alone would join people who are far from two.
		if podcast && miked && isNear && near == mic && src.anchor.gainLikeness(p, s.mics) > sameGains {
			d, reach = min(d, mostReach), 1
		}
		if src != apart && d < reach && d < least {
			owner, least = src, d
		}
	}
	return owner
}

// closeMiked reports whether someone has a microphone of their own, well away from the others.
func (s *scene) closeMiked() bool {
	return slices.ContainsFunc(s.placed(), func(src *source) bool {
		_, miked := src.anchor.own(s.mics)
		return miked && src.state == talker && src.anchor.spaced(s.mics)
	})
}

// echoedTalker returns someone at a microphone of their own who would be at a position, if some of their delays to
// the far microphones were those of echoes, or nil.
func (s *scene) echoedTalker(p *position) *source {
	own := p.loudest(s.mics)
	for _, src := range s.placed() {
		alike := src.state == talker && src.anchor.spaced(s.mics) && src.anchor.gainLikeness(p, s.mics) > echoedGains
		if !alike || src.anchor.loudest(s.mics) != own {
			continue
		}
		for m := range s.mics {
			if miss := p.Delays[m] - p.Delays[own] - src.place.Delays[m] + src.place.Delays[own]; m != own && max(miss, -miss) < swayDelay {
				return src
			}
		}
	}
	return nil
}

// pausingWalker returns someone who has just fallen silent while walking, and may have got to a position since, or nil.
func (s *scene) pausingWalker(p *position) *source {
	for _, src := range s.placed() {
		_, miked := src.anchor.own(s.mics)
		walking := src.state == talker && !miked && src.place.shift(p, s.mics) < walkStride*src.roaming
		walking = walking && src.place.gainLikeness(p, s.mics) > walkGains
		if pause := s.clock - src.lastSighted; walking && pause > leastPause && pause < mostPause {
			return src
		}
	}
	return nil
}

// follow moves a source towards a sighting. An error or a blend of two talkers lands further off, or is
// loudest at someone else's microphone.
func (s *scene) follow(src *source, seen *sighting) {
	d := src.place.distance(&seen.position, s.ruler())
	src.scatter += seen.weight / (seen.weight + scatterMemory) * (d - src.scatter)
	seen.weight *= 1 - farWeight*d
	spaced := src.anchor.spaced(s.mics) && s.usable[src.mic]
	if seen.weight <= 0 || spaced && closeLead*square(seen.Gains[src.mic]) < square(seen.Gains[seen.loudest(s.mics)]) {
		return
	}
	src.place.add(seen, placeMemory, s.mics)
	src.anchor.add(seen, anchorMemory, s.mics)
	src.roaming += seen.weight / (seen.weight + roamMemory) * (src.place.shift(&src.anchor.position, s.mics) - src.roaming)
	if best := s.micFor(src); square(src.anchor.Gains[best]) > closeLead*square(src.anchor.Gains[src.mic]) {
		src.mic = best
	}
	src.stale = true
	if seen.weight > leastPlace {
		src.lastSighted = s.clock
	}
}
