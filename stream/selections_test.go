package stream_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

// weakest returns the least level of a sound against another, in dB, over each two seconds of a span.
func weakest(got, want []float32, from, to float64) float64 {
	least := math.Inf(1)
	for ; from+2 <= to; from += 2 {
		least = min(least, roomtest.Above(span(got, from, from+2), span(want, from, from+2)))
	}
	return least
}

func TestSomeoneWhoNeverPausesIsNotTurnedDown(t *testing.T) {
	roomtest.SkipUnderRace(t)
	babble := []room.Source{room.Person(0)}
	for i := range 5 {
		babble = append(babble, room.Source{Voice: 5 + i, Level: -14, Turns: []room.Turn{{Place: room.At(30+70*float64(i), 1.8)}}})
	}
	for name, c := range map[string]struct {
		scene room.Scene
		least float64
	}{
		"monologue": {room.Gathering(room.Puck(), 32, room.Person(1)), 22},
		"in babble": {room.Gathering(room.Pair(), 32, babble...), 8},
	} {
		t.Run(name, func(t *testing.T) {
			rec := roomtest.Render(t, c.scene)
			s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: len(rec.Mix), ExtraTracks: true, ForegroundOnly: true})
			_, selections := selecting(t, s, rec.Mix, 4096)
			got, want := selections[stream.ForegroundSelection], rec.Images[0][0]
			roomtest.AtLeast(t, "the weakest two seconds", weakest(got, want, 0, 32), -3)
			roomtest.AtLeast(t, "the talker at the end", roomtest.Fidelity(span(got, 20, 32), span(want, 20, 32)), c.least)
		})
	}
}

func TestBackgroundChangesFollowATelevision(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const off = 20
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 36, room.Person(0, 24, 28), room.Source{Voice: 3, Turns: []room.Turn{{Stop: off, Place: room.At(200, 1.8)}}}))
	s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 4, ExtraTracks: true, ForegroundOnly: true})
	tracks, selections := selecting(t, s, rec.Mix, 4096)
	changes := s.BackgroundChanges(nil)
	if len(changes) != 2 || !changes[0].Background || changes[1].Background || changes[0].Track != changes[1].Track {
		t.Fatalf("the changes are %+v", changes)
	}
	start, end, foreground := float64(changes[0].Frame)/testRate, float64(changes[1].Frame)/testRate, selections[stream.ForegroundSelection]
	roomtest.AtMost(t, "the start's second", start, 16)
	roomtest.AtLeast(t, "the end's second", end, off)
	roomtest.AtLeast(t, "the foreground before the start", weakest(foreground, rec.Mix[0], start-2.5, start), -3)
	roomtest.AtMost(t, "the foreground after it", roomtest.Above(span(foreground, start+1, off), span(rec.Mix[0], start+1, off)), -10)
	roomtest.AtLeast(t, "the television's track", weakest(tracks[changes[0].Track], rec.Mix[0], start, off), -3)
	roomtest.AtLeast(t, "the person afterwards", weakest(foreground, rec.Images[0][0], 24, 28), -3)
}

func TestThePersonSelectionKeepsOnePersonWhoMovesWhoeverSpeaksFirst(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, annaStarts := range []float64{0, 6} {
		anna, colleague := room.Person(0, annaStarts+0.3, annaStarts+5.7, 12.3, 16, 21, 26), room.Person(1, 6.3-annaStarts, 11.7-annaStarts, 16.5, 20.5)
		anna.Turns[1].Place.X += 0.25
		anna.Turns[2].Place = room.Seat(2)
		rec := roomtest.Render(t, room.Gathering(room.Pair(), 26, anna, colleague))
		for _, offline := range []bool{false, true} {
			t.Run(fmt.Sprint("from ", annaStarts, " s, offline ", offline), func(t *testing.T) {
				s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 2, ExtraTracks: true, Offline: offline})
				if err := s.Enrol("Anna", testdata.Voice(0)[15*testRate:], testRate); err != nil {
					t.Fatal(err)
				}
				if err := s.Follow("Anna"); err != nil {
					t.Fatal(err)
				}
				_, selections := selecting(t, s, rec.Mix, 4096)
				got := selections[stream.PersonSelection]
				for _, turn := range anna.Turns {
					roomtest.AtLeast(t, "Anna", weakest(got, rec.Images[0][0], turn.Start, turn.Stop), -3)
				}
				for _, turn := range colleague.Turns {
					roomtest.AtMost(t, "the colleague after two seconds", roomtest.Above(span(got, turn.Start+2, turn.Stop), span(rec.Mix[0], turn.Start+2, turn.Stop)), -33)
				}
			})
		}
	}
}

func TestOnlySomeoneKnownCanBeFollowed(t *testing.T) {
	s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 2})
	if err := s.Follow("Anna"); err == nil {
		t.Error("a stranger is followed")
	}
	if _, selections := selecting(t, s, talk(2, testRate/2), 4096); slices.Max(selections[stream.PersonSelection]) > 0 {
		t.Error("nobody is followed, and yet someone is heard")
	}
}
