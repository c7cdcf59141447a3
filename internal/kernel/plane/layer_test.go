package plane

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func TestALayerFollowsItsFormula(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		for range 50 {
			inputs, outputs, bins := 1+rng.IntN(12), 1+rng.IntN(10), Width*(1+rng.IntN(10))
			x, guarded := NewSet(inputs, bins), NewSet(outputs+1, bins)
			for i := range inputs {
				copy(x.At(i), vectest.Guarded(t, rng, bins))
			}
			weights, bias := vectest.Guarded(t, rng, inputs*outputs), vectest.Guarded(t, rng, outputs)
			guarded.Slice(0, outputs).SetLayer(x, weights, bias, -0.5)
			for o := range outputs {
				for bin, got := range guarded.At(o) {
					want := bias[o]
					for i := range inputs {
						want += weights[LayerIndex(i, o, inputs, outputs)] * x.At(i)[bin]
					}
					if want = max(want, -0.5); !(math.Abs(float64(got-want)) < 1e-4) || guarded.At(outputs)[bin] != 0 {
						t.Fatalf("from %d inputs, output %d of %d is %v in bin %d of %d, want %v", inputs, o, outputs, got, bin, bins, want)
					}
				}
			}
		}
	})
}

func TestLogRatioIsRoughButBounded(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 8))
		dst, a, b := vectest.Guarded(t, rng, 9*Width), vectest.Guarded(t, rng, 9*Width), vectest.Guarded(t, rng, 9*Width)
		for i := range a {
			a[i], b[i] = float32(math.Exp2(8*float64(a[i]))), float32(math.Exp2(8*float64(b[i])))
		}
		a[0], b[1] = 0, 0
		LogRatio(dst, a, b, 0.5, 3)
		for i, got := range dst {
			if want := min(max(math.Log2(float64(a[i])/float64(b[i]))/2, -3), 3); !(math.Abs(float64(got)-want) < 0.045) {
				t.Fatalf("of %v and %v it is %v, want %v", a[i], b[i], got, want)
			}
		}
	})
}
