package session

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/internal/system/process"
)

const (
	// feedLines is how many events wait for a slow reader: hours of talk, in under a megabyte.
	feedLines = 10000

	// feedGrace is how long a finished run waits for the reader to take the next event.
	feedGrace = time.Second
)

// isStream reports whether a path leads to a reader, and not to a file that the run would create.
func isStream(path string) bool {
	_, inherited := process.Descriptor(path)
	return path == Piped || inherited || isNamedPipe(path)
}

func isNamedPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// A feed carries events, one for each Write, to a reader who may be slow or absent. When too many wait,
// the oldest is dropped.
type feed struct {
	ctx     context.Context
	patient bool // The run has no other purpose, so it goes at the reader's pace and drops nothing.
	lines   chan []byte
	taken   chan struct{} // The reader has taken a line.
	done    chan struct{} // All lines are taken, or err is set.
	err     error
	dropped int

	close func() // Interrupts the delivery, where that can be done.
}

// planFeed returns the writer for events that go to a stream.
func (s *session) planFeed(ctx context.Context, path string) io.Writer {
	f := &feed{ctx: ctx, lines: make(chan []byte, feedLines), taken: make(chan struct{}, 1), done: make(chan struct{}), close: func() {}}
	s.openers = append(s.openers, func(*output.Set) error {
		needed := !s.hasOtherOutputs() && s.Out == "" && s.RTTM == ""
		w, err := f.open(path, s.Stdout)
		if err != nil {
			return fmt.Errorf("cannot write the events to %s: %w", console.Printable(path), err)
		}
		f.patient, s.feed = needed && !s.input.live, f
		go f.deliver(w, needed)
		return nil
	})
	return f
}

func (f *feed) open(path string, stdout io.Writer) (io.Writer, error) {
	if path == Piped {
		return stdout, nil
	}
	if number, inherited := process.Descriptor(path); inherited {
		file, err := process.OpenInherited(number)
		if err == nil {
			f.close = func() { _ = file.Close() } // Nothing is buffered.
		}
		return file, err
	}
	pipe := &namedPipe{path: path}
	f.close = pipe.close
	_, err := pipe.connect()
	return pipe, err
}

// deliver ends the run when the reader leaves only if the run needed it.
func (f *feed) deliver(w io.Writer, needed bool) {
	defer close(f.done)
	for line := range f.lines {
		switch _, err := w.Write(line); {
		case process.IsClosedPipe(err) && needed:
			f.err = errReaderGone
			return
		case process.IsClosedPipe(err):
			w = io.Discard
		case err != nil:
			f.err = fmt.Errorf("cannot write the events: %w", err)
			return
		}
		select {
		case f.taken <- struct{}{}:
		default:
		}
	}
}

// Write calls must not overlap.
func (f *feed) Write(p []byte) (int, error) {
	if len(f.lines) == cap(f.lines) && !f.patient {
		select {
		case <-f.lines:
			f.dropped++
		default:
		}
	}
	select {
	case <-f.done:
		return 0, f.err
	default:
	}
	if len(f.lines) < cap(f.lines) {
		f.lines <- slices.Clone(p)
		return len(p), nil
	}
	select {
	case f.lines <- slices.Clone(p):
	case <-f.done:
	case <-f.ctx.Done():
		f.dropped++
	}
	return len(p), nil
}

// finish waits for as long as the reader goes on reading, and returns a note if it missed any events.
// A nil feed has none.
func (f *feed) finish() (notes []string, err error) {
	if f == nil {
		return nil, nil
	}
	defer f.close()
	close(f.lines)
	for reading := true; reading; {
		select {
		case <-f.done:
			reading, err = false, unlessReaderLeft(f.err)
		case <-f.taken:
		case <-time.After(feedGrace):
			reading = f.patient && f.ctx.Err() == nil
			if !reading {
				f.dropped += len(f.lines) + 1 // With the one that is under way.
			}
		}
	}
	if f.dropped > 0 {
		notes = append(notes, fmt.Sprintf("the reader of the events was slow or absent, and missed %d of them", f.dropped))
	}
	return notes, err
}
