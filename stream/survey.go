package stream

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// rehearsal is how much of a recording's start the echo canceller learns from before it begins.
const rehearsal = 20 * time.Second

// Surveys reports whether Survey is of any use to this configuration.
func (s *Separator) Surveys() bool {
	return s.config.Offline && (s.surveyor() != nil || s.config.References > 0)
}

func (s *Separator) surveyor() engine.Surveyor {
	surveyor, _ := s.handover.learner.trainer.(engine.Surveyor)
	return surveyor
}

// Survey lets the separator hear a whole recording before it separates the same audio, from the same first
// frame, so that it knows every talker, and the echo of any references, from the start. Without that, it knows
// the talkers in the next Config.Window. Call it at most once, before Process or Run. It reads as far as it
// needs, and keeps a few megabytes for each hour.
func (s *Separator) Survey(ctx context.Context, source audio.Source) error {
	if err := s.accepts(source); err != nil || !s.Surveys() {
		return err
	}
	limit, opening := untilTheEnd, 0
	if s.config.References > 0 {
		opening = s.config.frames(rehearsal) / s.spec.Step
	}
	if s.surveyor() == nil {
		limit = int64(opening * s.spec.Step)
	}
	w, r := conduit.New(s.config.channels(), 2*runFrames)
	var reading errgroup.Group
	reading.Go(func() error {
		defer w.Close()
		return capture(ctx, ctx, w, source, limit)
	})
	s.survey(&stepReader{Reader: r}, opening)
	return errors.Join(reading.Wait(), ctx.Err())
}

// survey rehearses on the given number of steps.
func (s *Separator) survey(r *stepReader, opening int) {
	var steps []audio.Block
	for len(steps) < opening && !r.ended {
		steps = append(steps, r.fill(audio.NewBlock(s.config.channels(), s.spec.Step)))
	}
	if opening > 0 {
		var second sync.WaitGroup // The second pass's canceller learns meanwhile.
		second.Go(func() { s.intake.rehearse(s.config, steps) })
		defer second.Wait()
	}
	if s.surveyor() == nil {
		return
	}
	in, check := newIntake(s.config, s.spec.Step), newChecker(s.config)
	if opening > 0 {
		in.rehearse(s.config, steps)
	}
	var number int64
	hear := func(input audio.Block) {
		mode := vec.FlushDenormals()
		verdict, step := check.check(number, in.process(input), in.marks)
		mode.Restore()
		s.verdicts.survey(verdict)
		s.surveyor().Survey(step)
		clear(in.marks)
		number++
	}
	for _, step := range steps {
		hear(step)
	}
	for block := audio.NewBlock(s.config.channels(), s.spec.Step); !r.ended; {
		hear(r.fill(block))
	}
	s.surveyor().EndSurvey()
}

// A stepReader reads whole blocks, and completes the last with silence.
type stepReader struct {
	*conduit.Reader
	ended bool
	view  audio.Block
}

func (r *stepReader) fill(block audio.Block) audio.Block {
	for filled := 0; filled < block.Frames() && !r.ended; {
		r.view = block.Slice(r.view, filled, block.Frames())
		n, err := r.Read(context.Background(), r.view)
		filled, r.ended = filled+n, errors.Is(err, io.EOF)
		if r.ended {
			for _, samples := range r.view {
				clear(samples)
			}
		}
	}
	return block
}
