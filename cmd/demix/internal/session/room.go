package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

// roomSeconds is how much audio passes between saves of the room.
const roomSeconds = 60

// A roomFile is a room that is saved as the run goes on.
type roomFile struct {
	*job.Room
	failure atomic.Pointer[error] // Of the last save.
}

// openRoom loads the room, if there is one yet. A file that it refuses is never replaced. That ends a run
// on files, but a device may serve unattended, and keeps a room for its format beside the refused one.
func (s *session) openRoom() error {
	if s.Room == "" {
		return nil
	}
	if len(s.channels) < stream.MinMics {
		return UsageError{errors.New("--room has no talkers' places to remember with one microphone: leave it out")}
	}
	if err := s.separator.SaveRoom(io.Discard); err != nil {
		return UsageError{fmt.Errorf("--room: %w", err)}
	}
	name := s.Room
	if err := s.claimRoom(name); err != nil {
		return err
	}
	refusal := errors.Unwrap(s.room.Load(s.separator))
	if refusal != nil && s.input.device != nil {
		s.closeRoom()
		name = fmt.Sprintf("%s.%dx%d", s.Room, len(s.channels), s.rate())
		console.Printf(s.Stderr, "Note: %s: %v; it is left as it is, and this run's room is %s.\n", s.Room, refusal, name)
		if err := s.claimRoom(name); err != nil {
			return err
		}
		refusal = errors.Unwrap(s.room.Load(s.separator))
	}
	if refusal != nil {
		return fmt.Errorf("%s: %w; it is left as it is, so remove it or give --room another name", console.Printable(name), refusal)
	}
	s.observers = append(s.observers, func(ctx context.Context) {
		for saved := int64(0); tick(ctx); {
			if done := s.job.Done(); done-saved >= int64(roomSeconds*s.rate()) {
				saved = done
				_ = s.saveRoom() // The status shows a failure, which is no reason to stop the audio.
			}
		}
	})
	return nil
}

func (s *session) claimRoom(name string) error {
	room, err := job.ClaimRoom(name, s.input.files)
	if err != nil {
		return err
	}
	s.room = &roomFile{Room: room}
	s.plan.Protect(room.Path)
	return nil
}

func (s *session) saveRoom() error {
	if s.room == nil || s.job.Done() == 0 {
		return nil
	}
	err := s.room.Save(s.separator)
	if err != nil {
		err = fmt.Errorf("the room was not saved: %w", err)
	}
	s.room.failure.Store(&err)
	return err
}

// trouble returns why the last save failed, or "". A nil roomFile has none.
func (r *roomFile) trouble() string {
	if r != nil {
		if err := r.failure.Load(); err != nil && *err != nil {
			return console.Printable((*err).Error())
		}
	}
	return ""
}

func (s *session) closeRoom() {
	if s.room != nil {
		s.room.Release()
	}
}
