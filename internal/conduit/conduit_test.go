package conduit

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
)

const total = 50000

// count sends 1, 2, 3 and so on in blocks of random length, then closes w.
func count(w *Writer, send func(audio.Block)) {
	random := rand.New(rand.NewPCG(1, 2))
	for at := 0; at < total; {
		b := audio.NewBlock(1, min(1+random.IntN(24), total-at))
		for i := range b[0] {
			at++
			b[0][i] = float32(at)
		}
		send(b)
		if random.IntN(3) == 0 {
			runtime.Gosched()
		}
	}
	w.Close()
}

// silentFrames checks that every frame of the count is in its place or silent.
func silentFrames(t *testing.T, r *Reader) (silent int64) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	for at := 0; ; {
		b, err := r.Borrow(t.Context(), 1+random.IntN(24))
		if errors.Is(err, io.EOF) {
			if at != total {
				t.Errorf("read %d frames of %d", at, total)
			}
			return silent
		}
		for _, v := range b[0] {
			at++
			if v == 0 {
				silent++
			} else if v != float32(at) {
				t.Fatalf("frame %d holds %v", at, v)
			}
		}
	}
}

func TestWriteLosesNothing(t *testing.T) {
	w, r := New(1, 16)
	go count(w, func(b audio.Block) { _ = w.Write(t.Context(), b) })
	if silent := silentFrames(t, r); silent != 0 {
		t.Errorf("%d frames were lost", silent)
	}
}

func TestChannelsMayStartLateAndFallSilent(t *testing.T) {
	w, r := New(2, 6)
	for _, v := range []float32{0, 0, 1, 0, 0, 2} {
		want, got := audio.Block{{1, 2, 3}, {0, v, 0}}, audio.NewBlock(2, 3)
		w.Offer(want)
		if _, err := r.Read(t.Context(), got); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("read %v and %v, want %v", got, err, want)
		}
	}
}

func TestOfferKeepsPositionsAndCountsLoss(t *testing.T) {
	w, r := New(1, 16)
	go count(w, w.Offer)
	if silent := silentFrames(t, r); silent == 0 || silent != w.Dropped() {
		t.Errorf("%d frames were silent and %d counted as dropped", silent, w.Dropped())
	}
}

func TestOfferNeedsNoReader(t *testing.T) {
	w, r := New(1, 16)
	count(w, w.Offer)
	if silent := silentFrames(t, r); silent != total-16 {
		t.Errorf("%d frames were silent, want all but the first 16", silent)
	}
}

func TestWaitsEndWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w, r := New(1, 4)
	b := audio.NewBlock(1, 8)
	if err := w.Write(ctx, b); !errors.Is(err, context.Canceled) {
		t.Errorf("Write to a full conduit: %v", err)
	}
	if n, err := r.Read(ctx, b); n != 4 {
		t.Errorf("Read gave %d frames and %v, want the 4 that were written", n, err)
	}
	if _, err := r.Read(ctx, b); !errors.Is(err, context.Canceled) {
		t.Errorf("Read from an empty conduit: %v", err)
	}
}
