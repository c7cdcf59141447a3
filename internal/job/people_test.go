package job

import (
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

func TestEachTrackGetsANameOfItsOwn(t *testing.T) {
	for _, c := range []struct {
		people []stream.Person
		want   timeline.Names
	}{
		{[]stream.Person{{Track: 1, Name: "Anna"}, {Track: 0}}, timeline.Names{"", "Anna", ""}},
		{[]stream.Person{{Name: "Anna"}, {Name: "Ben"}}, nil},
		{[]stream.Person{{Name: "track-1"}, {Track: 1, Name: "track-2"}}, nil},
		{[]stream.Person{{Name: "track-3"}, {Track: 1, Name: "Anna"}}, timeline.Names{"track-3", "Anna", "track-1"}},
	} {
		if got := TrackNames(c.people, 3); !slices.Equal(got, c.want) {
			t.Errorf("%v got %q, want %q", c.people, got, c.want)
		}
	}
}

func TestEachDoubtGetsOneNote(t *testing.T) {
	people := []stream.Person{
		{Talker: 1, Track: 0, Name: "Anna", Doubt: "Anna", MayBe: 3},
		{Talker: 2, Track: 1, Name: "Ben", Doubt: "Dev"},
		{Talker: 3, Track: 2, Doubt: "Eva", MayBe: 1},
		{Talker: 4, Track: 3, Name: "Finn"},
		{Talker: 5, Track: 3},
	}
	want := []string{
		"the name of track 1 is in doubt: it may be a stranger, and not Anna",
		"the name of track 2 is in doubt: it may be Dev, and not Ben",
		"the name of track 3 is in doubt: it may be Eva, and not a stranger",
		"the number of people is in doubt: Anna and track 3 may be one person",
		"Finn and a stranger share track 4, which therefore has no name",
	}
	if got := Doubts(people, TrackNames(people, 4)); !slices.Equal(got, want) {
		t.Errorf("the notes are %q", got)
	}
}
