package fca

import "github.com/demix-audio/demix/internal/dsp/level"

// A tracker owns a scene, and builds it from observations: where sound comes from, who is speaking, who is new, and
// what each of them sounds like.
type tracker struct {
	*scene
	frame    *frame // The latest.
	unbroken int    // Samples of it since digital silence.

	strays    strayPlaces
	strayFade float32 // For each sighting.

	eStep   *eStep
	trial   trial
	voicing *voicing
	mStep   *mStep
}

// newTracker takes the function that newMStep does.
func newTracker(s *scene, recall func(ago int) *frame) *tracker {
	return &tracker{
		scene: s, eStep: newEStep(s.plan), voicing: newVoicing(s.plan), mStep: newMStep(s.plan, recall),
		strayFade: float32(level.Decay(float64(sightingFrames*s.powerOfTwo(onsetFrame)/2)/s.rate, placeSeconds)),
	}
}

// update takes in the next observation.
func (t *tracker) update(h *observation) {
	t.clock += t.updateSeconds()
	for i := range h.sightings {
		t.look(h.sightings[i])
	}
	t.frame = h.frame
	if !h.sounds {
		t.eStep.runOnSilence()
		t.unbroken, t.prospects.overlapFor = 0, 0
		t.mStep.follow(t.scene, &t.eStep.recent, true)
		return
	}
	t.unbroken = min(t.size, t.unbroken+t.updateHops*t.hop)
	if !h.held && t.unbroken >= t.size*3/4 {
		t.floor.Hear(t.frame.power)
	}
	t.eStep.run(t.frame, t.sources, t.floor.Power, t.heard)
	if !h.held {
		t.try()
		t.hearVoices()
	}
	for _, src := range t.placed() {
		if t.eStep.sounds(src) {
			src.spoken, src.lastSpoke = src.spoken+t.updateSeconds(), t.clock
		}
	}
	t.mStep.follow(t.scene, &t.eStep.recent, h.held)
	t.weighLinear()
}

// look gives a sighting to the source or place that it came from.
func (t *tracker) look(seen sighting) {
	t.strays.fade(t.strayFade)
	if seen.weight <= 0 {
		return
	}
	owner := t.owner(&seen.position, nil)
	if t.trace != nil {
		t.trace(Event{t.clock, "sighting", -1, float64(seen.weight), seen.Delays, seen.Gains})
	}
	if owner == nil {
		t.strays.add(&seen, t.ruler())
		t.nominate()
		return
	}
	t.follow(owner, &seen)
	if owner.state == candidate {
		t.refresh(owner)
	}
}

func (t *tracker) reset() {
	t.scene.reset()
	t.eStep.runOnSilence()
	t.mStep.reset()
	t.strays, t.trial.source, t.prospects, t.clock = strayPlaces{}, nil, prospects{}, 0
}
