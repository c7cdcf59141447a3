package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/stream/engine"
)

// noTrack is that of a source whose sound is unowned.
const noTrack = -1

// A seat says where someone's speech goes.
type seat struct {
	talker     engine.Talker
	mic, track int  // The microphone that they sound like, and their track.
	other      bool // They are known not to be the followed person.
}

var vacantSeat = seat{track: noTrack}

// findMics follows any change of a source's anchor.
func (s *scene) findMics(src *source) {
	src.ownMic = src.anchor.own(s.mics)
	if src.ownMic != src.closeMic && !src.anchor.spaced(s.mics) { // Far delays come and go, so it keeps one that it has.
		src.closeMic = people.NoMic
	} else {
		src.closeMic = src.ownMic
	}
}

// micFor returns the microphone that a source should sound like: its own, or else its loudest usable one.
func (s *scene) micFor(src *source) int {
	if src.miked() && s.usable[src.ownMic] {
		return src.ownMic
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
	// The loudest of an array's microphones changes from frame to frame, so a near match will do.
	best := s.micFor(src)
	for m, ok := range s.usable {
		if ok && 2*src.anchor.Gains[m] > src.anchor.Gains[best] {
			return m
		}
	}
	return best
}

// free reports whether a track has no person, no source of at least some state, and no microphone that passes
// the engine by.
func (s *scene) free(track int, least sourceState) bool {
	for _, src := range s.placed() {
		if src.state >= least && src.state != talker && src.track == track {
			return false
		}
	}
	return !slices.ContainsFunc(s.seats[:], func(taken seat) bool { return taken.track == track }) && track < len(s.reserved) && !s.reserved[track]
}

// vacancy returns, among the first tracks, that of a source's own microphone or else the first that is free.
func (t *tracker) vacancy(src *source, tracks int, least sourceState) int {
	if src.miked() && src.ownMic < tracks && t.free(src.ownMic, talker) {
		return src.ownMic
	}
	for track := range tracks {
		if t.free(track, least) {
			return track
		}
	}
	return noTrack
}

// seat gives a place to a person. One who has no track gets one if there is any, and else shares that of the
// person whom they are most like, or of the nearest.
func (t *tracker) seat(src *source, person, likeliest int) {
	own := &t.seats[person]
	if own.track != noTrack && t.reserved[own.track] && src.ownMic != own.track {
		own.track, src.track = noTrack, noTrack // A microphone passes to it, and is not their own.
	}
	if own.track == noTrack {
		own.track, own.mic = t.newTrack(src), src.mic
		if own.track != src.track { // Or their first sound has gone out already.
			own.mic = t.micFor(src)
		}
	}
	if src.person != person {
		src.mic = own.mic
		t.note("person", src, float64(own.talker))
	}
	src.person, src.talker, own.mic = person, own.talker, src.mic
	switch {
	case own.track != noTrack:
		src.track = own.track
	case likeliest != people.Nobody && t.seats[likeliest].track != noTrack:
		src.track = t.seats[likeliest].track
	case src.track == noTrack:
		src.track = max(0, t.nearestTrack(&src.place.position))
	}
	for _, other := range t.placed() {
		if other.state != talker && other.track == src.track {
			other.track = noTrack
		}
	}
}

// newTrack returns the track for a newcomer at a place, or noTrack. They keep one that was lent to the place,
// unless they have a better claim, and take one that is only lent before they add one.
func (t *tracker) newTrack(src *source) int {
	t.evictFor(src)
	if src.track != noTrack && t.free(src.track, talker) && (!src.miked() || src.ownMic == src.track) {
		return src.track
	}
	if track := t.vacancy(src, t.spec.Tracks, nonSpeech); track != noTrack {
		return track
	}
	if t.prospects.outlook == certain {
		return t.vacancy(src, t.spec.Tracks, talker)
	}
	if track := t.vacancy(src, len(t.reserved), talker); track != noTrack {
		return track
	}
	return t.takeOver()
}

// evictFor frees the track of a newcomer's close microphone, if whoever has it has hardly spoken and has no microphone.
// That is mostly the newcomer's own first sound, badly placed.
func (t *tracker) evictFor(src *source) {
	holder := slices.IndexFunc(t.seats[:], func(taken seat) bool { return taken.track == src.closeMic })
	if src.closeMic == people.NoMic || holder < 0 || t.script != nil {
		return
	}
	var spoken float64
	for _, other := range t.placed() {
		if other.person != holder {
			continue
		}
		if spoken += other.spoken; other.closeMic != people.NoMic || spoken > youngSeconds {
			return
		}
	}
	if spoken > 0 {
		t.seats[holder].track = noTrack
	}
}

// takeOver frees the track of someone whose places have all been forgotten, or returns noTrack.
func (t *tracker) takeOver() int {
	for person, own := range t.seats {
		placed := slices.ContainsFunc(t.placed(), func(src *source) bool { return src.person == person })
		if own.track != noTrack && !placed && t.script == nil && len(t.placed()) >= mostPlaces {
			t.seats[person].track = noTrack
			return own.track
		}
	}
	return noTrack
}

// promote makes a source a talker's place.
func (t *tracker) promote(src *source) {
	src.state = talker
	if t.script != nil {
		t.script.follow(t)
		return
	}
	t.hearSpell(src, t.segmenter.latest(src), false)
}

// A claim is what a source that is no talker has on the tracks that are silent.
type claim int

const (
	noClaim   claim = iota
	firstFree       // It is likely to be a newcomer.
	lastFree        // It is other sound.
)

// lend gives a track that would be silent to a source that may turn out to be a talker, so that their first
// word is on it. Other sound that lasts gets the last such track. Neither adds a track.
func (t *tracker) lend(src *source) {
	known := src.near() || t.script != nil
	claim := noClaim
	switch {
	case src.closeMic != people.NoMic && !known, src.miked() && t.prospects.roomless, src.state == nonSpeech && src.voiced > 0 && !known:
		claim = firstFree
	case src.state == candidate, src.near() && src.voiced > -reviewSeconds:
	case src.claim == lastFree, src.voiced < 0 && src.spoken > reviewSeconds, !t.spec.CountTalkers && !known:
		claim = lastFree
	}
	if claim == src.claim && src.track != noTrack && t.free(src.track, talker) {
		return
	}
	src.track, src.mic, src.claim = noTrack, t.micFor(src), claim
	switch claim {
	case firstFree:
		src.track = t.vacancy(src, t.spec.Tracks, nonSpeech)
	case lastFree:
		src.track = t.lastFree(nonSpeech)
		if src.track == noTrack { // It shares one with other sound.
			src.track = t.lastFree(talker)
		}
	}
}

// lastFree returns the last of the standing tracks that is free, or noTrack.
func (s *scene) lastFree(least sourceState) int {
	track := s.spec.Tracks - 1
	for track != noTrack && !s.free(track, least) {
		track--
	}
	return track
}

// adapt takes the microphones that there are now, and the tracks that are not the engine's.
func (t *tracker) adapt(usable, reserved []bool) {
	if !slices.Equal(t.usable, usable) {
		t.use(usable)
		for _, src := range t.placed() {
			t.mStep.signatures.forget(src.slot) // They are those of other microphones.
		}
	}
	if len(reserved) == 0 || slices.Equal(t.reserved, reserved) {
		return
	}
	copy(t.reserved, reserved)
	for _, src := range t.placed() {
		if src.state == talker {
			t.seat(src, src.person, people.Nobody)
		}
	}
}
