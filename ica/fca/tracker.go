package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/model/voice"
)

// A tracker owns a scene, and builds it from observations: where sound comes from, who is speaking, who is new, and
// what each of them sounds like.
type tracker struct {
	*scene
	unbroken int // Samples of the latest frame since digital silence.

	strays      strayPlaces
	strayFade   float32 // For each sighting.
	keepSighted float32 // In each update.

	eStep *eStep
	trial trial
	mStep *mStep

	places    people.Place // Found so far.
	talked    float64      // Seconds for which places have sounded.
	detectors *speechDetectors

	segmenter segmenter
	roster    *people.Roster
	store     *store                       // For whom it follows. Nil in a first pass.
	script    *script                      // Nil but in a second pass, in which it stands in for those two.
	late      float64                      // Seconds by which the clock is then ahead of the recording's.
	collect   func(*source, *people.Spell) // If set, it is given each spell that ends.
}

// newTracker takes the function that newMStep does.
func newTracker(s *scene, recall func(ago int) *frame) *tracker {
	return &tracker{
		scene: s, eStep: newEStep(s.plan), mStep: newMStep(s.plan, recall),
		detectors: newSpeechDetectors(s.plan), segmenter: segmenter{encoder: voice.NewEncoder()}, roster: people.NewRoster(),
		keepSighted: float32(level.Decay(s.updateSeconds(), syllableSeconds)),
		strayFade:   float32(level.Decay(float64(sightingFrames*s.powerOfTwo(onsetFrame)/2)/s.rate, wordSeconds)),
	}
}

// update takes in the next observation.
func (t *tracker) update(h *observation) {
	t.clock += t.updateSeconds()
	t.rebalance(&h.sensitivities)
	if t.mStep.updated%t.mStep.every == 0 { // It changes slowly.
		t.gauge()
	}
	for i := range h.sightings {
		t.look(h.sightings[i])
	}
	t.weighPresence()
	t.weighBackground()
	t.prospects.pauses.hear(t.scene, h.sound())
	if !h.sounds {
		t.eStep.runOnSilence()
		t.unbroken = 0
		t.mStep.follow(t.scene, t.eStep, true)
		t.identify(h)
		return
	}
	t.unbroken = min(t.size, t.unbroken+t.updateHops*t.hop)
	if !h.held && t.unbroken >= t.size*3/4 {
		t.floor.Hear(h.frame.power)
	}
	if t.mayCoast(h.frame) {
		t.eStep.coast(h.frame, t.sources)
	} else {
		t.eStep.run(h.frame, t.sources, t.floor.Power, t.heard)
	}
	t.detectors.follow(h, t.sources, t.eStep)
	if !h.held {
		if t.script == nil { // Or the first pass has found them.
			t.reconcile()
			t.challenge(h.frame)
		}
		t.try()
		t.hearVoices()
	}
	for _, src := range t.placed() {
		if t.eStep.sounds(src) {
			src.spoken, src.lastSpoke = src.spoken+t.updateSeconds(), t.clock
			t.talked += t.updateSeconds()
		}
	}
	t.mStep.follow(t.scene, t.eStep, h.held)
	t.identify(h)
	t.weighLinear()
}

// mayCoast reports whether the shares of the last update will do for a frame, and so the filter. They do in every other
// update, unless voices overlap or a sound begins. With a script they only guide learning, and always do.
func (t *tracker) mayCoast(f *frame) bool {
	e := t.eStep
	if e.coasted || e.power == 0 || t.trial.source != nil {
		return false
	}
	frequent := t.updateSeconds() < 1.5*updateHop // Not so offline, or at a long delay.
	return t.script != nil || frequent && plane.Sum(f.power) < onsetRise*e.power && e.besideLead(t.scene) < 2*leastActive
}

// look gives a sighting to the source or place that it came from.
func (t *tracker) look(seen sighting) {
	t.strays.fade(t.strayFade)
	if seen.weight <= 0 {
		return
	}
	owner := t.owner(&seen.position, &t.eStep.lately)
	if t.trace != nil {
		source := -1
		if owner != nil {
			source = owner.slot - firstTalker
		}
		t.trace(Event{t.clock, "sighting", source, float64(seen.weight), seen.Delays, seen.Gains})
	}
	if newest := t.find(t.places); newest != nil && (owner == nil || owner == newest) && newest.misplaced(&seen) {
		newest.place = place{seen.position, seen.weight}
		newest.anchor, owner = newest.place, newest
		t.findMics(newest)
	}
	if owner == nil {
		t.strays.add(&seen, t.ruler)
		t.nominate()
		return
	}
	owner.sighted += seen.weight
	t.follow(owner, &seen)
	if owner.spoken < phoneSeconds || owner.state == candidate {
		t.refresh(owner)
	}
}

func (t *tracker) reset() {
	t.clock = 0 // The scene notes when it refreshes.
	t.scene.reset()
	t.eStep.runOnSilence()
	t.mStep.reset()
	t.segmenter.reset()
	t.detectors.forget(roomSlot)
	t.roster.Clear()
	t.strays, t.trial, t.prospects = strayPlaces{}, trial{}, prospects{}
}

// weighPresence compares each talker's place with the others, by their latest sightings.
func (t *tracker) weighPresence() {
	var total float32
	for _, src := range t.placed() {
		src.sighted *= t.keepSighted
		total += src.sighted
	}
	for _, src := range t.placed() {
		if t.eStep.leads(src) {
			src.usuallySighted.Add(float64(src.sighted), t.updateSeconds(), turnSeconds)
		}
		expected := total
		if src.usuallySighted.Weight > wordSeconds && !src.background { // A distant talker's onsets are faint beside a near one's.
			expected = min(total, float32(src.usuallySighted.Value))
		}
		src.presence = 1
		if src.state == talker && !src.scripted && src.closeMic == people.NoMic { // No echo passes for speech at one's own microphone.
			src.presence = min(1, (src.sighted+presenceFloor)/(presenceShare*expected+presenceFloor))
			if t.script != nil { // Its person has no line now, so it is likelier to have a neighbour's sound than a word that was missed.
				src.presence *= presenceShare
			}
		}
	}
}
