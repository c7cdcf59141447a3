package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// introducePeople tells the engine what the user knows of who is who.
func (s *session) introducePeople(ctx context.Context) (err error) {
	switch {
	case s.Voices != "":
		err = s.enrolVoices(ctx)
	case s.Turns != "":
		err = s.followTurns()
	}
	if err != nil || s.Person == "" {
		return err
	}
	if s.Person, err = job.Follow(s.separator, s.Person, s.candidates); err != nil {
		return UsageError{err}
	}
	return nil
}

// possibleNames returns those that job.TrackNames may give.
func (s *session) possibleNames() []string {
	names := slices.Clone(s.candidates)
	if slices.ContainsFunc(names, job.IsNumbered) {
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
	return job.TrackNames(s.separator.People(), s.separator.Tracks())
}

// takeSurveyedNames lets the files have their names from the start.
func (s *session) takeSurveyedNames() {
	s.Names, s.surveyed = s.namesNow(), true
}

// attachPeople comes before the other outputs, since they are finished with the last word on who is who.
func (s *session) attachPeople() {
	var files *output.Set
	s.openers = append(s.openers, func(set *output.Set) error {
		files = set
		return nil
	})
	s.finishers = append(s.finishers, func() (err error) {
		present := job.Present(s.separator)
		if s.Voices != "" {
			err = files.Flush()
			s.renameTracks(files, job.TrackNames(present, s.separator.Tracks()))
		}
		s.results.notes = append(s.results.notes, job.Doubts(present, s.names())...)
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
