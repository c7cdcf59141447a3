package plane

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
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
		"Odds":   {func(d, a, b []float32) { Max(b, a, b); copy(d, a); Odds(d, b, 0.5) }, func(a, b float64) float64 { return math.Exp2(a-b) / 2 }},
		"RootRatio": {
			func(d, a, b []float32) { vec.Mul(d, a, a); RootRatio(d, d, b, 0.25, 3) },
			func(a, b float64) float64 { return 3 * min(max(math.Sqrt(a*a/b), 0.25), 1) },
		},
		"InverseSum": {
			func(d, a, b []float32) { InverseSum(d, [][]float32{a, b, a}, []float32{1, 2, -1}, 3) },
			func(_, b float64) float64 { return 1 / (3 + 2*b) },
		},
		"Exp2": {
			func(d, a, _ []float32) { Affine(d, a, 64, 0); Exp2(d, d) },
			func(a, _ float64) float64 { return math.Exp2(min(max(64*a, -100), 100)) },
		},
	}
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for name, f := range formulas {
			dst, a, b := vectest.Guarded(t, rng, 21*Width), vectest.Guarded(t, rng, 21*Width), vectest.Guarded(t, rng, 21*Width)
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

func TestSmoothingMirrorsBothEnds(t *testing.T) {
	smooth := func(x []float32) (y []float32) {
		for i := range x {
			y = append(y, (x[max(i-1, 0)]+x[i]+x[min(i+1, len(x)-1)])/3)
		}
		return y
	}
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		for n := Width; n <= 3*Width; n += Width {
			random := func() []float32 { return vectest.Guarded(t, rng, n) }
			x, inverse, smoothed, followed, localised, shares := random(), random(), random(), random(), random(), random()
			copy(smoothed, x)
			Smooth(smoothed, smoothed)
			copy(followed, inverse)
			Follow(followed, x, 0.25)
			Localise(localised, x, inverse, 0.5)
			vec.Mul(shares, x, inverse)
			once, nearby := smooth(x), smooth(smooth(smooth(smooth(shares))))
			for i := range x {
				for kernel, miss := range []float32{smoothed[i] - once[i], followed[i] - inverse[i]/4 - once[i]*3/4, localised[i] - x[i]*(1+nearby[i])/2} {
					if !(math.Abs(float64(miss)) < 1e-5) {
						t.Fatalf("kernel %d is %v off in bin %d of %d", kernel, miss, i, n)
					}
				}
			}
		}
	})
}

func TestBlurKeepsAConstantAndSpreadsAnImpulseEvenly(t *testing.T) {
	s := NewSet(2, 8*Width)
	re, im := s.Complex(0)
	Fill(re, 2)
	im[60] = 1
	s.Blur(0.5)
	if re[0] != 2 || re[127] != 2 || math.Abs(float64(im[59]-1.0/6)) > 1e-6 || math.Abs(float64(im[61]-1.0/6)) > 1e-6 {
		t.Errorf("the constant became %v, and the impulse %v", re, im)
	}
}
