package vec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

const (
	longest = 200 // Reaches every mix of unrolled turns and tails.
	history = 36
)

var taps = func() (taps []float32) {
	for i := range history + 1 {
		taps = append(taps, float32(math.Cos(float64(i*i))/2))
	}
	return taps
}()

// operands are six slices of one length. The last has history more.
type operands [6][]float32

func newOperands(tb testing.TB, n int) (s operands) {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	for i := range 5 {
		s[i] = vectest.Guarded(tb, rng, n)
	}
	s[5] = vectest.Guarded(tb, rng, n+history)
	return s
}

// elementwise pairs each function with its formula for element i of the first two operands.
var elementwise = map[string]struct {
	run  func(s operands)
	want func(s operands, i int) (float32, float32)
}{
	"Mul": {
		func(s operands) { vec.Mul(s[0], s[0], s[5]) },
		func(s operands, i int) (float32, float32) { return s[0][i] * s[5][i], s[1][i] },
	},
	"Scale": {
		func(s operands) { vec.Scale(s[0], s[5], 0.7) },
		func(s operands, i int) (float32, float32) { return 0.7 * s[5][i], s[1][i] },
	},
	"MulAdd": {
		func(s operands) { vec.MulAdd(s[0], s[5], 0.7) },
		func(s operands, i int) (float32, float32) { return s[0][i] + 0.7*s[5][i], s[1][i] },
	},
	"SquaredMagnitude": {
		func(s operands) { vec.SquaredMagnitude(s[0], s[0], s[5]) },
		func(s operands, i int) (float32, float32) { return s[0][i]*s[0][i] + s[5][i]*s[5][i], s[1][i] },
	},
	"Flush": {
		func(s operands) { vec.Flush(s[0], s[5], 0.7) },
		func(s operands, i int) (float32, float32) {
			if math.Abs(float64(s[5][i])) <= 0.7 {
				return 0, s[1][i]
			}
			return s[5][i], s[1][i]
		},
	},
	"ComplexMulAdd": {
		func(s operands) { vec.ComplexMulAdd(s[0], s[1], s[2], s[3], s[4], s[5]) },
		func(s operands, i int) (float32, float32) {
			z := complex(s[0][i], s[1][i]) + complex(s[2][i], s[3][i])*complex(s[4][i], s[5][i])
			return real(z), imag(z)
		},
	},
	"FIR": {
		func(s operands) { vec.FIR(s[0], s[5], taps) },
		func(s operands, i int) (float32, float32) {
			sum := s[0][i]
			for j, tap := range taps {
				sum += tap * s[5][i+history-j]
			}
			return sum, s[1][i]
		},
	},
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-5 }

func TestElementwiseFunctionsMatchTheirFormulas(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for name, f := range elementwise {
			for n := range longest {
				got, before := newOperands(t, n), newOperands(t, n)
				f.run(got)
				for i := range n {
					if first, second := f.want(before, i); !near(got[0][i], first) || !near(got[1][i], second) {
						t.Fatalf("%s: element %d of %d is %v, %v; want %v, %v", name, i, n, got[0][i], got[1][i], first, second)
					}
				}
			}
		}
	})
}

func TestRoundingIgnoresLengthAndOffset(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for name, f := range elementwise {
			want := newOperands(t, longest)
			f.run(want)
			for size := 1; size < longest; size++ {
				got := newOperands(t, longest)
				for from := 0; from < longest; from += size {
					var piece operands
					for i := range piece {
						piece[i] = got[i][from:]
					}
					piece[0] = piece[0][:min(size, longest-from)]
					f.run(piece)
				}
				if !slices.Equal(got[0], want[0]) || !slices.Equal(got[1], want[1]) {
					t.Fatalf("%s: calls of %d values changed the result", name, size)
				}
			}
		}
	})
}

func TestDotSumsEveryProduct(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for n := range longest {
			s := newOperands(t, n)
			var want float64
			for i, a := range s[0] {
				want += float64(a) * float64(s[5][i])
			}
			if got := vec.Dot(s[0], s[5]); !near(got, float32(want)) {
				t.Fatalf("%d values: got %v, want %v", n, got, want)
			}
		}
	})
}

func TestMeasureIsPeakAndDot(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for n := range longest {
			x := newOperands(t, n)[0]
			if peak, energy := vec.Measure(x); peak != vec.Peak(x) || !near(energy/longest, vec.Dot(x, x)/longest) {
				t.Fatalf("%d values: got %v and %v", n, peak, energy)
			}
		}
	})
}

func TestHighestFindsEitherExtreme(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for n := 1; n < longest; n++ {
			x := newOperands(t, n)[0]
			for i := range x {
				x[i] += 10
			}
			if high, low := vec.Highest(x, 2), vec.Highest(x, -1); high != 2*slices.Max(x) || low != -slices.Min(x) {
				t.Fatalf("%d values: got %v and %v", n, high, low)
			}
		}
	})
}

func TestRunsAreThoseThatDotGives(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 8))
		for span := 1; span < 60; span++ {
			x, got, runs := vectest.Guarded(t, rng, span), vectest.Guarded(t, rng, 8), make([]vec.Run, 8)
			for i := range runs {
				first := rng.IntN(span + 1)
				runs[i] = vec.Run{First: first, Weights: vectest.Guarded(t, rng, rng.IntN(span+1-first))}
			}
			vec.NewRuns(runs, span).Dots(got, x)
			for i, run := range runs {
				if want := vec.Dot(run.Weights, x[run.First:]); !near(got[i], want) {
					t.Fatalf("run %d in %d values: got %v, want %v", i, span, got[i], want)
				}
			}
		}
	})
}

func TestEnergiesAreThoseThatDotGives(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for run := 1; run < 50; run++ {
			got, x := newOperands(t, 3)[0], newOperands(t, 3*run)[0]
			vec.Energies(got, x, run)
			for i := range got {
				if want := vec.Dot(x[i*run:][:run], x[i*run:]); got[i] != want {
					t.Fatalf("run %d of %d values: got %v, want %v", i, run, got[i], want)
				}
			}
		}
	})
}

func TestPeakFindsTheLargestMagnitudeOrNaNAnywhere(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		if got := vec.Peak(nil); got != 0 {
			t.Errorf("no values: got %v", got)
		}
		for n := range longest {
			x := newOperands(t, n)[0]
			for i, old := range x {
				x[i] = -9
				loud := vec.Peak(x)
				x[i] = float32(math.NaN())
				if broken := vec.Peak(x); loud != 9 || !math.IsNaN(float64(broken)) {
					t.Fatalf("element %d of %d: got %v and %v, want 9 and NaN", i, n, loud, broken)
				}
				x[i] = old
			}
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		s := newOperands(t, 16)
		s[5] = s[5][:15]
		check := func(name string, run func(operands)) {
			defer func() {
				if recover() == nil {
					t.Errorf("%s did not panic", name)
				}
			}()
			run(s)
		}
		for name, f := range elementwise {
			check(name, f.run)
		}
		check("Dot", func(s operands) { vec.Dot(s[0], s[5]) })
	})
}

func TestUsePlainSwitchesKernels(t *testing.T) {
	before := vec.Kernels()
	vec.UsePlain(true)
	during := vec.Kernels()
	vec.UsePlain(false)
	if after := vec.Kernels(); during != "plain" || after != before {
		t.Errorf("kernels went from %s to %s to %s", before, during, after)
	}
}

func BenchmarkKernels(b *testing.B) {
	vectest.EachKernelSet(b, func(b *testing.B) {
		s := newOperands(b, 1000)
		measure := func(name string, run func()) {
			b.Run(name, func(b *testing.B) {
				defer vec.FlushDenormals().Restore()
				for b.Loop() {
					run()
				}
			})
		}
		measure("Mul", func() { vec.Mul(s[0], s[2], s[3]) })
		measure("Scale", func() { vec.Scale(s[0], s[2], 0.7) })
		measure("MulAdd", func() { vec.MulAdd(s[0], s[2], 0.7) })
		measure("Dot", func() { vec.Dot(s[2], s[3]) })
		measure("Peak", func() { vec.Peak(s[2]) })
		measure("ComplexMulAdd", func() { vec.ComplexMulAdd(s[0], s[1], s[2], s[3], s[4], s[5]) })
		measure("FIR", func() { vec.FIR(s[0], s[5], taps) })
	})
}
