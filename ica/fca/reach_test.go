package fca_test

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

func TestAReversedOrLoudMicrophoneCostsNothing(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, mics := range [][]room.Point{room.Pair(), room.Puck()} {
		rec := roomtest.Render(t, room.Conversation(3, mics, 16, 3))
		tracks, _ := separate(t, live, rec.Mix)
		want := rec.Turns(tracks, 0, 0).SDR
		for _, gain := range []float32{-1, 4} {
			mix := slices.Clone(rec.Mix)
			mix[1] = changed(mix[1:2], func(v float32) float32 { return gain * v })[0]
			tracks, _ := separate(t, live, mix)
			for k, samples := range tracks { // A track that sounds like a reversed microphone is reversed.
				if vec.Dot(samples, rec.Mix[1]) < 0 {
					vec.Scale(tracks[k], samples, -1)
				}
			}
			if got := rec.Turns(tracks, 0, 0); got.SDR < want-2.5 || got.Sounding != 3 {
				t.Errorf("a gain of %v on one of %d turned %.1f dB into %+v", gain, len(mics), want, got)
			}
		}
	}
}

func TestSomeoneWhoSwaysBetweenASpacedPairIsOnePerson(t *testing.T) {
	roomtest.SkipUnderRace(t)
	person := room.Person(0, 0.5, 4, 6, 10, 12, 16)
	for i := range person.Turns {
		person.Turns[i].Place = room.At(88.5+3*float64(i%2), 1.3)
	}
	rec := roomtest.Render(t, room.Gathering(room.Ring(2, 0.25), 16, person))
	tracks, _ := separate(t, live, rec.Mix)
	if got := rec.Turns(tracks, 0, 0); got.Sounding != 1 || got.SDR < 15 {
		t.Errorf("got %+v", got)
	}
}

func TestAWalkerInCompanyKeepsTheirTrackThroughAPause(t *testing.T) {
	roomtest.SkipUnderRace(t)
	walker := room.Walker(0, 0.3, 7)
	back := walker.Turns[0]
	back.Start, back.Stop, back.Place, back.Walk = 10, 15, room.At(75, 1.3), nil
	back.Place.Z = walker.Turns[0].Place.Z
	walker.Turns = append(walker.Turns, back)
	rec := roomtest.Render(t, room.Gathering(room.Ring(6, 0.046), 15, walker, room.Person(2, 2, 13)))
	for _, config := range []stream.Config{live, offline} {
		tracks, _ := separate(t, config, rec.Mix)
		if got := rec.Turns(tracks, 0, 0); got.Sounding != 2 || got.SDR < 8 {
			t.Errorf("offline %v: got %+v", config.Offline, got)
		}
	}
}

func TestTheEdgeOfDigitalSilenceIsNobodysOnset(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix, cuts := roomtest.Render(t, room.Gathering(room.Pair(), 8, room.Person(0))).Mix, 0
	for from := rate; from < 7*rate; from += rate / 2 {
		clear(mix[0][from:][:rate/10])
		clear(mix[1][from:][:rate/10])
	}
	config := live
	config.Engine = fca.Traced(func(e fca.Event) {
		if into := math.Mod(e.Seconds, 0.5); e.Kind == "sighting" && e.Seconds > 1 && e.Seconds < 7 && into > 0.005 && into < 0.05 {
			cuts++
		}
	})
	separate(t, config, mix)
	if cuts > 0 {
		t.Errorf("%d cuts were sighted", cuts)
	}
}
