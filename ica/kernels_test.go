package ica

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s is %v, want %v", name, got, want)
	}
}

// total returns sum i of a kernel's partial sums.
func total(sums []float32, i int) (sum float64) {
	for _, v := range sums[i*lanes:][:lanes] {
		sum += float64(v)
	}
	return sum
}

func TestProjectAndCorrelateMatchTheirFormulas(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 1))
		for range 30 {
			outs, ins := 1+random.IntN(9), 1+random.IntN(17)
			tile, y := vectest.Guarded(t, random, ins*tileWidth), vectest.Guarded(t, random, outs*tileWidth)
			weights, sums := vectest.Guarded(t, random, outs*ins), vectest.Guarded(t, random, outs*ins*lanes)
			before := slices.Clone(sums)
			project(y, weights, tile)
			correlate(sums, y, tile)
			for k := range outs {
				var want [tileWidth]float64
				for m := range ins {
					dot := total(before, k*ins+m)
					for i, x := range tileRow(tile, m) {
						want[i] += float64(weights[k*ins+m]) * float64(x)
						dot += float64(tileRow(y, k)[i]) * float64(x)
					}
					near(t, "a sum", total(sums, k*ins+m), dot, 1e-4)
				}
				for i, got := range tileRow(y, k) {
					near(t, "a projection", float64(got), want[i], 1e-5)
				}
			}
		}
	})
}

func TestContrastsMatchTheirFormulas(t *testing.T) {
	formulas := map[Contrast]func(y float64) (g, slope float64){
		LogCosh: func(y float64) (float64, float64) { return math.Tanh(y), -math.Pow(math.Tanh(y), 2) },
		Exp:     func(y float64) (float64, float64) { return y * math.Exp(-y*y/2), (1-y*y)*math.Exp(-y*y/2) - 1 },
		Cube:    func(y float64) (float64, float64) { return y * y * y, 3 * y * y },
	}
	vectest.EachKernelSet(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(2, 2))
		for contrast, formula := range formulas {
			const count = 40
			rows, sums := vectest.Guarded(t, random, count*tileWidth), vectest.Guarded(t, random, count*lanes)
			for i := range rows {
				rows[i] *= []float32{0, 1, 3, 1000}[i%4]
			}
			input, before := slices.Clone(rows), slices.Clone(sums)
			contrast.apply(rows, sums)
			for k := range count {
				want := total(before, k)
				for i, y := range tileRow(input, k) {
					g, slope := formula(float64(y))
					near(t, "g", float64(tileRow(rows, k)[i]), g, 1e-5)
					want += slope
				}
				near(t, "the sum of slopes", total(sums, k), want, 2e-5)
			}
		}
	})
}

func TestShapeMatchesItsFormulas(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		const count = 9
		random := rand.New(rand.NewPCG(3, 3))
		rows, sums := vectest.Guarded(t, random, count*tileWidth), vectest.Guarded(t, random, count*shapeSums*lanes)
		for i := range rows {
			rows[i] *= []float32{0, 1, 3, 20}[i%4]
		}
		before := slices.Clone(sums)
		addShape(rows, sums)
		for k := range count {
			var want [shapeSums]float64
			for i, v := range tileRow(rows, k) {
				y := float64(v)
				want[0], want[1], want[2] = want[0]+y*y*y*y, want[1]+y*math.Exp(-y*y/2), want[2]+math.Exp(-y*y/2)-1
				if i < stepsPerRow {
					want[3] += math.Pow(float64(tileRow(rows, k)[i+1])-y, 2)
				}
			}
			for i, sum := range want {
				near(t, "a sum", total(sums, k*shapeSums+i), total(before, k*shapeSums+i)+sum, 1e-4)
			}
		}
	})
}

func TestNewtonSchulzMatchesTheSVD(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, n := range []int{32, 70} {
		w := mat.NewDense(n, n, nil)
		w.Apply(func(i, _ int, _ float64) float64 { return random.NormFloat64() / float64(1+i) }, w)
		if got, converged := newtonSchulz(w); !converged || !mat.EqualApprox(got, nearestOrthogonal(w), 1e-4) {
			t.Errorf("size %d: converged is %v, or the results differ", n, converged)
		}
		clear(w.RawRowView(3))
		if _, converged := newtonSchulz(w); converged {
			t.Errorf("size %d: a singular matrix converged", n)
		}
	}
}
