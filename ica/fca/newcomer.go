package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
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
	if best.Weight < leastPlace || tr.source != nil && (tr.gain > t.enoughGain/4 && tr.idle < phraseSeconds/4 || best.Weight < tr.source.place.Weight) {
		return
	}
	t.propose(*best)
	best.Weight = 0
}

// propose starts the trial of a place.
func (t *tracker) propose(at place) *source {
	t.dismiss()
	src := t.occupy(candidate)
	t.places++
	src.id = t.places
	src.place, src.anchor = at, at
	t.findMics(src)
	src.mic = t.micFor(src)
	t.list()
	t.refresh(src)
	t.trial = trial{source: src}
	t.eStep.expect(src)
	t.note("candidate", src, float64(src.place.Weight))
	return src
}

// occupy starts a source in a vacant slot, of which nothing is remembered.
func (t *tracker) occupy(state sourceState) *source {
	src := t.all[slices.IndexFunc(t.all[:], func(s *source) bool { return s.state == vacant })]
	t.mStep.forget(t.scene, src.slot)
	t.segmenter.forget(src.slot)
	t.detectors.forget(src.slot)
	t.eStep.forget(src.slot)
	src.start(state)
	return src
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
	case tr.gain > t.enoughGain:
		t.admit(gain)
	case tr.idle > phraseSeconds, tr.source.rivalOf != 0 && tr.source.spoken > phraseSeconds: // It would come to fit by learning.
		t.dismiss()
	}
}

// mayBlend reports whether two talkers sound at once where gains tell places apart: in a mix, or at close microphones.
// Together they then pass for a third between them, who has no microphone but theirs.
func (t *tracker) mayBlend() bool {
	mic := t.trial.source.closeMic
	taken := mic == people.NoMic || t.countPeople(func(src *source) bool { return src.closeMic == mic }) > 0
	sounding := t.countPeople(func(src *source) bool { return t.eStep.lately[src.slot] > leastActive })
	return sounding > 1 && (taken && t.closeMiked() || t.prospects.roomless && t.talkers() >= t.heard)
}

// gainScale is about how the evidence in a cell grows with the microphones.
func (s *scene) gainScale() float64 { return float64(sqrt(float32(max(1, s.heard-1)))) }

// admit makes the candidate a place.
func (t *tracker) admit(gain float64) {
	src := t.trial.source
	t.link(src)
	t.linkRival(src, gain)
	t.trial.source = nil
	if len(t.placed()) > mostPlaces {
		t.retire()
	}
	src.state, src.lastSpoke = nonSpeech, t.clock
	t.refresh(src)
	t.note("source", src, 0)
}

// hearVoices makes a talker of each source that has sounded like speech, and forgets the others once they have fallen silent.
func (t *tracker) hearVoices() {
	if room := t.all[roomSlot]; t.eStep.unexplained(t.placed()) > 0 {
		t.weighSpeech(room)
		room.voiced = max(0, room.voiced)
	} else {
		room.voiced *= 1 - t.updateSeconds()/syllableSeconds
	}
	for _, src := range t.placed() {
		if !src.confirmed {
			t.weighSpeech(src)
		}
		if src.state == talker {
			continue
		}
		t.lend(src)
		switch {
		case src.state == candidate:
		case t.clock-src.lastSpoke > exchangeSeconds:
			src.state = vacant
			t.list()
			return
		case src.voiced >= speechEnough && (t.script != nil || t.segmenter.places[src.slot].open):
			t.promote(src)
			t.note("talker", src, float64(src.track))
		}
	}
}

// weighSpeech runs a cumulative sum test of the speech model's word on a source.
func (t *tracker) weighSpeech(src *source) {
	if !t.eStep.sounds(src) {
		return
	}
	t.note("speech", src, float64(src.speech))
	src.voiced += t.updateSeconds() * float64(src.speech-leastSpeech)
	doubt := min(youngSeconds, max(0, src.spoken-syllableSeconds)) // The model takes a moment to hear a first word.
	src.voiced = min(max(src.voiced, -doubt), youngSeconds)
	src.confirmed = src.state == talker && src.voiced > wordSeconds
}

// retire forgets a non-speech source if it can, and else the place that has had least speech for the time since its last.
// Everyone's latest place goes last.
func (t *tracker) retire() {
	var least *source
	worth := func(s *source) float64 {
		if s.state == nonSpeech {
			return s.lastSpoke - t.clock
		}
		if !slices.ContainsFunc(t.placed(), func(other *source) bool {
			return other != s && other.person == s.person && other.lastSpoke >= s.lastSpoke
		}) {
			return 1 + s.spoken/(1+t.clock-s.lastSpoke)
		}
		return s.spoken / (s.spoken + 1 + t.clock - s.lastSpoke)
	}
	for _, src := range t.placed() {
		if src.state != candidate && (least == nil || worth(src) < worth(least)) {
			least = src
		}
	}
	t.note("retired", least, least.spoken)
	t.drop(least)
}

// drop forgets a place.
func (t *tracker) drop(src *source) {
	src.state = vacant
	t.list()
}
