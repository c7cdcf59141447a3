package fca_test

import (
	"fmt"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/stream"
)

var modes = map[string]stream.Config{"live": live, "offline": offline}

// from puts a person's turns at some places, in rotation.
func from(person room.Source, places ...room.Point) room.Source {
	for i := range person.Turns {
		person.Turns[i].Place = places[i%len(places)]
	}
	return person
}

func TestTwoPeopleInOneDirectionGetATrackEach(t *testing.T) {
	roomtest.SkipUnderRace(t)
	near, far := from(room.Person(0, 0.3, 6, 12.5, 16), room.At(60, 0.7)), from(room.Person(1, 6.5, 12, 16.5, 20), room.At(60, 1.5))
	for _, c := range []struct {
		mics   []room.Point
		floors map[string]float64
	}{
		{room.Pair(), map[string]float64{"offline": 18}}, // Live, two microphones often fail at this.
		{room.Puck(), map[string]float64{"live": 6, "offline": 17.5}},
	} {
		rec := roomtest.Render(t, room.Gathering(c.mics, 20, near, far))
		for mode, floor := range c.floors {
			t.Run(fmt.Sprint(len(c.mics), " microphones ", mode), func(t *testing.T) {
				tracks, s := separate(t, modes[mode], rec.Mix)
				if got := s.People(); len(got) != 2 {
					t.Errorf("the people are %+v", got)
				}
				roomtest.AtLeast(t, "the SDR of the second turns", rec.Turns(tracks, 12.2, 0).SDR, floor)
			})
		}
	}
}

func TestSomeoneWhoLeansOrTurnsKeepsOneTrack(t *testing.T) {
	roomtest.SkipUnderRace(t)
	turner := room.Person(1, 0.3, 16)
	turner.Head.Turn = 70
	leaner := from(room.Person(0, 0.3, 5, 5.5, 11, 11.5, 16), room.At(60, 1), room.At(60, 0.7), room.At(60, 1.2))
	for name, c := range map[string]struct {
		person room.Source
		floors map[string]float64
	}{
		"leans": {leaner, map[string]float64{"live": 9.5, "offline": 25}}, // Live, a new place is on trial for a moment.
		"turns": {turner, map[string]float64{"live": 23, "offline": 24}},
	} {
		rec := roomtest.Render(t, room.Gathering(room.Puck(), 16, c.person))
		for mode, floor := range c.floors {
			t.Run(name+" "+mode, func(t *testing.T) {
				tracks, s := separate(t, modes[mode], rec.Mix)
				if got := s.People(); len(got) != 1 {
					t.Errorf("the people are %+v", got)
				}
				roomtest.AtLeast(t, "the SDR", rec.Turns(tracks, 0, 0).SDR, floor)
			})
		}
	}
}
