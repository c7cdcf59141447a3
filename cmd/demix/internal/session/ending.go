package session

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/demix-audio/demix/internal/system/output"
)

// An ending says how a run ended, and so what became of its files.
type ending int

const (
	failed    ending = iota
	empty            // It was stopped before any audio. Nothing has changed.
	discarded        // It was stopped early, and could be run again. The earlier files stay in its place.
	cutShort         // It was stopped early. Its files stay, and so do any earlier ones.
	complete         // Its files have replaced any earlier ones.
	unread           // Its only reader left. There is nothing to say.
)

// finish ends the files of a run that was interrupted or not, and that failed or not. Earlier files go
// only if the run is complete. New ones go only if it is not, and its audio can be had again.
func (s *session) finish(files *output.Set, interrupted bool, failure error) (ending, error) {
	end := s.judge(files, interrupted, failure)
	failure = unlessReaderLeft(failure)
	s.results.complete = failure == nil && end == complete
	for _, finish := range append(s.finishers, files.Flush) {
		err := unlessReaderLeft(finish())
		if text, unfinished := errors.AsType[unfinishedTextError](err); unfinished {
			end, err = s.endWithout(text), nil
		}
		failure = cmp.Or(failure, err)
	}
	if failure == nil && end == complete {
		failure = files.Commit()
	}
	switch {
	case failure != nil:
		return failed, s.abandon(files, failure)
	case end == cutShort:
		var older []string
		older, failure = files.Keep()
		if older != nil {
			s.saved = append(s.saved, "The earlier output is kept as "+output.List(older))
		}
	case end != complete:
		failure = files.Undo()
	}
	s.fileNotes = files.Notes()
	return end, failure
}

// endWithout returns the ending of a run that has its tracks, but not the text to replace the earlier files with.
func (s *session) endWithout(text unfinishedTextError) ending {
	s.results.complete, s.results.failure = false, text.cause
	if s.input.live {
		return cutShort
	}
	return discarded
}

func (s *session) judge(files *output.Set, interrupted bool, failure error) ending {
	readerGone := errors.Is(failure, errReaderGone)
	openEnded := s.input.device != nil && s.Duration == 0 // Stopping it is the only way to end it.
	allRead := !s.input.live && s.job.Done() == s.length
	switch {
	case readerGone && len(s.plan.Files) == 0:
		return unread
	case s.job.Done() == 0:
		return empty
	case !interrupted && !readerGone || openEnded || allRead:
		return complete
	case files.Replaces() && !s.input.live:
		return discarded
	}
	return cutShort
}

// abandon ends the files of a run that failed, and adds to the failure what became of them.
func (s *session) abandon(files *output.Set, failure error) error {
	if s.job.Done() > 0 && s.input.live {
		older, err := files.Keep()
		if older != nil {
			failure = fmt.Errorf("%w; the earlier output is kept as %s", failure, output.List(older))
		}
		return errors.Join(failure, err)
	}
	if cause, ok := errors.AsType[*os.PathError](failure); ok && s.job.Done() > 0 {
		failure = fmt.Errorf("%w: no tracks were saved", cause) // Without the writer's word on what it kept.
	}
	return errors.Join(failure, files.Undo())
}
