package fca_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

// visiting returns someone who speaks as a room.Person does, from the given seat in each turn.
func visiting(voice int, seats []int, seconds ...float64) room.Source {
	person := room.Person(voice, seconds...)
	for i, seat := range seats {
		person.Turns[i].Place = room.Seat(seat)
	}
	return person
}

// loudest returns the track that has most of a span, in seconds.
func loudest(tracks audio.Block, from, to float64) (best int) {
	for k := range tracks {
		if level(tracks[k], from, to) > level(tracks[best], from, to) {
			best = k
		}
	}
	return best
}

func TestPeopleKeepTheirTracksWhereverTheySit(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for name, c := range map[string]struct {
		first, second []int // Seats.
		least         float64
	}{
		"one moves":    {[]int{0, 0, 2}, []int{1, 1, 1}, 24},
		"they swap":    {[]int{0, 0, 1}, []int{1, 1, 0}, 24},
		"in one place": {[]int{0, 0, 0}, []int{0, 0, 0}, 22},
	} {
		rec := roomtest.Render(t, room.Gathering(room.Pair(), 46, visiting(0, c.first, 0.3, 7, 15, 22, 31, 38), visiting(1, c.second, 7.7, 14.3, 22.7, 29, 38.7, 46)))
		tracks, _ := separate(t, offline, rec.Mix)
		got := rec.Turns(tracks, 0, 0)
		if got.SDR < c.least || got.Sounding != 2 {
			t.Errorf("%s: got %+v", name, got)
		}
		tracks, _ = separate(t, live, rec.Mix)
		if first, second := loudest(tracks, 35, 38), loudest(tracks, 43, 46); first != 0 || second != 1 {
			t.Errorf("%s: live, the last turns end on tracks %d and %d", name, first, second)
		}
	}
}

func TestLiveSaysWhenANewcomerWasSomeoneKnown(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 30, visiting(0, []int{0, 2}, 0.3, 12, 24, 30), room.Person(1, 12.5, 22)))
	_, s := separate(t, live, rec.Mix)
	if got := s.Merges(nil); !slices.Equal(got, []stream.Merge{{Talker: 3, Into: 1}}) || len(s.People()) != 2 {
		t.Errorf("the merges are %+v, which leave %+v", got, s.People())
	}
}

func TestClipsNameThoseWhoArePresent(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 16, room.Person(0, 0.3, 8), room.Person(1, 8, 16)))
	for _, config := range []stream.Config{live, offline} {
		s := start(t, config, 2)
		if err := s.Enrol("Ben", testdata.Voice(1)[12*rate:], rate); err != nil {
			t.Fatal(err)
		}
		if err := s.Enrol("Carla", append(make([]float32, 9*rate), testdata.Voice(2)[:2*rate]...), rate); err == nil || !strings.Contains(err.Error(), "at least 3") {
			t.Errorf("2 s of speech gave %v", err)
		}
		if err := s.Survey(context.Background(), &tape{rest: rec.Mix, rate: rate}); err != nil {
			t.Fatal(err)
		}
		if !config.Offline {
			finish(s, rec.Mix)
		}
		if got := s.People(); !slices.Equal(got, []stream.Person{{Talker: 1}, {Talker: 2, Track: 1, Name: "Ben"}}) {
			t.Errorf("offline %v: got %+v", config.Offline, got)
		}
	}
}

func TestPeopleWhoShareATrackAreAllListed(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 24, room.Person(0, 0.3, 7), room.Person(1, 7.3, 14), room.Person(2, 14.3, 24)))
	_, s := separate(t, stream.Config{Sources: 2}, rec.Mix)
	if got := s.People(); len(got) != 3 || got[0].Track != 0 || got[1].Track != 1 || got[2].Track > 1 {
		t.Errorf("three people on two tracks are %+v", got)
	}
	next := start(t, stream.Config{Sources: 2}, 2)
	if err := next.LoadRoom(bytes.NewReader(saved(t, s))); err != nil {
		t.Fatal(err)
	}
	if got := next.People(); len(got) != 2 {
		t.Errorf("before anyone has spoken, the room's people on tracks are %+v", got)
	}
}

func TestGivenTurnsDecideWhoIsWho(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Pair(), 16, room.Person(0, 0.3, 4, 12.3, 16), room.Person(1, 3, 12)))
	s := start(t, offline, 2)
	if err := s.FollowTurns([]stream.Turn{{Name: "Ben", Start: 3, End: 12}, {Name: "Anna", Start: 0.3, End: 4}, {Name: "Twin", Start: 12.3, End: 99}}); err != nil {
		t.Fatal(err)
	}
	if err := s.Survey(context.Background(), &tape{rest: rec.Mix, rate: rate}); err != nil {
		t.Fatal(err)
	}
	tracks := finish(s, rec.Mix)
	want := []stream.Person{{Talker: 1, Name: "Anna"}, {Talker: 2, Track: 1, Name: "Ben"}, {Talker: 3, Track: 2, Name: "Twin"}}
	got := rec.Turns(tracks, 0, 12)
	if !slices.Equal(s.People(), want) || got.SDR < 18 || level(tracks[2], 12.5, 16) < level(tracks[0], 12.5, 16)+25 {
		t.Errorf("%+v have %+v, and the last turn is on track %d", s.People(), got, loudest(tracks, 12.5, 16))
	}
}

func TestTurnsThatCannotBeFollowedAreRefused(t *testing.T) {
	three := []stream.Turn{{Name: "a", End: 1}, {Name: "b", End: 1}, {Name: "c", End: 1}}
	for words, err := range map[string]error{
		"more than 2 people": start(t, stream.Config{Offline: true}, 2).FollowTurns(three),
		"impossible":         start(t, offline, 2).FollowTurns([]stream.Turn{{Name: "a", Start: 2, End: 1}}),
		"finished recording": start(t, live, 2).FollowTurns(three),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestARoomKnowsPeopleByTheirVoicesInOtherSeats(t *testing.T) {
	roomtest.SkipUnderRace(t)
	_, first := separate(t, live, roomtest.Render(t, room.Gathering(room.Pair(), 20, room.Person(0, 0.3, 10), room.Person(1, 10, 20))).Mix)
	mix := roomtest.Render(t, room.Gathering(room.Pair(), 16, visiting(1, []int{0}, 0.3, 8), visiting(0, []int{1}, 8.3, 16))).Mix
	for _, config := range []stream.Config{live, offline} {
		s := start(t, config, 2)
		if err := s.LoadRoom(bytes.NewReader(saved(t, first))); err != nil {
			t.Fatal(err)
		}
		if err := s.Survey(context.Background(), &tape{rest: mix, rate: rate}); err != nil {
			t.Fatal(err)
		}
		if tracks := finish(s, mix); loudest(tracks, 5, 8) != 1 || loudest(tracks, 13, 16) != 0 {
			t.Errorf("offline %v: the turns end on tracks %d and %d", config.Offline, loudest(tracks, 5, 8), loudest(tracks, 13, 16))
		}
	}
}
