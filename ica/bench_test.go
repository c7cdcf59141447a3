package ica_test

import (
	"fmt"
	"testing"

	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/fixture/icadata"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

// BenchmarkFit times a whole fit of 10 iterations, and counts the memory that it allocates.
func BenchmarkFit(b *testing.B) {
	for _, size := range [][2]int{{4, 1_000_000}, {64, 100_000}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			x := icadata.Laplace(size[1], size[0], 1).Channels
			vectest.EachKernelSet(b, func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(8 * size[0] * size[1]))
				for b.Loop() {
					fit(b, x, ica.Config{Tolerance: 1e-300, MaxIterations: 10})
				}
			})
		})
	}
}
