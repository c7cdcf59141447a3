package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/demix-audio/demix/internal/ui/status"
)

// summarise tells the user where the audio is, who spoke and what went wrong.
func (s *session) summarise(interrupted bool) {
	if s.job.Done() == 0 {
		printf(s.stderr, "Stopped before any audio came, so nothing was saved.\n")
		return
	}
	now := s.status()
	verb := "Separated"
	if interrupted && !s.origin.realTime {
		verb = "Stopped after"
	}
	printf(s.stderr, "%s %s from %d microphones%s.\n", verb, status.Brief(now.Done), len(s.channels), s.destination())
	for k, track := range now.Tracks {
		activity := "no speech"
		if track.Active > 0 {
			activity = "active for " + status.Brief(min(track.Active, now.Done))
		}
		printf(s.stderr, "  track %d: %s\n", k+1, activity)
	}
	for _, line := range s.saved {
		printf(s.stderr, "%s.\n", line)
	}
	for _, line := range s.notes() {
		printf(s.stderr, "Note: %s.\n", line)
	}
}

// notes returns, once the run is over, the remarks on its input and its problems.
func (s *session) notes() []string { return slices.Concat(s.inputNotes, s.status().Problems()) }

func (s *session) destination() string {
	switch n := len(s.trackPaths); {
	case s.flags.out == "":
		return " (add -o DIR to save the tracks)"
	case n == 0:
		return " to standard output"
	case n > 2:
		return fmt.Sprintf(" into %s to %s", s.trackPaths[0], s.trackPaths[n-1])
	}
	return " into " + strings.Join(s.trackPaths, " and ")
}
