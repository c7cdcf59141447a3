package fca

// micFor returns the microphone that a source should sound like: its own, or else its loudest usable one.
func (s *scene) micFor(src *source) int {
	if mic, found := src.anchor.own(s.mics); found && s.usable[mic] {
		return mic
	}
	best := -1
	for m, ok := range s.usable {
		if ok && (best < 0 || src.anchor.Gains[m] > src.anchor.Gains[best]) {
			best = m
		}
	}
	return max(best, 0)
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
	if mic, found := src.anchor.own(l.mics); found && l.free(mic) {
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
	if mic, found := src.anchor.own(l.mics); src.state != ambient && found && l.free(mic) {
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
