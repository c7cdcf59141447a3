package ringbuffer

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

// numbered returns frames whose two channels hold the frame's number and its negative.
func numbered(first, frames int) audio.Block {
	b := audio.NewBlock(2, frames)
	for i := range frames {
		b[0][i], b[1][i] = float32(first+i), -float32(first+i)
	}
	return b
}

func TestOverrunAndUnderrunAreCountedInWholeFrames(t *testing.T) {
	p, c := New(2, 4)
	if n := p.Write(numbered(1, 6)); n != 4 || p.Overrun() != 2 {
		t.Errorf("wrote %d and dropped %d frames, want 4 and 2", n, p.Overrun())
	}
	got := audio.NewBlock(2, 5)
	if n := c.Read(got); n != 4 || c.Underrun() != 1 {
		t.Errorf("read %d and missed %d frames, want 4 and 1", n, c.Underrun())
	}
	if !slices.Equal(got[0], []float32{1, 2, 3, 4, 0}) || !slices.Equal(got[1], []float32{-1, -2, -3, -4, 0}) {
		t.Errorf("read %v", got)
	}
}

func TestTinyRingKeepsOrderBetweenGoroutines(t *testing.T) {
	const total = 20000
	p, c := New(2, 5)
	go func() {
		random := rand.New(rand.NewPCG(1, 1))
		for sent := 0; sent < total; runtime.Gosched() {
			sent += p.Write(numbered(sent, min(1+random.IntN(8), total-sent)))
		}
	}()
	random := rand.New(rand.NewPCG(2, 2))
	for next := 0; next < total; runtime.Gosched() {
		b := audio.NewBlock(2, 1+random.IntN(8))
		for i := range c.Read(b) {
			if b[0][i] != float32(next) || b[1][i] != -float32(next) {
				t.Fatalf("frame %d arrived as %v, %v", next, b[0][i], b[1][i])
			}
			next++
		}
	}
}

func TestViewsStopWhereTheRingWraps(t *testing.T) {
	p, c := New(2, 5)
	p.Write(numbered(1, 3))
	c.Discard(c.Peek(nil, 2).Frames())
	for _, want := range []audio.Block{numbered(4, 2), numbered(6, 2), numbered(8, 0)} {
		room := p.Room(nil, 9)
		if room.Frames() != want.Frames() {
			t.Fatalf("room for %d frames, want %d", room.Frames(), want.Frames())
		}
		for ch := range room {
			copy(room[ch], want[ch])
		}
		p.Commit(room.Frames())
	}
	for _, want := range []audio.Block{numbered(3, 3), numbered(6, 2), numbered(8, 0)} {
		got := c.Peek(nil, 9)
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("saw %v, want %v", got, want)
		}
		c.Discard(got.Frames())
	}
}

func TestNeitherEndAllocates(t *testing.T) {
	p, c := New(2, 100)
	b := numbered(0, 63)
	if n := alloctest.Count(func() {
		for range 20 {
			p.Write(b)
			c.Read(b)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
