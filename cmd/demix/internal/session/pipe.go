package session

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/internal/system/process"
)

// pipeGrace is how long a write may take after Ctrl-C.
const pipeGrace = 500 * time.Millisecond

// How the program at the other end of standard output can end a run. Neither is a failure.
var (
	errReaderGone  = errors.New("standard output was closed")
	errReaderStuck = errors.New("standard output was not read after Ctrl-C")
)

func unlessReaderLeft(err error) error {
	if errors.Is(err, errReaderGone) || errors.Is(err, errReaderStuck) {
		return nil
	}
	return err
}

// planAudioPipe returns the sink for tracks that go to standard output. Live audio is there for that
// reader, and ends with it. A job on files has an end of its own, to which it takes its other outputs.
func (s *session) planAudioPipe(ctx context.Context) audio.Sink {
	w := &pipeWriter{ctx: ctx, pipe: s.Stdout, dispensable: func() bool { return !s.input.live && s.hasOtherOutputs() }}
	if s.Raw != nil {
		return pcm.NewWriter(w, s.trackFormat, s.Raw)
	}
	sink := new(plannedSink)
	if s.FLAC {
		var stream *flacfile.Writer
		s.openers = append(s.openers, func(*output.Set) (err error) {
			stream, err = flacfile.NewWriter(w, s.trackFormat, "", nil)
			sink.Sink = stream
			return err
		})
		s.finishers = append(s.finishers, func() error { return stream.Close() })
		return sink
	}
	s.openers = append(s.openers, func(*output.Set) (err error) {
		sink.Sink, err = wavfile.NewStreamWriter(w, s.trackFormat)
		return err
	})
	return sink
}

// hasOtherOutputs reports whether the run has a point without standard output.
func (s *session) hasOtherOutputs() bool {
	return len(s.plan.Files) > 0 || s.Listen != job.NoTrack || s.VirtualMic != ""
}

// A pipeWriter lets Ctrl-C end a run whose reader is stuck. It is of no use after an error.
type pipeWriter struct {
	ctx         context.Context
	pipe        io.Writer
	dispensable func() bool // Whether to go on without the reader, once it has left.
	gone        bool
	pending     []byte // A copy, since the write may outlive the call.
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	if w.gone {
		return len(p), nil
	}
	w.pending = append(w.pending[:0], p...)
	written := make(chan error, 1)
	go func() {
		_, err := w.pipe.Write(w.pending)
		written <- err
	}()
	var err error
	select {
	case err = <-written:
	case <-w.ctx.Done():
		select {
		case err = <-written:
		case <-time.After(pipeGrace):
			err = errReaderStuck
		}
	}
	switch {
	case err == nil:
	case !process.IsClosedPipe(err):
		return 0, err
	case !w.dispensable():
		return 0, errReaderGone
	default:
		w.gone = true
	}
	return len(p), nil
}
