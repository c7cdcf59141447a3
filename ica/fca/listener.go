package fca

import "github.com/demix-audio/demix/internal/dsp/level"

// A listener builds a scene from hearings: where sound comes from, who is speaking, who is new, and
// what each of them sounds like.
type listener struct {
	*scene
	frame    *frame // The latest.
	unbroken int    // Samples of it since digital silence.

	strays    strayPlaces
	strayFade float32 // For each sighting.

	judge   *judge
	trial   trial
	voicing *voicing
	lessons *lessons
}

// newListener takes a function that returns the frame of some judgements ago, or nil if that was silent.
func newListener(s *scene, recall func(ago int) *frame) *listener {
	return &listener{
		scene: s, judge: newJudge(s), voicing: newVoicing(s.plan), lessons: newLessons(s, recall), trial: trial{others: make([]*source, 0, slots)},
		strayFade: float32(level.Decay(float64(sightingFrames*s.powerOfTwo(onsetFrame)/2)/s.rate, placeSeconds)),
	}
}

// listen makes one judgement.
func (l *listener) listen(h *hearing) {
	l.clock += l.judgeSeconds()
	for i := range h.sightings {
		l.look(h.sightings[i])
	}
	if l.frame = h.frame; !h.sounds {
		l.judge.hearSilence()
		l.unbroken, l.prospects.overlapFor = 0, 0
		l.lessons.follow(&l.judge.recent, true)
		return
	}
	if l.unbroken = min(l.size, l.unbroken+l.judgeHops*l.hop); !h.held && l.unbroken >= l.size*3/4 {
		l.floor.Hear(l.frame.power)
	}
	if l.judge.hear(l.frame); !h.held {
		l.try()
		l.hearVoices()
	}
	for _, src := range l.placed() {
		if l.judge.sounds(src) {
			src.spoken, src.lastSpoke = src.spoken+l.judgeSeconds(), l.clock
		}
	}
	l.lessons.follow(&l.judge.recent, h.held)
	l.weighLinear()
}

// look gives a sighting to the source or place that it came from.
func (l *listener) look(seen sighting) {
	l.strays.fade(l.strayFade)
	if seen.weight <= 0 {
		return
	}
	owner := l.owner(&seen.position, nil)
	if l.trace != nil {
		l.trace(Event{l.clock, "sighting", -1, float64(seen.weight), seen.Delays, seen.Gains})
	}
	if owner == nil {
		l.strays.add(&seen, l.ruler())
		l.nominate()
		return
	}
	if l.follow(owner, &seen); owner.state == candidate {
		l.refresh(owner)
	}
}

func (l *listener) reset() {
	l.scene.reset()
	l.judge.hearSilence()
	clear(l.lessons.past)
	clear(l.lessons.recent)
	l.lessons.prepared = nil
	l.strays, l.trial.source, l.prospects, l.clock = strayPlaces{}, nil, prospects{}, 0
}
