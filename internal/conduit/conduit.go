// Package conduit joins two goroutines by a ring buffer, and lets them sleep while it is empty or full.
//
// The writer chooses what a full ring does. Write waits for room. Offer never waits: it drops
// audio, and the reader gets as much silence in its place, so later frames keep their positions.
package conduit

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ringbuffer"
)

// maxGaps bounds the gaps that wait for the reader. Half a ring of audio lies between any two,
// so a ring holds three, and Close adds one.
const maxGaps = 4

// A gap is a run of silence that stands before the frame that entered the ring as number at.
type gap struct{ at, frames int64 }

type signals struct {
	filled, drained chan struct{}
	gaps            chan gap
}

// A Writer is the end that one goroutine fills. It never allocates.
type Writer struct {
	signals
	ring    *ringbuffer.Producer
	size    int
	written int64
	owed    int64 // Frames of silence that the reader has not been told of.
	dropped atomic.Int64
	view    audio.Block
}

// A Reader is the end that one goroutine empties. It never allocates.
type Reader struct {
	signals
	ring   *ringbuffer.Consumer
	read   int64
	next   gap
	closed bool
	view   audio.Block
}

// New returns the two ends of a conduit that holds the given number of frames.
func New(channels, frames int) (*Writer, *Reader) {
	producer, consumer := ringbuffer.New(channels, frames)
	s := signals{make(chan struct{}, 1), make(chan struct{}, 1), make(chan gap, maxGaps)}
	return &Writer{signals: s, ring: producer, size: frames, view: make(audio.Block, channels)},
		&Reader{signals: s, ring: consumer, view: make(audio.Block, channels)}
}

// Write passes on all of src, waiting for room until ctx ends. It may not follow Offer.
func (w *Writer) Write(ctx context.Context, src audio.Block) error {
	for at := 0; at < src.Frames(); {
		if n := min(src.Frames()-at, w.ring.Free()); n > 0 {
			w.put(src.Slice(w.view, at, at+n))
			at += n
			continue
		}
		select {
		case <-w.drained:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Offer passes on what fits of src, and drops the rest. After a drop it goes on dropping until
// half of the ring is free, so a slow reader gets a few long gaps and no crackle.
func (w *Writer) Offer(src audio.Block) {
	if w.owed > 0 && 2*w.ring.Free() >= w.size {
		w.gaps <- gap{w.written, w.owed}
		w.owed = 0
	}
	lost := int64(src.Frames())
	if w.owed == 0 {
		lost -= int64(w.put(src))
	}
	w.owed += lost
	w.dropped.Add(lost)
}

// Dropped returns how many frames Offer has dropped. Any goroutine may call it.
func (w *Writer) Dropped() int64 { return w.dropped.Load() }

// Close ends the stream after all that was written or offered.
func (w *Writer) Close() {
	w.gaps <- gap{w.written, w.owed}
	close(w.filled)
}

func (w *Writer) put(src audio.Block) int {
	n := w.ring.Write(src)
	w.written += int64(n)
	wake(w.filled)
	return n
}

// Read fills the start of dst with the frames that are ready, waiting only for the first. It
// returns io.EOF after Close, and ctx's error if that ends while the conduit is empty.
func (r *Reader) Read(ctx context.Context, dst audio.Block) (int, error) {
	for {
		if n := r.take(dst); n > 0 {
			return n, nil
		}
		if r.closed {
			return 0, io.EOF
		}
		select {
		case _, open := <-r.filled:
			r.closed = !open
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func (r *Reader) take(dst audio.Block) int {
	// A gap is announced before the audio that follows it, so count the audio first.
	n := min(dst.Frames(), r.ring.Buffered())
	if r.next.frames == 0 && len(r.gaps) > 0 {
		r.next = <-r.gaps
	}
	if r.next.frames > 0 {
		if r.next.at == r.read {
			n = int(min(int64(dst.Frames()), r.next.frames))
			for _, channel := range dst {
				clear(channel[:n])
			}
			r.next.frames -= int64(n)
			return n
		}
		n = min(n, int(r.next.at-r.read))
	}
	if n > 0 {
		r.read += int64(r.ring.Read(dst.Slice(r.view, 0, n)))
		wake(r.drained)
	}
	return n
}

func wake(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}
