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
func (t *tracker) vacancy(src *source, tracks int, least sourceState) int {
	if mic, found := src.anchor.own(t.mics); found && mic < tracks && t.free(mic, talker) {
		return mic
	}
	for track := range tracks {
		if t.free(track, least) {
			return track
		}
	}
	return noTrack
}

// assign gives a talker a track. They take one that is only lent before they add one, and share that of the
// nearest talker if there is none.
func (t *tracker) assign(src *source) {
	src.track = noTrack
	track := t.vacancy(src, t.spec.Tracks, nonSpeech)
	if track == noTrack {
		most := len(t.reserved)
		if t.prospects.outlook == certain {
			most = t.spec.Tracks
		}
		track = t.vacancy(src, most, talker)
	}
	if track == noTrack {
		track = t.nearestTrack(&src.place.position)
	}
	for _, other := range t.placed() {
		if other != src && other.state != talker && other.track == track {
			other.track = noTrack
		}
	}
	src.track = max(0, track)
}

// promote makes a non-speech source a talker. They keep a track that was lent to them, unless they have a better claim.
func (t *tracker) promote(src *source) {
	lent := src.track != noTrack && t.free(src.track, talker)
	if mic, found := src.anchor.own(t.mics); !lent || found && mic != src.track {
		src.mic = t.micFor(src)
		t.assign(src)
	}
	src.state = talker
}

// lend gives a track that would be silent to a source that may turn out to be a talker, so that their first
// word is on it. That never adds a track. Clicks get one only if the user has counted them as a source.
func (t *tracker) lend(src *source) {
	_, near := src.anchor.own(t.mics)
	switch deserves := near || src.state == nonSpeech && (src.clicks.Weight > leastHeard && src.clicks.Value < mostClicks || !t.spec.CountTalkers); {
	case !deserves, src.track != noTrack && !t.free(src.track, talker):
		src.track = noTrack
	case src.track == noTrack:
		src.track, src.mic = t.vacancy(src, t.spec.Tracks, nonSpeech), t.micFor(src)
	}
}

// adapt takes the microphones that there are now, and the tracks that are not the engine's.
func (t *tracker) adapt(usable, reserved []bool) {
	t.use(usable)
	for track, taken := range reserved {
		was := t.reserved[track]
		t.reserved[track] = taken
		for _, src := range t.placed() {
			if taken && !was && src.track == track {
				t.evict(src)
			}
		}
	}
}

// evict takes a source off a track that a microphone now passes to, unless that microphone is their own.
func (t *tracker) evict(src *source) {
	if mic, found := src.anchor.own(t.mics); src.state != talker {
		src.track = noTrack
	} else if !found || mic != src.track {
		t.assign(src)
	}
}
