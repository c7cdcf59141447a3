package fca

import "slices"

// closeLead is the power over any other microphone's at which one is a talker's own: 4 dB.
const closeLead = 2.5

// micFor returns the microphone that a source should sound like: the first usable one, unless another hears
// it much louder.
func (s *scene) micFor(src *source) int {
	first := max(0, slices.Index(s.usable, true))
	best, gains := first, &src.place.Gains
	for m, ok := range s.usable {
		if ok && gains[m] > gains[best] {
			best = m
		}
	}
	if square(gains[best]) > closeLead*square(gains[first]) {
		return best
	}
	return first
}

// free reports whether a track has neither a talker nor a microphone that passes the engine by.
func (l *listener) free(track int) bool {
	for _, src := range l.placed() {
		if src.state == talker && src.track == track {
			return false
		}
	}
	return track < len(l.reserved) && !l.reserved[track]
}

// trackFor returns the track of a source's own microphone, or else the first that is free, or else
// that of the nearest talker.
func (l *listener) trackFor(src *source) int {
	if mic, lead := src.place.loudest(l.mics); lead > closeLead && l.free(mic) {
		return mic
	}
	for track := range l.reserved {
		if l.free(track) {
			return track
		}
	}
	if nearest, _ := l.nearest(&src.place.position, src); nearest != nil {
		return max(0, nearest.track)
	}
	return 0
}

// spareTrack returns where a source that is not a talker can go without being taken for one, or -1: to the
// track of the microphone that it is close to, or to the last free one of those that the user has asked for.
func (l *listener) spareTrack(src *source) int {
	if mic, lead := src.place.loudest(l.mics); src.state != ambient && lead > closeLead && l.free(mic) {
		return mic
	}
	for track := len(l.reserved) - 1; track >= 0 && src.state == thing && !l.spec.CountTalkers; track-- {
		if l.free(track) {
			return track
		}
	}
	return -1
}

func (l *listener) assign(src *source) {
	src.track = -1
	src.track = l.trackFor(src)
}

// adapt takes the microphones that there are now, and the tracks that are not the engine's.
func (l *listener) adapt(usable, reserved []bool) {
	l.use(usable)
	for track, taken := range reserved {
		was := l.reserved[track]
		l.reserved[track] = taken
		for _, src := range l.placed() {
			if taken && !was && src.state == talker && src.track == track {
				l.assign(src)
			}
		}
	}
}

// sounding returns the microphone that a source sounds like for now.
func (s *scene) sounding(src *source) int {
	if s.usable[src.mic] {
		return src.mic
	}
	return s.micFor(src)
}
