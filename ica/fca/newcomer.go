package fca

import (
	"cmp"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/level"
)

// A trial decides whether a candidate is real. It must explain the sound better than the known sources
// can, which an echo of one of them does not.
type trial struct {
	source *source // Nil while there is no candidate.

	gain float64 // Bit-seconds, as a cumulative sum test.
	idle float64 // Seconds since gain last rose.
}

// nominate puts the strongest stray place on trial, unless a likelier one is.
func (t *tracker) nominate() {
	tr, best := &t.trial, t.strays.strongest()
	if best.Weight < leastPlace || tr.source != nil && (tr.gain > enoughGain/4 && tr.idle < candidateSeconds/4 || best.Weight < tr.source.place.Weight) {
		return
	}
	t.dismiss()
	src := t.all[slices.IndexFunc(t.all[:], func(s *source) bool { return s.state == vacant })]
	src.start(candidate)
	src.place, src.anchor, best.Weight = *best, *best, 0
	src.mic = t.micFor(src)
	t.list()
	t.refresh(src)
	t.mStep.forget(t.scene, src.slot)
	*tr = trial{source: src}
	t.eStep.expect(src)
	t.note("candidate", src, float64(src.place.Weight))
}

// dismiss ends the trial, if there is one, with no talker.
func (t *tracker) dismiss() {
	if tr := &t.trial; tr.source != nil {
		t.note("dismissed", tr.source, tr.gain)
		tr.source.state, tr.source = vacant, nil
		t.list()
	}
}

// try weighs the evidence of the frame that was just shared out.
func (t *tracker) try() {
	tr, seconds := &t.trial, t.updateSeconds()
	if tr.source == nil {
		return
	}
	gain := float64(t.eStep.gain(tr.source, t.sources)) / t.gainScale()
	if t.mayBlend() {
		gain = 0
	}
	tr.gain, tr.idle = max(0, tr.gain+(gain-gainDrift)*seconds), tr.idle+seconds
	if gain > gainDrift {
		tr.idle = 0
		t.note("gain", tr.source, gain)
	}
	switch {
	case tr.gain > enoughGain:
		t.admit()
	case tr.idle > candidateSeconds:
		t.dismiss()
	}
}

// mayBlend reports whether two talkers sound at once where only gains tell places apart. Together they then
// pass for a third between them.
func (t *tracker) mayBlend() bool {
	if !t.prospects.roomless || t.talkers() < t.heard {
		return false
	}
	sounding := 0
	for _, src := range t.placed() {
		if src.state == talker && t.eStep.lately[src.slot] > blendShare {
			sounding++
		}
	}
	return sounding > 1
}

// gainScale is about how the evidence in a cell grows with the microphones.
func (t *tracker) gainScale() float64 { return float64(sqrt(float32(max(1, t.heard-1)))) }

// admit makes the candidate a non-speech source, or finds that it is someone who has moved.
func (t *tracker) admit() {
	src := t.trial.source
	at := &src.place.position
	if known := cmp.Or(t.owner(at, src), t.echoedTalker(at), t.pausingWalker(at)); known != nil {
		t.note("moved", known, float64(known.place.distance(at, t.ruler())))
		known.place.position, known.stale = *at, true
		known.lastSighted = t.clock
		t.dismiss()
		return
	}
	t.trial.source = nil
	if len(t.placed()) > mostTalkers {
		t.retire()
	}
	src.state, src.lastSpoke = nonSpeech, t.clock
	t.mStep.catchUp(t.scene, src)
	t.note("source", src, 0)
}

// hearVoices makes a talker of each non-speech source that has sounded like a voice, and forgets those that have fallen silent.
func (t *tracker) hearVoices() {
	if room := t.all[roomSlot]; t.eStep.unexplained(t.placed()) > 0 {
		t.weighVoice(room)
		room.voiced = max(0, room.voiced)
	} else {
		room.voiced *= 1 - t.updateSeconds()/latelySeconds
	}
	for _, src := range t.placed() {
		if src.state == talker {
			continue
		}
		t.weighVoice(src)
		t.lend(src)
		switch {
		case src.state == candidate:
		case t.clock-src.lastSpoke > nonSpeechSeconds:
			src.state = vacant
			t.list()
			return
		case src.voiced >= voicedSeconds:
			t.promote(src)
			t.note("talker", src, float64(src.track))
		}
	}
}

// weighVoice runs a cumulative sum test over the frames that a source has most of.
func (t *tracker) weighVoice(src *source) {
	for _, other := range t.placed() {
		if t.eStep.now[src.slot] < max(voicedShare, t.eStep.now[other.slot]) {
			return
		}
	}
	power, peak := t.voicing.measure(t.frame, t.sounding(src), t.eStep.share(src), t.floor.Power, &src.timbre)
	src.loudest.Follow(float64(power), level.Decay(t.updateSeconds(), loudestSeconds))
	seconds := t.updateSeconds() * float64(power) / (float64(src.loudest) + faintVoice)
	src.timbre.add(t.voicing.novel, seconds)
	if peak == 0 {
		src.clicks.Add(1, seconds, clickMemory)
	} else {
		src.clicks.Add(0, seconds, clickMemory)
	}
	seconds *= min(max(float64(peak)-leastVoicing, -unvoicedCost), 1)
	t.note("voicing", src, float64(peak))
	src.voiced = min(max(src.voiced+seconds, -mostDoubt), mostDoubt)
}

// retire forgets a non-speech source if it can, and else the talker who has said least for the time since they last spoke.
func (t *tracker) retire() {
	var least *source
	worth := func(s *source) float64 {
		if s.state == nonSpeech {
			return s.lastSpoke - t.clock
		}
		return s.spoken / (1 + t.clock - s.lastSpoke)
	}
	for _, src := range t.placed() {
		if src.state != candidate && (least == nil || worth(src) < worth(least)) {
			least = src
		}
	}
	t.note("retired", least, least.spoken)
	least.state = vacant
	t.list()
}
