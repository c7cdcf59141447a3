package plane

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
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
		if Smooth(smooth, ramp); math.Abs(float64(smooth[0]-1)) > 1e-5 || math.Abs(float64(smooth[9]-27)) > 1e-5 || Sum(ramp) != 3*31*16 {
			t.Errorf("a ramp smooths to %v and sums to %v", smooth, Sum(ramp))
		}
	})
}

func TestProductKernelsMatchTheirPlainTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	s := Set{bins: 2 * Width, stride: 2*Width + 5}
	for kind := realSet; kind <= conjugateSub; kind++ {
		for steps := range 8 {
			const terms = 3
			var operands [3]operand
			for i := range operands {
				operands[i] = operand{vectest.Guarded(t, rng, 2*terms*s.stride), steps >> i & 1 * 2 * s.stride}
			}
			dst, twin := operands[0], operand{slices.Clone(operands[0].data), operands[0].step}
			s.products(kind, terms, dst, operands[1], operands[2])
			s.productsPlain(kind, terms, twin, operands[1], operands[2])
			for i, want := range twin.data {
				if !(math.Abs(float64(dst.data[i]-want)) < 1e-5) {
					t.Fatalf("kind %d, steps %03b: value %d is %v, want %v", kind, steps, i, dst.data[i], want)
				}
			}
		}
	}
}

func number(s Set, i, bin int) complex128 {
	re, im := s.Complex(i)
	return complex(float64(re[bin]), float64(im[bin]))
}

func TestMatricesFollowTheirFormulas(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		for _, order := range []int{1, 2, 3, 8} {
			random := func() Set {
				x := NewSet(2*order, Width)
				for i := range x.Len() {
					copy(x.At(i), vectest.Guarded(t, rng, Width))
				}
				return x
			}
			// The determinant of δ·I + u·uᴴ is δ^(order-1)·(δ + |u|²).
			const delta = 0.25
			h, factor, form, outer := NewHermitian(order, Width), NewHermitian(order, Width), NewHermitian(order, Width), NewHermitian(order, Width)
			u, x, solved, back, planes := random(), random(), NewSet(2*order, Width), NewSet(2, Width), NewSet(4, Width)
			load, power, volume, quadratic := planes.At(0), planes.At(1), planes.At(2), planes.At(3)
			Fill(load, delta)
			h.AddOuter(u, u)
			h.Trace(power)
			h.Load(load)
			factor.Copy(h.Set)
			factor.Factor()
			solved.Copy(x)
			factor.Solve(solved)
			factor.Invert(form, volume, random())
			outer.SetOuter(x)
			form.Inner(quadratic, outer.Set)
			for bin := range Width {
				var want complex128
				for i := range order {
					if h.RowTimes(back, i, solved); cmplx.Abs(number(back, 0, bin)-number(x, i, bin)) > 1e-3 {
						t.Fatalf("order %d: h·h⁻¹·x has %v for %v", order, number(back, 0, bin), number(x, i, bin))
					}
					want += cmplx.Conj(number(x, i, bin)) * number(solved, i, bin)
				}
				if cmplx.Abs(complex(float64(quadratic[bin]), 0)/want-1) > 1e-3 {
					t.Fatalf("order %d: the quadratic form is %v, want %v", order, quadratic[bin], want)
				}
				if want := float64(order-1)*math.Log2(delta) + math.Log2(delta+float64(power[bin])); math.Abs(float64(volume[bin])-want) > 3e-3 {
					t.Fatalf("order %d: the log determinant is %v, want %v", order, volume[bin], want)
				}
			}
		}
	})
}
