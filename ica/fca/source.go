package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The slots of a scene's sources.
const (
	noiseSlot = iota // What is steady.
	roomSlot         // Reverberation, and so any sound whose source is not known.
	firstTalker
	mostTalkers = 8
	mostPlaces  = 12
	slots       = firstTalker + mostPlaces + 1 // One more is for a candidate.
)

type sourceState int

const (
	vacant    sourceState = iota
	ambient               // The noise or the room.
	candidate             // Sighted, but not yet known to be real.
	nonSpeech             // Real, but not yet known to be a voice. It can only borrow a track, and is forgotten in silence.
	talker                // Keeps its track and its covariance through any silence.
)

// A source is a class of the mixture: a full-rank spatial covariance in every bin (Duong, Vincent and
// Gribonval, 2010).
type source struct {
	learned
	slot      int
	lastSpoke float64 // By the scene's clock.
	sighted   float32 // The weight of its latest sightings,
	presence  float32 // and how far that shows it to sound, from 0 to 1.
	scripted  bool    // A script says that it speaks about now.
	scatter   float32 // The recent mean distance of its sightings.
	fixed     bool    // It stands as still as a loudspeaker.

	speech    float32 // The probability that it is speaking, if it sounds.
	voiced    float64 // Seconds in which it has sounded like speech, less those in which it has not.
	claim     claim
	confirmed bool // voiced has left no doubt that it is a talker's.

	usuallySighted level.Mean // Of sighted, while it is the loudest place.
	constancy      level.Mean // The share of the time in which it sounds, with the pauses between words.
	leading        level.Mean // The share of its sound in which it is the loudest place.

	links    [3]people.Link // To the places that were nearest when it was found.
	ownMic   int            // The microphone that it is close to, or people.NoMic,
	closeMic int            // and the same if that is well away from the others.
	echoing  level.Mean     // The share of its own sound that has had the syllables of another place.

	refreshes  uint            // How often the planes below have changed.
	refreshed  float64         // When they last did.
	stale      bool            // They do not follow from what was learned.
	covariance plane.Hermitian // It has a trace of 1.
	inverse    plane.Cholesky
	logVolume  []float32 // The binary logarithm of its determinant.
}

// learned is the part of a source that lasts.
type learned struct {
	state   sourceState
	place   place
	anchor  place   // Follows more slowly, so it lags behind someone who walks.
	roaming float32 // The recent mean of the shift between the two.
	id      people.Place
	person  int     // Who speaks there, as an index into the seats, or people.Nobody.
	seat            // Theirs.
	spoken  float64 // Seconds in all.

	rivalOf    people.Place // The place in whose direction it was found by its signature, or zero.
	background bool

	sum    plane.Hermitian // Of the outer products of its cells, each with a trace of about its seconds.
	weight []float32       // Those seconds.
}

func newLearned(mics, bins int) learned {
	return learned{sum: plane.NewHermitian(mics, bins), weight: plane.New(bins)}
}

// copy leaves out a candidate.
func (l *learned) copy(from *learned) {
	if from.state == vacant || from.state == candidate {
		l.state = vacant
		return
	}
	l.state, l.place, l.id, l.person, l.seat, l.spoken = from.state, from.place, from.id, from.person, from.seat, from.spoken
	l.anchor, l.roaming, l.rivalOf, l.background = from.anchor, from.roaming, from.rivalOf, from.background
	l.sum.Copy(from.sum)
	copy(l.weight, from.weight)
}

// strayed returns how far it has lately come.
func (l *learned) strayed(r ruler) float32 { return l.place.distance(&l.anchor.position, r) }

func newSource(slot, mics, bins int) *source {
	return &source{
		learned: newLearned(mics, bins), slot: slot, presence: 1,
		covariance: plane.NewHermitian(mics, bins), inverse: plane.NewCompactCholesky(mics, bins), logVolume: plane.New(bins),
	}
}

// mirror makes s the same as another source, but for what only a tracker uses.
func (s *source) mirror(from *source) {
	own := *s
	*s = *from
	s.sum, s.weight, s.covariance, s.inverse, s.logVolume = own.sum, own.weight, own.covariance, own.inverse, own.logVolume
	if own.refreshes != from.refreshes {
		s.covariance.Copy(from.covariance)
		s.inverse.Copy(from.inverse)
		copy(s.logVolume, from.logVolume)
	}
}

// misplaced reports whether a source has only just begun, by a far weaker sighting than another. The first frame of a
// sound has yet to reach far microphones.
func (s *source) misplaced(seen *sighting) bool {
	return s.spoken < phoneSeconds && s.rivalOf == 0 && 2*s.anchor.Weight < seen.weight
}

// near reports whether someone could easily have got to a place from a known one.
func (s *source) near() bool { return s.links[0].Nearness > mostNear/2 }

// arriving reports whether a real place is in its first syllable, and likely a newcomer's.
func (s *source) arriving() bool {
	return s.state >= nonSpeech && s.spoken < syllableSeconds && !s.near()
}

// miked reports whether it is close to one microphone.
func (s *source) miked() bool { return s.ownMic != people.NoMic }

// settled reports whether a placed source is known well, and stays where it is.
func (s *source) settled() bool { return s.spoken > youngSeconds && s.roaming < finestDelay/2 }

// start forgets all that was learned.
func (s *source) start(state sourceState) {
	s.unlearn()
	s.usuallySighted = level.Mean{}
	s.fixed, s.roaming, s.scatter, s.sighted, s.presence = false, 0, 0, 0, 1
	s.state, s.stale, s.spoken, s.voiced = state, true, 0, 0
	s.echoing, s.constancy, s.leading, s.background = level.Mean{Weight: syllableSeconds}, level.Mean{}, level.Mean{}, false
	s.claim, s.speech, s.scripted, s.confirmed, s.rivalOf = noClaim, 0, false, false, 0
	s.person, s.seat, s.links, s.ownMic, s.closeMic = people.Nobody, vacantSeat, [3]people.Link{}, people.NoMic, people.NoMic
}

// unlearn forgets only the covariance.
func (s *source) unlearn() {
	s.sum.Clear()
	clear(s.weight)
}

// learn adds a frame's outer product, times gain. seconds is its weight in each bin. Both are used up.
func (s *source) learn(x plane.Set, gain, seconds []float32, memory float32) {
	vec.MulAdd(s.weight, seconds, 1)
	keep := seconds
	plane.Affine(keep, seconds, -1/memory, 1)
	vec.Mul(gain, gain, keep)
	s.sum.Update(keep, x, gain)
	vec.Mul(s.weight, s.weight, keep)
	s.stale = true
}
