package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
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
	end, err := s.run(ctx, func(ctx context.Context) {
		s.attachOutputs(ctx)
		s.attachStereoFeeds(ctx)
	})
	if err == nil && end != unread {
		s.summarise(end)
	}
	return cmp.Or(err, s.results.failure)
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
	mics := fmt.Sprint(len(s.channels), " microphones")
	if len(s.channels) == 1 {
		mics = "1 microphone"
	}
	console.Printf(s.Stderr, "%s %s from %s%s.\n", verb, length, mics, s.destination())
	for _, k := range s.usedTracks() {
		activity := now.Holds(k)
		if bearing := now.Tracks[k].Bearing; bearing.Known {
			activity += fmt.Sprintf(", at %v°", timeline.Degrees(bearing.Usual, 0))
		}
		if channel, known := s.originOf(k); known {
			activity += ", from " + s.input.describe(channel)
		}
		console.Printf(s.Stderr, "  %s: %s\n", cmp.Or(s.names().Given(k), fmt.Sprint("track ", k+1)), activity)
	}
	for _, line := range s.saved {
		console.Printf(s.Stderr, "%s.\n", line)
	}
	console.Notes(s.Stderr, append(s.notes(), s.fileNotes...))
}

// notes returns, once the run is over, the remarks on its input and its problems.
func (s *session) notes() []string {
	now := s.status()
	now.Faults = slices.DeleteFunc(now.Faults, s.isExpected)
	for i := range now.Faults {
		s.dropPaddedSpans(&now.Faults[i])
	}
	return slices.Concat(s.inputNotes, s.results.notes, now.Problems(), s.clipping.notes(s.Track))
}

// isExpected reports whether a fault is only the silence of a desk's idle lines, or of a repair that has its own note.
func (s *session) isExpected(fault stream.Fault) bool {
	var repaired float64
	if alignments := s.input.alignments(); alignments != nil {
		for _, repair := range alignments[s.input.origin(s.channels[fault.Mic]).File].Repairs {
			repaired += max(0, repair.Missing)
		}
	}
	const doubt = 1.5 // Silence is found a step at a time.
	return fault.Kind == stream.FaultSilent && (s.input.layout.Desk || float64(fault.Frames) <= doubt*repaired*float64(s.rate()))
}

// dropPaddedSpans takes from a silence's times those at which the channel's file had no audio.
func (s *session) dropPaddedSpans(fault *stream.Fault) {
	if fault.Kind != stream.FaultSilent || s.input.recording == nil {
		return
	}
	from, to := s.input.recording.Span(s.channels[fault.Mic])
	listed, kept := min(fault.Spells, len(fault.Spans)), 0
	for _, span := range fault.Spans[:listed] {
		span.From, span.To = max(span.From, from), min(span.To, to)
		if span.From < span.To {
			fault.Spans[kept] = span
			kept++
		}
	}
	if kept < listed {
		fault.Spells = kept
	}
}

func (s *session) destination() string {
	switch n := len(s.trackPaths); {
	case s.Out == "":
		return " (add -o DIR to save the tracks)"
	case n == 0:
		return " to standard output"
	case n > 2 && s.Names == nil && s.trackPaths[n-1] == s.pathFor(s.names().Of(n-1)):
		return fmt.Sprintf(" into %s to %s", s.trackPaths[0], s.trackPaths[n-1])
	}
	return " into " + output.List(s.trackPaths)
}
