package echo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

// runKernels returns all that each kernel writes, for the same random input.
func runKernels(t *testing.T, bins int) map[string][]float32 {
	random := rand.New(rand.NewPCG(1, uint64(bins)))
	signed := func(n int) []float32 { return vectest.Guarded(t, random, n) }
	positive := func() []float32 {
		x := signed(bins)
		for k := range x {
			x[k] = 0.1 + x[k]*x[k]
		}
		return x
	}
	sum, power, inverse, variance, filter, bent := signed(bins), positive(), positive(), positive(), signed(2*bins), signed(bins)
	x, err, memory := &analysis{windowed: signed(2 * bins), power: positive()}, signed(2*bins), signed(bins/lanes*memoryStride)
	addProducts(sum, signed(bins), signed(bins))
	blendPower(power, power, err, 0.3)
	invert(inverse)
	correct(variance, filter, x, err, positive(), 0.01)
	sums := compare(memory, x, err, positive(), lanes, bins)
	(&curve{0.9, -0.1, 0.2, 0.3}).apply(bent, signed(bins))
	return map[string][]float32{
		"addProducts": sum, "blendPower": power, "invert": inverse, "correct": slices.Concat(variance, filter),
		"compare": slices.Concat(sums[:], memory), "apply": bent,
	}
}

func TestKernelsMatchTheirPlainTwins(t *testing.T) {
	if !vec.Vectorized() {
		t.Skip("no vector kernels")
	}
	for _, bins := range []int{lanes, 2 * lanes, 13 * lanes} {
		got := runKernels(t, bins)
		vec.UsePlain(true)
		want := runKernels(t, bins)
		vec.UsePlain(false)
		for name := range want {
			for i, w := range want[name] {
				if g := got[name][i]; !(math.Abs(float64(g-w)) <= 1e-4*(1+math.Abs(float64(w)))) {
					t.Fatalf("%s on %d bins: value %d is %g, want %g", name, bins, i, g, w)
				}
			}
		}
	}
}
