package session

import (
	"errors"
	"fmt"
	"os"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
)

// followTurns gives the engine the turns of Config.Turns.
func (s *session) followTurns() error {
	if err := s.separator.FollowTurns(nil); err != nil {
		return UsageError{fmt.Errorf("--turns: %w", err)}
	}
	if s.input.preparation == nil {
		return UsageError{errors.New("--turns needs a recording that can be read twice, and no pipe or --raw: save it as a WAV file first")}
	}
	s.plan.Protect(s.Turns)
	return s.turnsError(s.readTurns())
}

// turnsError names the file, unless err is nil.
func (s *session) turnsError(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("--turns: %s: %w", console.Printable(s.Turns), err)
}

func (s *session) readTurns() (err error) {
	if s.givenTurns, err = job.ReadTurns(s.Turns, s.input.names); err == nil {
		s.candidates, err = job.FollowTurns(s.separator, s.givenTurns)
	}
	return err
}

// checkTurnsFit takes the frames that were read, since a header may be wrong about them.
func (s *session) checkTurnsFit(frames int64) error {
	return s.turnsError(job.CheckTurnsFit(s.givenTurns, float64(frames)/float64(s.rate())))
}
