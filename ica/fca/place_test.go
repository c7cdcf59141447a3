package fca

import (
	"math"
	"testing"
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
