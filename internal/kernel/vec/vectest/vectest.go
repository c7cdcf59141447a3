// Package vectest helps to test assembly kernels against their plain twins.
package vectest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Guarded returns n Gaussian values at an odd offset, with sentinels on both sides. The test fails
// at its end if a sentinel has changed. They are huge, so reading one spoils a result.
func Guarded(tb testing.TB, rng *rand.Rand, n int) []float32 {
	const sentinel = 1e30
	margin := 33 + 2*rng.IntN(4)
	all := slices.Repeat([]float32{sentinel}, n+2*margin)
	x := all[margin : margin+n]
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	tb.Cleanup(func() {
		for _, v := range slices.Concat(all[:margin], all[margin+n:]) {
			if v != sentinel {
				tb.Fatalf("wrote outside a slice of %d values", n)
			}
		}
	})
	return x
}

// EachKernelSet runs a subtest or sub-benchmark on each set of vector kernels that the CPU has, and another
// on the plain ones. It switches the whole process, so it does not mix with parallel tests.
func EachKernelSet[T interface{ Run(string, func(T)) bool }](t T, run func(T)) {
	if vec.Vectorized() && vec.Lanes() == vec.WideLanes {
		t.Run(vec.Kernels(), run)
		vec.UseNarrow(true)
		defer vec.UseNarrow(false)
	}
	if vec.Vectorized() {
		t.Run(vec.Kernels(), run)
	}
	vec.UsePlain(true)
	defer vec.UsePlain(false)
	t.Run(vec.Kernels(), run)
}
