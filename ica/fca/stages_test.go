package fca

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// twoAlike returns a scene with two talkers at one place, and a frame from there with the given amplitudes.
func twoAlike(first, second float32) (*scene, *frame) {
	ahead := position{Gains: [mostMics]float32{0.707, 0.707}}
	s := seated(2, ahead, ahead)
	for _, src := range s.placed() {
		src.closeMic = people.NoMic
	}
	s.refreshAll()
	f := &frame{x: plane.NewSet(4, s.bins), power: plane.New(s.bins)}
	plane.Fill(f.x.At(0), first)
	plane.Fill(f.x.At(2), second)
	f.x.Power(f.power)
	return s, f
}

func TestAPlaceWithoutOnsetsLearnsLittle(t *testing.T) {
	s, f := twoAlike(1, 1)
	present, absent := s.placed()[0], s.placed()[1]
	absent.presence = 0
	m, e := newMStep(s.plan, func(int) *frame { return f }), &eStep{recent: priors{firstTalker: 0.5, firstTalker + 1: 0.5}}
	for range 2 * m.every {
		m.follow(s, e, false)
	}
	if own, other := plane.Sum(present.weight), plane.Sum(absent.weight); own == 0 || other > own/100 {
		t.Errorf("the place with onsets learned %g, and the other %g", own, other)
	}
}

func TestAPlaceThatHasAnothersSyllablesDoesNotSpeak(t *testing.T) {
	for lag, want := range map[float64]bool{0: false, math.Pi / 2: true} {
		s, _ := twoAlike(1, 1)
		e, f, second := newEStep(s.plan), &frame{power: plane.New(s.bins)}, s.placed()[1]
		plane.Fill(f.power, 1)
		e.recent[second.slot] = 0.4
		for i := range 200 {
			plane.Fill(e.share(s.placed()[0]), float32(1.1+math.Sin(float64(i)/5)))
			plane.Fill(e.share(second), float32(1.1+math.Sin(float64(i)/5+lag))/2)
			e.measure(f, s.sources)
		}
		if e.soundsItself(second) != want {
			t.Errorf("with syllables %.1f radians late, it sounds itself: %v", lag, !want)
		}
	}
}

func TestWhatOnlyACloseMicrophoneHasIsItsOwnersWhateverTheEStepSays(t *testing.T) {
	s, f := twoAlike(1, 0.1)
	owner, other := s.placed()[0], s.placed()[1]
	owner.closeMic, other.closeMic = 0, 1
	w := newWiener(s.plan)
	w.design(f, s, newEStep(s.plan))
	if own, bleed := plane.Sum(w.levels.At(owner.slot)), plane.Sum(w.levels.At(other.slot)); own == 0 || bleed > 0 {
		t.Errorf("the owner's level is %g, and the other's %g", own, bleed)
	}
}

func TestAnOutputGoesToTheOwnerOfItsMicrophone(t *testing.T) {
	s, _ := twoAlike(1, 1)
	for k, src := range s.placed() {
		src.closeMic, src.track = k, k
	}
	m := newMatcher(2, 2)
	a, b := []float32{1, 0}, []float32{0, 1}
	copy(m.signals, [][]float32{a, b, a, b}) // The waveforms say the opposite.
	m.compare()
	m.match([]int{1, 0}, s.placed(), true)
	if m.order[0] != 1 || m.order[1] != 0 {
		t.Errorf("the outputs go to tracks %v", m.order)
	}
}

func TestOnlyWhatSourcesHaveAtOnceIsContested(t *testing.T) {
	for _, c := range []struct {
		name    string
		signals audio.Block
		want    float64
	}{{"silence", audio.Block{{0}, {0}}, 0}, {"one source", audio.Block{{3}, {0}}, 0}, {"equals", audio.Block{{1}, {-1}}, 1}, {"a faint one", audio.Block{{100}, {1}}, 2}} {
		m := newMatcher(1, 1)
		copy(m.signals, c.signals)
		m.compare()
		if got := contested(m.latest); math.Abs(got-c.want) > 0.01 {
			t.Errorf("%s: %g, want %g", c.name, got, c.want)
		}
	}
}

func TestBabbleInAPauseDoesNotSpeakButAQuietGuestDoes(t *testing.T) {
	for once, want := range map[float32]bool{1: false, 0.01: true} {
		s, _ := twoAlike(1, 1)
		e, f, first, second := newEStep(s.plan), &frame{power: plane.New(s.bins)}, s.placed()[0], s.placed()[1]
		plane.Fill(f.power, 1)
		e.recent[second.slot] = 0.4
		for _, then := range [][2]float32{{0, once}, {1, 0}, {0, 0.01}} { // Each lasts for a phrase.
			plane.Fill(e.share(first), then[0])
			plane.Fill(e.share(second), then[1])
			for range s.updates(phraseSeconds) {
				e.measure(f, s.sources)
			}
		}
		if e.soundsItself(second) != want {
			t.Errorf("20 dB under the last talker, a place that once had %g of their power sounds itself: %v", once, !want)
		}
	}
}

func TestSourcesWithOneEnvelopeAreMatchedToTheirTracks(t *testing.T) {
	m := newMatcher(2, 2)
	a, b := []float32{1, 1}, []float32{1, -1}
	copy(m.signals, [][]float32{a, b, b, a})
	m.compare()
	m.match([]int{0, 0}, nil, false)
	if m.order[0] != 1 || m.order[1] != 0 {
		t.Errorf("the outputs go to tracks %v", m.order)
	}
}

func TestSilenceSaysNothingOfWhichOutputIsWhose(t *testing.T) {
	m := newMatcher(2, 2)
	silence, a, b := []float32{0, 0}, []float32{1, 0}, []float32{0, 1}
	copy(m.signals, [][]float32{silence, silence, a, b})
	for range turnSeconds * ticksPerSecond {
		m.compare()
		m.match([]int{0, 1}, nil, true)
	}
	copy(m.signals, [][]float32{b, a, a, b})
	m.compare()
	if m.match([]int{0, 1}, nil, true); m.sure || m.order[0] != 1 || m.order[1] != 0 {
		t.Errorf("the outputs go to tracks %v, and it is sure: %v", m.order, m.sure)
	}
}

func TestOnlyALoneSteadyVoiceCoastsAndOnlyOnce(t *testing.T) {
	s, f := twoAlike(1, 1)
	first, second, power := s.placed()[0], s.placed()[1], plane.Sum(f.power)
	first.track, second.track = 0, 1
	for name, c := range map[string]struct {
		second, power float32
		coasted, want bool
	}{"alone": {0, power, false, true}, "again": {0, power, true, false}, "in overlap": {0.1, power, false, false}, "at an onset": {0, power / 2, false, false}} {
		l := newTracker(s, nil)
		l.eStep.lately[first.slot], l.eStep.recent[second.slot], l.eStep.power, l.eStep.coasted = 0.5, c.second, c.power, c.coasted
		if got := l.mayCoast(f); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAFilterIsOutdatedOnceACovarianceChanges(t *testing.T) {
	s, f := twoAlike(1, 1)
	e, w := newEStep(s.plan), newWiener(s.plan)
	e.run(f, s.sources, s.floor.Power, s.heard)
	w.design(f, s, e)
	e.coast(f, s.sources)
	before := w.outdated(e)
	s.refresh(s.all[noiseSlot])
	if before || !w.outdated(e) {
		t.Errorf("it was outdated before: %t, and after: %t", before, w.outdated(e))
	}
}

func TestABackgroundOutlastsThePlaceThatItIsJoinedTo(t *testing.T) {
	s, _ := twoAlike(1, 1)
	first, rival := s.placed()[0], s.placed()[1]
	first.id, rival.id, rival.rivalOf, rival.spoken, rival.background = 1, 2, 1, exchangeSeconds, true
	newTracker(s, nil).reconcile()
	if left := s.placed(); len(left) != 1 || !left[0].background || left[0].rivalOf != 0 {
		t.Errorf("%d places are left, and the first is background: %t", len(left), left[0].background)
	}
}
