package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// challenge puts a second place on trial beside one whose sound no longer has its signature. Either its talker
// has leaned, or someone else is speaking from the same direction. What has come since goes to the second, and the first unlearns it.
func (t *tracker) challenge(f *frame) {
	if t.trial.source != nil && t.trial.source.rivalOf != 0 {
		return
	}
	for _, src := range t.placed() {
		own := &t.mStep.signatures.of[src.slot]
		if src.state != talker || own.surprise < enoughSurprise || src.closeMic != people.NoMic || t.lacksMic(f, src) {
			continue
		}
		t.note("surprise", src, own.surprise)
		own.surprise = 0
		rival := t.propose(src.place)
		rival.rivalOf = src.id
		t.blur(rival.sum, own.fresh, &src.place.position)
		rival.sum.Normalise(floor.Silence, t.sums, t.load)
		rival.sum.Mix(rival.sum, rival.sum, wordSeconds, 0)
		t.refresh(rival)

		src.sum.Copy(own.settled.sum)
		copy(src.weight, own.settled.weight)
		src.place, src.anchor = own.settled.place, own.settled.anchor
		t.findMics(src)
		t.refresh(src)
		return
	}
}

// lacksMic reports whether a frame is far fainter at one microphone than a place's sound should be. That one may have
// failed, and is then soon left out.
func (s *scene) lacksMic(f *frame, src *source) bool {
	gains := s.sensitivities.heard(&src.anchor.position, s.mics)
	for m, ok := range s.usable {
		f.x.Numbers(m, m+1).Power(s.sums)
		if ok && square(closeLead)*plane.Sum(s.sums) < plane.Sum(f.power)*square(gains[m]) {
			return true
		}
	}
	return false
}

// linkRival follows link. The more a rival gains over the place that it has challenged, the further from it it is.
// But newcomers grow rarer as a meeting goes on, and leans do not.
func (t *tracker) linkRival(src *source, gain float64) {
	first := t.find(src.rivalOf)
	if first == nil || t.setsApart(first) {
		return
	}
	near := max(leanGain/(leanGain+gain), t.talked/(t.talked+rivalSeconds))
	for i := range src.links {
		src.links[i].Nearness = min(src.links[i].Nearness, near)
	}
	src.addLink(people.Link{Place: first.id, Nearness: near})
}

// find returns the source of a place, or nil.
func (s *scene) find(id people.Place) *source {
	if i := slices.IndexFunc(s.placed(), func(src *source) bool { return src.id == id }); i >= 0 {
		return s.placed()[i]
	}
	return nil
}

// reconcile joins a rival to the place that it challenged, once it has turned out to be the same person's.
func (t *tracker) reconcile() {
	for _, src := range t.placed() {
		first := t.find(src.rivalOf)
		if first == nil || src.state != talker || first.person != src.person || max(src.spoken, t.clock-src.lastSpoke) < exchangeSeconds {
			continue
		}
		if src.background { // That took long to find out.
			src.rivalOf = 0
			first, src = src, first
		}
		first.sum.Mix(first.sum, src.sum, 1, 1)
		vec.MulAdd(first.weight, src.weight, 1)
		t.refresh(first)
		t.note("reconciled", src, src.spoken)
		t.drop(src)
		return
	}
}

// areRivals reports whether one of two places was found by the other's signature, and both are still there.
func (s *scene) areRivals(src *source, id people.Place) bool {
	return slices.ContainsFunc(s.placed(), func(other *source) bool {
		return other.id == id && (other.rivalOf == src.id || src.rivalOf == id)
	})
}
