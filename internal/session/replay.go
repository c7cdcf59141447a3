package session

import (
	"cmp"
	"context"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/internal/system/process"
	"github.com/demix-audio/demix/internal/ui/console"
)

// Replay separates files or a pipe, until they or ctx end.
func Replay(ctx context.Context, c Config, files Files) error {
	return unlessInterrupted(c.Stderr, replay(ctx, c, files))
}

func replay(ctx context.Context, c Config, files Files) error {
	in, err := process.Await(ctx, func() (input, error) { return files.open(c.Stdin) }) // A pipe can be slow to start.
	if err != nil {
		return err
	}
	defer func() { _ = in.close() }() // It was only read.
	c.Raw = files.Raw
	s, err := newSession(c, in)
	if err != nil {
		return err
	}
	if s.separator.Surveys() && in.recording != nil && !in.live {
		s.input.passes = append(s.input.passes, s.survey)
	}
	if c.RealTime || c.Listen != NoTrack {
		s.job.Pace = cmp.Or(c.Buffer, device.DefaultBuffer)
	}
	if in.live || s.job.Pace > 0 {
		s.observers = append(s.observers, s.announce)
	} else if console.IsTerminal(c.Stderr) {
		s.observers = append(s.observers, s.showProgress)
	}
	return s.runAndSummarise(ctx)
}
