package fca

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/stream/engine"
)

func TestAnEchosDelayIsOutvotedAndHidesNobody(t *testing.T) {
	const mics, echo = 4, 3e-3
	gains, r := [mostMics]float32{0.5, 0.5, 0.5, 0.5}, ruler{mics, 1, finestDelay}
	talker := position{Delays: [mostMics]float32{0, 130e-6, 130e-6, 0}, Gains: gains}
	across := position{Delays: [mostMics]float32{130e-6, 0, 0, 130e-6}, Gains: gains}
	echoing := talker
	echoing.Delays[1] = echo

	p := place{position: echoing, Weight: placeMemory}
	if d := p.distance(&across, r); d < mostReach {
		t.Errorf("someone across the table is only %.2f away", d)
	}
	for range 5 {
		p.add(&sighting{talker, placeMemory / 2}, placeMemory, mics)
	}
	p.add(&sighting{echoing, placeMemory / 2}, placeMemory, mics)
	if miss := math.Abs(float64(p.Delays[1] - p.Delays[2])); miss > farDelay/2 {
		t.Errorf("after five true sightings and a false one, a delay is %.0f µs out", 1e6*miss)
	}
}

func TestNobodyCrossesASquareArrayInOneStep(t *testing.T) {
	s := newScene(newPlan(engine.Spec{Rate: speechRate, Mics: 4, Tracks: 4, MostTracks: 4, Delay: 160}), nil)
	at := func(degrees float64) (p position) {
		for m := range s.mics {
			p.Delays[m], p.Gains[m] = float32(-70e-6*math.Cos((degrees+90*float64(m))*math.Pi/180)), 0.5
		}
		return p
	}
	walker := s.all[firstTalker]
	walker.state, walker.place.position, walker.anchor.position, s.clock = talker, at(45), at(15), 1
	s.list()
	if s.owner(new(at(90)), nil) != walker || s.owner(new(at(225)), nil) != nil {
		t.Error("want a walker to reach 45° on, and not the far side")
	}
}
