package fca

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/stream/engine"
)

// Person 0 leaves place 1 for place 3, and person 1 stays at place 2. Nobody speaks at place 4.
func TestSecondPassHasEachPlaceOnlyWhileSomeoneCanBeThere(t *testing.T) {
	p := newPlan(engine.Spec{Rate: 16000, Mics: 2, Tracks: 2, MostTracks: 2, Offline: true})
	s := &script{cast: emptyCast(), lines: []line{
		{start: 0, end: 1, place: 1}, {start: 30, end: 31, place: 1}, {start: 40, end: 41, place: 2, person: 1}, {start: 60, end: 61, place: 3},
	}}
	var visits []*visit
	for id := range people.Place(4) {
		v := &visit{learned: newLearned(p.mics, p.bins)}
		v.state, v.id, v.place.Gains[0], v.place.Gains[1] = talker, id+1, math.Sqrt2/2, math.Sqrt2/2
		visits = append(visits, v)
	}
	s.schedule(visits)
	tr := newTracker(newScene(p, nil), nil)
	for _, c := range []struct {
		seconds float64
		want    []people.Place
	}{{0, []people.Place{1, 2}}, {20, []people.Place{1, 2}}, {35, []people.Place{1, 2, 3}}, {59, []people.Place{1, 2, 3}}, {70, []people.Place{2, 3}}} {
		s.keepSchedule(tr, c.seconds)
		var got []people.Place
		for _, src := range tr.placed() {
			got = append(got, src.id)
		}
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("places %v at %g s, want %v", got, c.seconds, c.want)
		}
	}
}

func TestAStoredRoomKeepsThePlacesThatNobodyUses(t *testing.T) {
	s := &script{cast: emptyCast(), lines: []line{{start: -24, end: -20, place: 1}, {start: -12, end: -8, place: 2}, {start: 5, end: 6, place: 3}}}
	s.schedule([]*visit{{learned: learned{id: 1}}, {learned: learned{id: 2}}})
	if len(s.visits) != 2 || slices.ContainsFunc(s.visits, func(v *visit) bool { return v.from > 0 || !math.IsInf(v.until, 1) }) {
		t.Error("a stored place is there for only part of the recording")
	}
}
