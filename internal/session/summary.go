package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/ui/status"
)

const nothingSaved = "Stopped before any audio came, so nothing was saved.\n"

// unlessInterrupted makes Ctrl-C before a run as ordinary an end as Ctrl-C during one.
func unlessInterrupted(stderr io.Writer, err error) error {
	if !errors.Is(err, context.Canceled) {
		return err
	}
	console.Printf(stderr, nothingSaved)
	return nil
}

// runAndSummarise runs with the outputs of the Config.
func (s *session) runAndSummarise(ctx context.Context) error {
	end, err := s.run(ctx, s.attachOutputs)
	if err == nil && end != unread {
		s.summarise(end)
	}
	return err
}

// summarise tells the user where the audio is, who spoke and what went wrong.
func (s *session) summarise(end ending) {
	now := s.status()
	verb, length := "Separated", status.Brief(now.Done)
	if end != complete {
		verb = "Stopped after"
		if whole := max(s.Duration, now.Duration(s.length)); whole > 0 {
			length += " of " + status.Brief(whole)
		}
	}
	switch end {
	case empty:
		console.Printf(s.Stderr, nothingSaved)
		return
	case discarded:
		console.Printf(s.Stderr, "%s %s, so nothing was saved and the earlier files are as they were.\n", verb, length)
		return
	}
	console.Printf(s.Stderr, "%s %s from %d microphones%s.\n", verb, length, len(s.channels), s.destination())
	for _, k := range s.usedTracks() {
		track, activity := now.Tracks[k], status.NoSpeech
		if track.Active > 0 {
			activity = "active for " + status.Brief(min(track.Active, now.Done))
		}
		console.Printf(s.Stderr, "  track %d: %s\n", k+1, activity)
	}
	for _, line := range s.saved {
		console.Printf(s.Stderr, "%s.\n", line)
	}
	console.Notes(s.Stderr, append(s.notes(), s.fileNotes...))
}

// notes returns, once the run is over, the remarks on its input and its problems.
func (s *session) notes() []string {
	return slices.Concat(s.inputNotes, s.status().Problems(), s.clipping.notes(s.Track))
}

func (s *session) destination() string {
	switch n := len(s.trackPaths); {
	case s.Out == "":
		return " (add -o DIR to save the tracks)"
	case n == 0:
		return " to standard output"
	case n > 2 && s.trackPaths[n-1] == output.Numbered(s.Out, "track", n-1):
		return fmt.Sprintf(" into %s to %s", s.trackPaths[0], s.trackPaths[n-1])
	}
	return " into " + output.List(s.trackPaths)
}
