package binwise

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/cblas128"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

// eachShape runs a check on both kernel sets, for seeded sizes from 1 to 16.
func eachShape(t *testing.T, check func(t *testing.T, random func(rows, cols int) Matrix, m, n, p int)) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		random := func(rows, cols int) Matrix {
			return Matrix{vectest.Guarded(t, rng, rows*cols*cellSize), rows, cols}
		}
		for range 40 {
			check(t, random, 1+rng.IntN(16), 1+rng.IntN(16), 1+rng.IntN(9))
		}
	})
}

// bin returns one bin of m as a gonum matrix.
func bin(m Matrix, l int) cblas128.General {
	g := cblas128.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Cols}
	for i := range m.Rows {
		for j := range m.Cols {
			g.Data = append(g.Data, complex128(complex(m.At(i, j)[l], m.At(i, j)[Bins+l])))
		}
	}
	return g
}

func product(a, b cblas128.General, transposeB blas.Transpose) []complex128 {
	cols := b.Cols
	if transposeB != blas.NoTrans {
		cols = b.Rows
	}
	c := cblas128.General{Rows: a.Rows, Cols: cols, Stride: cols, Data: make([]complex128, a.Rows*cols)}
	cblas128.Gemm(blas.NoTrans, transposeB, 1, a, b, 0, c)
	return c.Data
}

func expectClose(t *testing.T, what string, got, want []complex128) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b complex128) bool { return cmplx.Abs(a-b) < 1e-4*(1+cmplx.Abs(b)) }) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestProductsMatchGonum(t *testing.T) {
	eachShape(t, func(t *testing.T, random func(int, int) Matrix, m, n, p int) {
		a, b, c, ab, ac := random(m, n), random(n, p), random(p, n), random(m, p), random(m, p)
		Mul(ab, a, b)
		MulH(ac, a, c)
		for l := range Bins {
			expectClose(t, "Mul", bin(ab, l).Data, product(bin(a, l), bin(b, l), blas.NoTrans))
			expectClose(t, "MulH", bin(ac, l).Data, product(bin(a, l), bin(c, l), blas.ConjTrans))
		}
	})
}

func TestLoadedMatrixTimesItsInverseIsIdentity(t *testing.T) {
	eachShape(t, func(t *testing.T, random func(int, int) Matrix, m, n, _ int) {
		a, gram, inverse := random(m, n), random(m, m), random(m, m)
		MulH(gram, a, a)
		copy(inverse.Data, gram.Data)
		inverse.Load(0.25, 0.5)
		inverse.Invert()
		for l := range Bins {
			loaded, identity := bin(gram, l), make([]complex128, m*m)
			for i := range m {
				loaded.Data[i*m+i], identity[i*m+i] = 1.25*loaded.Data[i*m+i]+0.5, 1
			}
			expectClose(t, "Invert", product(loaded, bin(inverse, l), blas.NoTrans), identity)
		}
	})
}

func TestBalanceKeepsTheProductAndGivesUnitLength(t *testing.T) {
	eachShape(t, func(t *testing.T, random func(int, int) Matrix, m, _, _ int) {
		w, b := random(1, m), random(1, m)
		before := NewMatrix(1, 1)
		MulH(before, w, b)
		Balance(w, b)
		for l := range Bins {
			expectClose(t, "product", product(bin(w, l), bin(b, l), blas.ConjTrans), bin(before, l).Data)
			expectClose(t, "length", product(bin(b, l), bin(b, l), blas.ConjTrans), []complex128{1})
		}
	})
}

func TestPowerAndRatioMatchTheirFormulas(t *testing.T) {
	eachShape(t, func(t *testing.T, random func(int, int) Matrix, m, n, _ int) {
		w, x := random(1, m), random(FrameGroup*n, m)
		power, ratio, divisor := random(1, n).Data[:x.Rows], random(1, n).Data[:x.Rows], random(1, n).Data[:x.Rows]
		Power(power, w, x)
		Ratio(ratio, power, divisor)
		want := make([]float64, x.Rows)
		for l := range Bins {
			for frame, y := range product(bin(x, l), bin(w, l), blas.Trans) {
				want[frame] += real(y * cmplx.Conj(y))
			}
		}
		for frame, p := range power {
			if !(math.Abs(float64(p)/want[frame]-1) < 1e-5) || ratio[frame] != p/divisor[frame] {
				t.Fatalf("frame %d: power %v, want %v; ratio %v", frame, p, want[frame], ratio[frame])
			}
		}
	})
}

func TestCovariancesMatchTheirFormula(t *testing.T) {
	eachShape(t, func(t *testing.T, random func(int, int) Matrix, mics, frames, count int) {
		x, weights := random(frames, mics), random(count, frames).Data[:count*frames]
		got := Stack{random(count*mics, mics).Data, count, mics, mics}
		Covariances(&got, x, weights)
		for l := range Bins {
			samples := bin(x, l).Data
			for k := range count {
				want := make([]complex128, mics*mics)
				for frame := range frames {
					for i := range want {
						a, b := samples[frame*mics+i/mics], samples[frame*mics+i%mics]
						want[i] += complex(float64(weights[k*frames+frame]), 0) * a * cmplx.Conj(b)
					}
				}
				expectClose(t, "Covariances", bin(got.Tile(k), l).Data, want)
			}
		}
	})
}

func TestGatherUndoesScatter(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		var s Stack
		s.Resize(3, 2, 2)
		rng := rand.New(rand.NewPCG(3, 4))
		re, im := vectest.Guarded(t, rng, 3*Bins), vectest.Guarded(t, rng, 3*Bins)
		gotRe, gotIm := vectest.Guarded(t, rng, 3*Bins), vectest.Guarded(t, rng, 3*Bins)
		s.Scatter(1, 0, re, im)
		s.Gather(gotRe, gotIm, 1, 0)
		if c := s.Tile(2).At(1, 0); c[1] != re[2*Bins+1] || c[Bins] != im[2*Bins] || !slices.Equal(gotRe, re) || !slices.Equal(gotIm, im) {
			t.Errorf("the last tile holds %v", c)
		}
	})
}

func TestMulEachRepeatsTheLastTile(t *testing.T) {
	var dst, a, b Stack
	dst.Resize(3, 1, 2)
	a.Resize(3, 1, 2)
	b.Resize(2, 2, 2)
	for _, s := range []*Stack{&a, &b} {
		for i := range s.Data {
			s.Data[i] = float32(i%13 - 6)
		}
	}
	MulEach(&dst, &a, &b)
	want := NewMatrix(1, 2)
	for tile, from := range []int{0, 1, 1} {
		Mul(want, a.Tile(tile), b.Tile(from))
		if !slices.Equal(dst.Tile(tile).Data, want.Data) {
			t.Errorf("tile %d is not the product with tile %d", tile, from)
		}
	}
}
