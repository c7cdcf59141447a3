package main

import (
	"context"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/feedback"
)

// A listener plays one track. Any goroutine may call Select to change which.
type listener struct {
	*selection
	speaker *device.Output
	guard   *feedback.Guard // Nil when the audio comes from files.
}

// openListener attaches --listen to the audio path.
func (s *session) openListener(ctx context.Context) error {
	choice, err := s.parseTrack("--listen", s.flags.listen)
	if err != nil {
		return err
	}
	l := new(listener)
	l.speaker, err = device.OpenOutput(ctx, device.Config{Device: s.flags.speaker, Rate: s.rate(), Buffer: s.flags.buffer})
	if err != nil {
		return err
	}
	var sink audio.Sink = l.speaker
	if s.origin.realTime {
		l.guard = feedback.NewGuard(l.speaker, s.rate())
		sink = l.guard
	}
	l.selection = s.newSelection(choice, sink)
	s.listener = l
	s.job.Monitor = func(tracks, _ audio.Block) { _ = l.Write(tracks) } // An Output never fails.
	return nil
}
