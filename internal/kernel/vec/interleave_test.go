package vec_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func TestInterleavingMovesEachSampleAndNoOther(t *testing.T) {
	const from = 3
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for count := 1; count <= 10; count++ {
			for n := range 27 {
				frames, back := vectest.Guarded(t, rng, n*count), vectest.Guarded(t, rng, n*count)
				var channels, want [][]float32
				for c := range count {
					channels = append(channels, vectest.Guarded(t, rng, from+n+1))
					want = append(want, slices.Clone(channels[c]))
				}
				for i, v := range frames {
					want[i%count][from+i/count] = v
				}
				vec.Deinterleave(channels, from, frames)
				if !slices.EqualFunc(channels, want, slices.Equal) {
					t.Fatalf("%d frames of %d channels were taken apart wrongly", n, count)
				}
				vec.Interleave(back, channels, from)
				if !slices.Equal(back, frames) {
					t.Fatalf("%d frames of %d channels were put together wrongly", n, count)
				}
			}
		}
	})
}
