package fca

// noTrack is that of a source whose sound is unowned.
const noTrack = -1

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

// sounding returns the microphone that a source sounds like for now.
func (s *scene) sounding(src *source) int {
	if s.usable[src.mic] {
		return src.mic
	}
	return s.micFor(src)
}

// free reports whether a track has neither a source of at least some state, nor a microphone that passes
// the engine by.
func (s *scene) free(track int, least sourceState) bool {
	for _, src := range s.placed() {
		if src.state >= least && src.track == track {
			return false
		}
	}
	return track < len(s.reserved) && !s.reserved[track]
}

// vacancy returns, among the first tracks, that of a source's own microphone or else the first that is free.
func (l *listener) vacancy(src *source, tracks int, least sourceState) int {
	if mic, found := src.anchor.own(l.mics); found && mic < tracks && l.free(mic, talker) {
		return mic
	}
	for track := range tracks {
		if l.free(track, least) {
			return track
		}
	}
	return noTrack
}

// assign gives a talker a track. They take one that is only lent before they add one, and share that of the
// nearest talker if there is none.
func (l *listener) assign(src *source) {
	src.track = noTrack
	track := l.vacancy(src, l.spec.Tracks, thing)
	if track == noTrack {
		most := len(l.reserved)
		if l.prospects.outlook == certain {
			most = l.spec.Tracks
		}
		track = l.vacancy(src, most, talker)
	}
	if track == noTrack {
		track = l.nearestTrack(&src.place.position)
	}
	for _, other := range l.placed() {
		if other != src && other.state != talker && other.track == track {
			other.track = noTrack
		}
	}
	src.track = max(0, track)
}

// promote makes a thing a talker. They keep a track that was lent to them, unless they have a better claim.
func (l *listener) promote(src *source) {
	lent := src.track != noTrack && l.free(src.track, talker)
	if mic, found := src.anchor.own(l.mics); !lent || found && mic != src.track {
		src.mic = l.micFor(src)
		l.assign(src)
	}
	src.state = talker
}

// lend gives a track that would be silent to a source that may turn out to be a talker, so that their first
// word is on it. That never adds a track. Clicks get one only if the user has counted them as a source.
func (l *listener) lend(src *source) {
	_, near := src.anchor.own(l.mics)
	switch deserves := near || src.state == thing && (src.clicks.Weight > leastHeard && src.clicks.Value < mostClicks || !l.spec.CountTalkers); {
	case !deserves, src.track != noTrack && !l.free(src.track, talker):
		src.track = noTrack
	case src.track == noTrack:
		src.track, src.mic = l.vacancy(src, l.spec.Tracks, thing), l.micFor(src)
	}
}

// adapt takes the microphones that there are now, and the tracks that are not the engine's.
func (l *listener) adapt(usable, reserved []bool) {
	l.use(usable)
	for track, taken := range reserved {
		was := l.reserved[track]
		l.reserved[track] = taken
		for _, src := range l.placed() {
			if taken && !was && src.track == track {
				l.evict(src)
			}
		}
	}
}

// evict takes a source off a track that a microphone now passes to, unless that microphone is their own.
func (l *listener) evict(src *source) {
	if mic, found := src.anchor.own(l.mics); src.state != talker {
		src.track = noTrack
	} else if !found || mic != src.track {
		l.assign(src)
	}
}
