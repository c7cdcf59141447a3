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
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/ringbuffer"
)

// maxGaps bounds the gaps that wait for the reader. Half a ring of audio lies between any two,
// so a ring holds three, and Close adds one.
const maxGaps = 4

// mostSilence is the most frames of a gap that are lent at once.
const mostSilence = 4096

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
	sounded []bool // [channel]: until then, its part of the ring is silent, and its memory untouched.
	view    audio.Block
}

// A Reader is the end that one goroutine empties. It never allocates.
type Reader struct {
	signals
	ring    *ringbuffer.Consumer
	read    int64
	lent    int // Frames of the ring.
	next    gap
	closed  bool
	silence []float32
	view    audio.Block
}

// New returns the two ends of a conduit that holds the given number of frames.
func New(channels, frames int) (*Writer, *Reader) {
	producer, consumer := ringbuffer.New(channels, frames)
	s := signals{make(chan struct{}, 1), make(chan struct{}, 1), make(chan gap, maxGaps)}
	return &Writer{signals: s, ring: producer, size: frames, sounded: make([]bool, channels), view: make(audio.Block, channels)},
		&Reader{signals: s, ring: consumer, silence: make([]float32, min(frames, mostSilence)), view: make(audio.Block, channels)}
}

// Write passes on all of src, waiting for room until ctx ends. It may not follow Offer.
func (w *Writer) Write(ctx context.Context, src audio.Block) error {
	for at := w.put(src, 0); at < src.Frames(); at = w.put(src, at) {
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
		lost -= int64(w.put(src, 0))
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

// put passes on what fits of src from a frame on, and returns the frame after that.
func (w *Writer) put(src audio.Block, at int) int {
	for range 2 { // The ring may wrap once.
		room := w.ring.Room(w.view, src.Frames()-at)
		n := room.Frames()
		for c, samples := range src {
			w.sounded[c] = w.sounded[c] || vec.Peak(samples[at:at+n]) != 0
			if w.sounded[c] {
				copy(room[c], samples[at:])
			}
		}
		w.ring.Commit(n)
		at, w.written = at+n, w.written+int64(n)
	}
	wake(w.filled)
	return at
}

// Borrow returns up to most of the frames that are ready, waiting only for the first. They must not be
// changed, and last until the next call. It returns io.EOF after Close, and ctx's error if that ends
// while the conduit is empty.
func (r *Reader) Borrow(ctx context.Context, most int) (audio.Block, error) {
	for r.release(); ; {
		if b := r.take(most); b.Frames() > 0 {
			return b, nil
		}
		if r.closed {
			return nil, io.EOF
		}
		select {
		case _, open := <-r.filled:
			r.closed = !open
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Read is like Borrow, but fills the start of dst.
func (r *Reader) Read(ctx context.Context, dst audio.Block) (int, error) {
	b, err := r.Borrow(ctx, dst.Frames())
	for c, samples := range b {
		copy(dst[c], samples)
	}
	r.release()
	return b.Frames(), err
}

func (r *Reader) take(most int) audio.Block {
	// A gap is announced before the audio that follows it, so count the audio first.
	n := min(most, r.ring.Buffered())
	if r.next.frames == 0 && len(r.gaps) > 0 {
		r.next = <-r.gaps
	}
	if r.next.frames > 0 {
		if r.next.at == r.read {
			n = int(min(int64(min(most, len(r.silence))), r.next.frames))
			for c := range r.view {
				r.view[c] = r.silence[:n]
			}
			r.next.frames -= int64(n)
			return r.view
		}
		n = int(min(int64(n), r.next.at-r.read))
	}
	b := r.ring.Peek(r.view, n)
	r.lent = b.Frames()
	return b
}

func (r *Reader) release() {
	if r.lent > 0 {
		r.ring.Discard(r.lent)
		r.read, r.lent = r.read+int64(r.lent), 0
		wake(r.drained)
	}
}

func wake(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}
