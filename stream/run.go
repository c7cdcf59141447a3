package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
)

const (
	// runFrames is the most audio that moves at once. Large blocks make few wake-ups on a file, and
	// a source with less ready is never waited for.
	runFrames = 16384

	// liveBacklog is how far a sink may fall behind a live source before it loses audio.
	liveBacklog = 8 * time.Second

	// readGrace is how long a stopped run waits for a Read that is under way.
	readGrace = 250 * time.Millisecond

	untilTheEnd int64 = math.MaxInt64 // As a limit on frames.
)

// A Job says where Run gets its audio and where that goes. Only Source is required.
// A Job runs once.
type Job struct {
	Source audio.Source

	// Tracks are given every track, aligned sample for sample with the source and of its length.
	// Mics are given the source's audio untouched, references too. Each sink has a goroutine of its own.
	Tracks, Mics []audio.Sink

	// Monitor, if set, is called on the audio path with the newest tracks and microphones, so the
	// tracks are Latency frames behind. It suits a loudspeaker. It must not wait, or keep the blocks.
	Monitor func(tracks, mics audio.Block)

	// Selections adds the [Selections] to the tracks that sinks and Monitor get.
	Selections bool

	// Duration, if set, ends the run after that much audio.
	Duration time.Duration

	// Pace, if set, holds the run to real time, in blocks of that length.
	Pace time.Duration

	done, lost atomic.Int64 // Frames.
}

// Done returns the frames of tracks made so far. Any goroutine may call it.
func (j *Job) Done() int64 { return j.done.Load() }

// Lost returns the most frames that any one sink has lost. Any goroutine may call it.
func (j *Job) Lost() int64 { return j.lost.Load() }

// Run separates a source until it ends or ctx does. Either way it then delivers all that it has
// read, and returns nil. An error from the source or a sink ends the run in the same way, and is
// returned. Run closes nothing, and leaves behind a Read that stays blocked after the run has ended.
//
// A slow sink slows the run, unless s has Config.Live. Then a sink that is 8 s behind loses audio,
// gets silence in its place, and never holds up the source or another sink.
func Run(ctx context.Context, s *Separator, job *Job) error {
	if err := s.accepts(job.Source); err != nil {
		return err
	}
	format := job.Source.Format()
	var sinks errgroup.Group
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	f := newRunFilter(s, job)
	f.tracksOut = s.fanOut(&sinks, stop, job.Tracks, len(f.tracks))
	f.micsOut = s.fanOut(&sinks, stop, job.Mics, format.Channels)

	abandoned, abandon := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { time.AfterFunc(readGrace, abandon) })
	limit := untilTheEnd
	if job.Duration > 0 {
		limit = int64(math.Round(job.Duration.Seconds() * float64(format.Rate)))
	}
	w, r := conduit.New(format.Channels, 2*runFrames)
	captured := make(chan error, 1)
	go func() {
		captured <- capture(ctx, abandoned, w, job.Source, limit)
		w.Close()
	}()

	f.run(ctx, abandoned, r)
	err := sinks.Wait()
	if err == nil && len(captured) > 0 {
		err = <-captured
	}
	return err
}

func (s *Separator) accepts(source audio.Source) error {
	if format := source.Format(); format.Rate != s.config.Rate || format.Channels != s.config.channels() {
		return fmt.Errorf("the source has %d channels at %d Hz, and the separator is for %d at %d Hz",
			format.Channels, format.Rate, s.config.channels(), s.config.Rate)
	}
	return nil
}

// capture copies up to limit frames from the source, until ctx ends. What it has read is passed on
// unless the run is abandoned.
func capture(ctx, abandoned context.Context, w *conduit.Writer, source audio.Source, limit int64) error {
	block := audio.NewBlock(source.Format().Channels, runFrames)
	view := make(audio.Block, len(block))
	for limit > 0 && ctx.Err() == nil {
		n, err := source.Read(block.Slice(view, 0, int(min(limit, runFrames))))
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		_ = w.Write(abandoned, block.Slice(view, 0, n)) // It fails only after ctx has ended.
		limit -= int64(n)
	}
	return nil
}
