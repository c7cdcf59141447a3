package fca

import (
	"testing"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/stream/engine"
)

func TestATalkerKeepsTheTrackThatTheirOwnMicrophonePassesTo(t *testing.T) {
	for name, c := range map[string]struct {
		gains [mostMics]float32
		want  int
	}{"close": {[mostMics]float32{0.98, 0.14, 0.14}, 0}, "distant": {[mostMics]float32{0.58, 0.58, 0.58}, 1}} {
		l := newTracker(newScene(newPlan(engine.Spec{Rate: speechRate, Mics: 3, Tracks: 3, MostTracks: 3, Delay: 160}), nil), nil)
		src := l.all[firstTalker]
		src.state, src.track, src.anchor.Gains, l.seats[0].track = talker, 0, c.gains, 0
		l.list()
		l.findMics(src)
		l.adapt([]bool{false, true, true}, []bool{true, false, false})
		if src.track != c.want {
			t.Errorf("a %s talker went to track %d, want %d", name, src.track, c.want)
		}
	}
}

func TestThePlaceThatIsForgottenIsASpareOneAndThenFreesItsTrack(t *testing.T) {
	l := newTracker(seated(2, make([]position, mostPlaces+1)...), nil)
	for i, src := range l.placed() {
		src.person, src.lastSpoke = min(i, mostPlaces-1), float64(i)/2
		l.seats[src.person].track = noTrack
		if i < mostTalkers {
			l.seats[i].track = i
		}
	}
	spare, oldest := l.placed()[mostPlaces-1], l.placed()[0]
	l.retire()
	if spare.state != vacant || l.takeOver() != noTrack {
		t.Fatal("want someone's older place to go before anyone's only one, and every track to stay")
	}
	l.retire()
	spare.state = candidate
	l.list()
	if oldest.state != vacant || l.takeOver() != 0 {
		t.Error("want whoever has been silent longest to go next, and their track to be free")
	}
}

func TestTheOwnerOfAMicrophoneTakesItsTrackOnlyFromSomeoneWhoHasHardlySpoken(t *testing.T) {
	between, near := position{Gains: [mostMics]float32{0.707, 0.707}}, position{Delays: [mostMics]float32{0, 3e-3}, Gains: [mostMics]float32{0.99, 0.14}}
	for spoken, want := range map[float64]int{syllableSeconds: 0, turnSeconds: 1} {
		tr := newTracker(seated(2, between, near), nil)
		first, owner := tr.all[firstTalker], tr.all[firstTalker+1]
		for _, src := range tr.placed() {
			src.person, src.track, src.closeMic = people.Nobody, noTrack, people.NoMic
		}
		first.spoken, owner.closeMic = spoken, 0
		tr.seat(first, 0, people.Nobody)
		if tr.seat(owner, 1, people.Nobody); first.track != 0 || owner.track != want {
			t.Errorf("after %g s on track %d, the owner gets track %d, want %d", spoken, first.track, owner.track, want)
		}
	}
}
