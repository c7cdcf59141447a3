package session

import (
	"cmp"
	"context"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/process"
)

// Replay separates files or a pipe, until they or ctx end.
func Replay(ctx context.Context, c Config, files Files) error {
	return unlessInterrupted(c.Stderr, replay(ctx, c, files))
}

func replay(ctx context.Context, c Config, files Files) error {
	if err := c.findRecogniser(ctx); err != nil {
		return err
	}
	in, err := process.Await(ctx, func() (input, error) { return files.open(c.Stdin) }) // A pipe can be slow to start.
	if err != nil {
		return err
	}
	defer func() { _ = in.close() }() // It was only read.
	c.Raw = files.Raw
	putOffCollecting()
	rereadable := in.recording != nil && !in.live
	finished := c.Separation.Offline || len(files.Paths) > 1 // Otherwise the run is exactly as live would be.
	if rereadable && (finished || c.Names != nil) {          // Names count a desk's inputs.
		if err := in.inspect(ctx, &c); err != nil {
			return err
		}
	}
	s, err := newSession(c, in)
	if err != nil {
		return err
	}
	if err := s.settleNames(); err != nil {
		s.separator.Close()
		return err
	}
	if rereadable {
		s.input.preparation = func(ctx context.Context) error { return s.prepareRecording(ctx, finished) }
	}
	if finished || c.Summary != "" {
		s.watchOrigins()
	}
	if c.RealTime || c.Listen != job.NoTrack {
		s.job.Pace = cmp.Or(c.Buffer, device.DefaultBuffer)
	}
	if in.live || s.job.Pace > 0 {
		s.observers = append(s.observers, s.announce)
	} else if console.IsTerminal(c.Stderr) {
		s.observers = append(s.observers, s.showProgress)
	}
	return s.runAndSummarise(ctx)
}
