package optest

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

func TestArithmeticMatchesGo(t *testing.T) {
	if !vec.Vectorized() {
		t.Skip("no vector kernels")
	}
	const c = 0.375
	as := []float32{1.25, -2.75, 3, -4.125, 5.625, 0.25, -7, 8.75}
	bs := []float32{0.75, 3.5, -6, -5, 3, 0.5, -2.5, 9}
	var got [12 * 8]float32
	arithmetic(got[:], as, bs, c)
	for lane := range as {
		a, b := float64(as[lane]), float64(bs[lane])
		aBits, bBits := math.Float32bits(as[lane]), math.Float32bits(bs[lane])
		for op, want := range []float64{
			a + b, a - b, a * b, a / b, min(a, b), max(a, b), math.Sqrt(math.Abs(a)), math.Exp2(math.Round(a)),
			float64(math.Float32frombits(aBits >> 3)), float64(math.Float32frombits(aBits | bBits)), c + a*b, c - a*b,
		} {
			if got[8*op+lane] != float32(want) {
				t.Errorf("operation %d on %v and %v gave %v, want %v", op, a, b, got[8*op+lane], want)
			}
		}
	}
}

func TestNestedLoopsVisitEachValueOnce(t *testing.T) {
	if !vec.Vectorized() {
		t.Skip("no vector kernels")
	}
	const stride, offset = 37, 301
	x := make([]float32, 500)
	for i := range x {
		x[i] = float32(i * i)
	}
	for vectors := range 4 {
		got := []float32{-1, -1, -1}
		rowSums(got, x, vectors, stride)
		for row := range got {
			var want float32
			for _, v := range x[row*stride+offset:][:8*vectors] {
				want += v
			}
			if got[row] != want {
				t.Errorf("row %d of %d vectors sums to %v, want %v", row, vectors, got[row], want)
			}
		}
	}
}
