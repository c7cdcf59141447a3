package stream

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// Surveys reports whether Survey is of any use to this engine and mode.
func (s *Separator) Surveys() bool {
	_, can := s.handover.learner.trainer.(engine.Surveyor)
	return can && s.config.Offline
}

// Survey lets the engine hear a whole recording before it separates the same audio, so that it knows
// every talker from the start. Without that, it knows those in the next Config.Window. Call it at most
// once, before Process or Run. Its memory does not depend on the recording's length.
func (s *Separator) Survey(ctx context.Context, source audio.Source) error {
	if err := s.accepts(source); err != nil || !s.Surveys() {
		return err
	}
	w, r := conduit.New(source.Format().Channels, 2*runFrames)
	var reading errgroup.Group
	reading.Go(func() error {
		defer w.Close()
		return capture(ctx, ctx, w, source, untilTheEnd)
	})
	s.survey(r, source.Format().Channels)
	return errors.Join(reading.Wait(), ctx.Err())
}

// survey completes the last step with silence.
func (s *Separator) survey(r *conduit.Reader, channels int) {
	surveyor := s.handover.learner.trainer.(engine.Surveyor)
	in, check := newIntake(s.spec, s.spec.Step), newChecker(s.spec)
	block, view := audio.NewBlock(channels, s.spec.Step), make(audio.Block, channels)
	for number, ended := int64(0), false; !ended; number++ {
		for filled := 0; filled < s.spec.Step && !ended; {
			rest := block.Slice(view, filled, s.spec.Step)
			n, err := r.Read(context.Background(), rest)
			if filled, ended = filled+n, errors.Is(err, io.EOF); ended {
				for _, samples := range rest {
					clear(samples)
				}
			}
		}
		mode := vec.FlushDenormals()
		_, step := check.check(in.process(block), in.marks)
		step.Number = number
		surveyor.Survey(step)
		mode.Restore()
		clear(in.marks)
	}
}
