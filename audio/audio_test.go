package audio

import (
	"slices"
	"testing"
)

func TestSliceSharesSamplesWithoutAllocating(t *testing.T) {
	b, view := NewBlock(2, 4), make(Block, 2)
	if n := testing.AllocsPerRun(1, func() {
		for range 30 {
			view = b.Slice(view, 1, 3)
		}
	}); n > 2 { // The runtime may make one or two of its own.
		t.Errorf("Slice allocated %v times", n)
	}
	view[1][0] = 1
	if view.Frames() != 2 || !slices.Equal(b[1], []float32{0, 1, 0, 0}) {
		t.Errorf("a view of %d frames left the block as %v", view.Frames(), b)
	}
}
