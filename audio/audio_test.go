package audio

import (
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

func TestSliceSharesSamplesWithoutAllocating(t *testing.T) {
	b, view := NewBlock(2, 4), make(Block, 2)
	if n := alloctest.Count(func() {
		for range 30 {
			view = b.Slice(view, 1, 3)
		}
	}); n > 0 {
		t.Errorf("Slice allocated %v times", n)
	}
	view[1][0] = 1
	if view.Frames() != 2 || !slices.Equal(b[1], []float32{0, 1, 0, 0}) {
		t.Errorf("a view of %d frames left the block as %v", view.Frames(), b)
	}
}
