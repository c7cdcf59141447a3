package plane

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func TestElementKernelsFollowTheirFormulas(t *testing.T) {
	type formula struct {
		run  func(dst, a, b []float32)
		want func(a, b float64) float64
	}
	formulas := map[string]formula{
		"Div":    {Div, func(a, b float64) float64 { return a / b }},
		"Max":    {Max, math.Max},
		"Min":    {Min, math.Min},
		"Clamp":  {func(d, a, _ []float32) { Clamp(d, a, -0.5, 1) }, func(a, _ float64) float64 { return min(max(a, -0.5), 1) }},
		"Affine": {func(d, a, _ []float32) { Affine(d, a, 3, -2) }, func(a, _ float64) float64 { return 3*a - 2 }},
		"Mix":    {func(d, a, b []float32) { Mix(d, a, b, 3, -2) }, func(a, b float64) float64 { return 3*a - 2*b }},
		"Fill":   {func(d, _, _ []float32) { Fill(d, 7) }, func(_, _ float64) float64 { return 7 }},
		"Sqrt":   {func(d, _, b []float32) { Sqrt(d, b) }, func(_, b float64) float64 { return math.Sqrt(b) }},
		"Log2":   {func(d, _, b []float32) { Log2(d, b) }, func(_, b float64) float64 { return math.Log2(b) }},
		"Odds":   {func(d, a, b []float32) { Max(b, a, b); copy(d, a); Odds(d, b) }, func(a, b float64) float64 { return math.Exp2(a - b) }},
		"Exp2": {
			func(d, a, _ []float32) { Affine(d, a, 64, 0); Exp2(d, d) },
			func(a, _ float64) float64 { return math.Exp2(min(max(64*a, -100), 100)) },
		},
	}
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for name, f := range formulas {
			dst, a, b := vectest.Guarded(t, rng, 20*Width), vectest.Guarded(t, rng, 20*Width), vectest.Guarded(t, rng, 20*Width)
			for i := range b {
				b[i] = float32(math.Exp2(float64(3 * b[i])))
			}
			f.run(dst, a, b)
			for i, got := range dst {
				want := f.want(float64(a[i]), float64(b[i]))
				scale := math.Abs(want)
				if name != "Exp2" {
					scale = max(1, scale)
				}
				if !(math.Abs(float64(got)-want) <= 1e-4*scale) {
					t.Fatalf("%s of %v and %v is %v, want %v", name, a[i], b[i], got, want)
				}
			}
		}
		ramp, smooth := New(2*Width), New(2*Width)
		for i := range ramp {
			ramp[i] = float32(3 * i)
		}
		Smooth(smooth, ramp)
		if math.Abs(float64(smooth[0]-1)) > 1e-5 || math.Abs(float64(smooth[9]-27)) > 1e-5 || Sum(ramp) != 3*31*16 {
			t.Errorf("a ramp smooths to %v and sums to %v", smooth, Sum(ramp))
		}
	})
}
