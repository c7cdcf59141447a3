package fca

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

func TestAnEchosDelayMovesAPlaceLittleAndHidesNobody(t *testing.T) {
	const mics, echo = 4, 3e-3
	gains, r := [mostMics]float32{0.5, 0.5, 0.5, 0.5}, ruler{mics: mics, gainWeight: 1, finest: finestDelay, angle: liveStrictness.finestAngle}
	talker := position{Delays: [mostMics]float32{0, 130e-6, 130e-6, 0}, Gains: gains}
	across := position{Delays: [mostMics]float32{130e-6, 0, 0, 130e-6}, Gains: gains}
	echoing := talker
	echoing.Delays[1] = echo

	if d := echoing.distance(&across, r); d < mostReach {
		t.Errorf("someone across the table is only %.2f away", d)
	}
	p := place{position: talker, Weight: placeMemory}
	p.add(&sighting{echoing, placeMemory / 2}, placeMemory, mics)
	if miss := math.Abs(float64(p.Delays[1] - p.Delays[2])); miss > farDelay/2 {
		t.Errorf("after a false sighting, a delay is %.0f µs out", 1e6*miss)
	}
}

func TestDelaysDoNotDriftHoweverLongSomeoneSpeaks(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), place{position: atPair(100e-6)}
	for range 10000 {
		p.add(&sighting{atPair(100e-6 + 30e-6*float32(random.NormFloat64())), placeMemory}, placeMemory, 2)
	}
	if most := vec.Peak(p.Delays[:]); most > 300e-6 {
		t.Errorf("a delay has reached %.0f µs", 1e6*most)
	}
}

func TestAStoredPlaceWhoseDelaysHaveDriftedOpens(t *testing.T) {
	s := seated(2, position{Delays: [mostMics]float32{-3, -3 + 100e-6}, Gains: atPair(0).Gains})
	k, loaded := newStore(s.plan), newLearned(s.mics, s.bins)
	var file bytes.Buffer
	k.writeSource(&stored.Writer{To: &file}, &s.placed()[0].learned)
	r := &stored.Reader{From: &file}
	k.readSource(r, &loaded, firstTalker)
	if d := loaded.place.distance(new(atPair(100e-6)), s.ruler); r.Err != nil || d > 0.01 {
		t.Errorf("it is %.2f away, with the error %v", d, r.Err)
	}
}

func TestNobodyCrossesASquareArrayInOneStep(t *testing.T) {
	at := func(degrees float64) (p position) {
		for m := range 4 {
			p.Delays[m], p.Gains[m] = float32(-70e-6*math.Cos((degrees+90*float64(m))*math.Pi/180)), 0.5
		}
		return p
	}
	s := seated(4, at(15))
	walker := s.all[firstTalker]
	walker.place.position = at(45)
	if s.owner(new(at(75)), &priors{}) != walker || s.owner(new(at(225)), &priors{}) != nil {
		t.Error("want a walker to reach 30° on, and not the far side")
	}
}

// atPair returns a position that two microphones hear equally, the second some seconds later.
func atPair(delay float32) position {
	return position{Delays: [mostMics]float32{0, delay}, Gains: [mostMics]float32{0.707, 0.707}}
}

// seated returns a scene whose talkers are known well, at some positions.
func seated(mics int, positions ...position) *scene {
	s := newScene(newPlan(engine.Spec{Rate: speechRate, Mics: mics, Tracks: mics, MostTracks: mostTalkers, Delay: 160}), nil)
	for i, p := range positions {
		src := s.all[firstTalker+i]
		src.state, src.place.position, src.anchor.position, src.spoken = talker, p, p, 2*youngSeconds
		s.findMics(src)
		src.mic = s.micFor(src)
	}
	s.clock = 10
	s.list()
	s.gauge()
	return s
}

func TestSomeoneWhoLeansInSilenceIsNotTheirNeighbour(t *testing.T) {
	s := seated(2, atPair(0), atPair(300e-6))
	if s.owner(new(atPair(55e-6)), &priors{}) != s.all[firstTalker] || s.owner(new(atPair(-110e-6)), &priors{}) != nil {
		t.Error("want a lean of 10° to be the same person, and a seat 20° away another")
	}
}

func TestSomeoneWhoMovesIsLinkedToPlacesFurtherOff(t *testing.T) {
	nearness := func(roaming float32) float64 {
		s := seated(2, atPair(0), atPair(110e-6))
		known, found := s.all[firstTalker], s.all[firstTalker+1]
		known.id, known.roaming, known.lastSpoke, found.state = 1, roaming, s.clock, nonSpeech
		s.link(found)
		return found.links[0].Nearness
	}
	if still, walking := nearness(2e-6), nearness(30e-6); still > 0.1 || walking < 0.7 {
		t.Errorf("a place 20° on is %.2f near to someone seated, and %.2f to a walker", still, walking)
	}
}

func TestASightingGoesFirstToAPlaceThatAScriptHasSpeaking(t *testing.T) {
	s := seated(2, atPair(0), atPair(20e-6))
	scripted := s.all[firstTalker+1]
	before := s.owner(new(atPair(0)), &priors{})
	scripted.scripted = true
	if before == scripted || s.owner(new(atPair(0)), &priors{}) != scripted || s.owner(new(atPair(-300e-6)), &priors{}) != nil {
		t.Error("want the nearest place without a script, and with one the scripted place if that is in reach")
	}
}
