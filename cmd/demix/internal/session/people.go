package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// introducePeople tells the engine what the user knows of who is who.
func (s *session) introducePeople(ctx context.Context) error {
	switch {
	case s.Voices != "":
		return s.enrolVoices(ctx)
	case s.Turns != "":
		return s.followTurns()
	}
	return nil
}

// possibleNames returns those that trackNamesOf may give.
func (s *session) possibleNames() []string {
	names := slices.Clone(s.candidates)
	if slices.ContainsFunc(names, numberedTrack.MatchString) {
		for k := range s.separator.Tracks() {
			names = append(names, timeline.Names{}.Of(k))
		}
	}
	return names
}

// namesNow returns the names as far as they are known. Any goroutine of a run may call it, but not for every block.
func (s *session) namesNow() timeline.Names {
	if s.candidates == nil || s.surveyed {
		return s.Names
	}
	return trackNamesOf(s.separator.People(), s.separator.Tracks())
}

// takeSurveyedNames lets the files have their names from the start.
func (s *session) takeSurveyedNames() {
	s.Names, s.surveyed = s.namesNow(), true
}

// trackNamesOf returns nil if no track has a name. One that people share has none. A name may be another
// track's number, as given turns have them, and that track then takes a number that is free.
func trackNamesOf(people []stream.Person, tracks int) timeline.Names {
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

// attachPeople comes before the other outputs, since they are finished with the last word on who is who.
func (s *session) attachPeople() {
	var files *output.Set
	s.openers = append(s.openers, func(set *output.Set) error {
		files = set
		return nil
	})
	s.finishers = append(s.finishers, func() (err error) {
		stats := s.separator.Stats()
		present := slices.DeleteFunc(s.separator.People(), func(person stream.Person) bool { // A stored room also knows the absent.
			return stats.Tracks[person.Track].Active == 0
		})
		if s.Voices != "" {
			err = files.Flush()
			s.renameTracks(files, trackNamesOf(present, s.separator.Tracks()))
		}
		s.results.notes = append(s.results.notes, doubts(present, s.names())...)
		return err
	})
}

// renameTracks leaves a track its name if its file cannot have the new one.
func (s *session) renameTracks(files *output.Set, names timeline.Names) {
	before, saved := s.names(), s.savedStems()
	s.Names = nil
	for k := range s.separator.Tracks() {
		name := names.Given(k)
		if slices.Contains(saved, k) && name != before.Given(k) {
			if err := files.Rename(s.pathFor(before.Of(k)), s.pathFor(names.Of(k))); err != nil {
				s.results.notes = append(s.results.notes, fmt.Sprintf("%s is %s, but could not be renamed: %v", before.Of(k), names.Of(k), err))
				name = before.Given(k)
			}
		}
		s.Names = append(s.Names, name)
	}
	if cmp.Or(s.Names...) == "" {
		s.Names = nil
	}
}

// doubts returns a note for each name that may be wrong, and for each two people who may be one.
func doubts(people []stream.Person, names timeline.Names) (notes []string) {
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
