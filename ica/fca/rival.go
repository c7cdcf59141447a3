package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// challenge puts a second place on trial beside one whose sound no longer has its signature. Either its talker
// has leaned, or someone else is speaking from the same direction.
func (t *tracker) challenge() {
	if t.trial.source != nil && t.trial.source.rivalOf != 0 {
		return
	}
	for _, src := range t.placed() {
		if own := &t.mStep.signatures.of[src.slot]; src.state == talker && own.surprise > enoughSurprise && src.closeMic == people.NoMic {
			t.note("surprise", src, own.surprise)
			own.surprise = 0
			rival := t.propose(src.place)
			rival.rivalOf = src.id
			t.blur(rival.sum, src.covariance, &src.place.position)
			rival.sum.Mix(rival.sum, rival.sum, blurWeight, 0)
			t.refresh(rival)
			return
		}
	}
}

// linkRival follows link. Newcomers grow rarer as a meeting goes on, and leans do not. In the middle of a turn, it
// is mostly a turn of the head.
func (t *tracker) linkRival(src *source) {
	first, near := t.rivalled(src), max(rivalNear, t.talked/(t.talked+rivalSeconds))
	if first != nil && !t.spec.Offline && t.clock-first.lastPaused > wordPause {
		near = max(near, turnNear)
	}
	for i := range src.links {
		src.links[i].Nearness = min(src.links[i].Nearness, near)
	}
	if first != nil {
		src.addLink(people.Link{Place: first.id, Nearness: near})
	}
}

// reconcile joins a rival to the place that it challenged, once it has turned out to be the same person's, or only to have
// part of that place's voice.
func (t *tracker) reconcile() {
	for _, src := range t.placed() {
		first := t.rivalled(src)
		if first == nil {
			continue
		}
		same := src.state == talker && first.person == src.person && (src.spoken > reconcileSeconds || t.clock-src.lastSpoke > nonSpeechSeconds)
		if part := src.state == nonSpeech && src.spoken > wordPause && t.eStep.echoOf[src.slot] == first; !same && !part {
			continue
		}
		first.sum.Mix(first.sum, src.sum, 1, 1)
		vec.MulAdd(first.weight, src.weight, 1)
		t.refresh(first)
		t.note("reconciled", src, src.spoken)
		t.drop(src)
		return
	}
}

// rivalled returns the place that a source has challenged, or nil unless that is still a person's.
func (s *scene) rivalled(src *source) *source {
	for _, other := range s.placed() {
		if other.id == src.rivalOf && !s.setsApart(other) {
			return other
		}
	}
	return nil
}

// areRivals reports whether one of two places was found by the other's signature, and both are still there.
func (s *scene) areRivals(src *source, id people.Place) bool {
	return slices.ContainsFunc(s.placed(), func(other *source) bool {
		return other.id == id && (other.rivalOf == src.id || src.rivalOf == id)
	})
}

// hasRival is like areRivals, for any other place.
func (s *scene) hasRival(src *source) bool {
	return slices.ContainsFunc(s.placed(), func(other *source) bool { return other.rivalOf == src.id || src.rivalOf == other.id })
}
