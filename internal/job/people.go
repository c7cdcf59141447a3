package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

// Present returns the people who have spoken. A stored room also knows the absent.
func Present(s *stream.Separator) []stream.Person {
	stats := s.Stats()
	return slices.DeleteFunc(s.People(), func(person stream.Person) bool { return stats.Tracks[person.Track].Active == 0 })
}

// TrackNames returns nil if no track has a name. One that people share has none. A name may be another
// track's number, as given turns have them, and that track then takes a number that is free.
func TrackNames(people []stream.Person, tracks int) timeline.Names {
	names, holders := make(timeline.Names, tracks), make([]int, tracks)
	for _, person := range people {
		names[person.Track] = person.Name
		holders[person.Track]++
		if holders[person.Track] > 1 {
			names[person.Track] = ""
		}
	}
	var numbers timeline.Names
	used := make(map[string]bool)
	for k := range names {
		used[names.Of(k)] = true
	}
	for k := range names {
		for free := 0; names[k] == "" && slices.Contains(names, numbers.Of(k)); free++ {
			if name := numbers.Of(free); !used[name] {
				names[k], used[name] = name, true
			}
		}
	}
	for k := range names {
		if names[k] == numbers.Of(k) {
			names[k] = ""
		}
	}
	if cmp.Or(names...) == "" {
		return nil
	}
	return names
}

// Doubts returns a note for each name that may be wrong, and for each two people who may be one.
func Doubts(people []stream.Person, names timeline.Names) (notes []string) {
	called := func(track int) string { return cmp.Or(names.Given(track), fmt.Sprint("track ", track+1)) }
	for _, p := range people {
		switch {
		case p.Doubt == "":
		case p.Doubt == p.Name:
			notes = append(notes, fmt.Sprintf("the name of track %d is in doubt: it may be a stranger, and not %s", p.Track+1, p.Name))
		case p.Name == "":
			notes = append(notes, fmt.Sprintf("the name of track %d is in doubt: it may be %s, and not a stranger", p.Track+1, p.Doubt))
		default:
			notes = append(notes, fmt.Sprintf("the name of track %d is in doubt: it may be %s, and not %s", p.Track+1, p.Doubt, p.Name))
		}
	}
	for i, a := range people {
		for _, b := range people[i+1:] {
			switch {
			case a.Track == b.Track && a.Name+b.Name != "":
				notes = append(notes, fmt.Sprintf("%s and %s share track %d, which therefore has no name",
					cmp.Or(a.Name, "a stranger"), cmp.Or(b.Name, "a stranger"), a.Track+1))
			case a.Track != b.Track && (a.MayBe == b.Talker || b.MayBe == a.Talker):
				notes = append(notes, fmt.Sprintf("the number of people is in doubt: %s and %s may be one person",
					called(min(a.Track, b.Track)), called(max(a.Track, b.Track))))
			}
		}
	}
	return notes
}

// Follow has a separator follow the one of some names that the user has typed, and returns that.
func Follow(s *stream.Separator, typed string, names []string) (string, error) {
	i := slices.IndexFunc(names, func(name string) bool { return sameName(name, typed) })
	if i < 0 {
		return "", fmt.Errorf("%q is no track: choose a number, loudest, foreground, or one of %q", typed, names)
	}
	return names[i], s.Follow(names[i])
}
