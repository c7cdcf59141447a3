package fft

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

// tolerance bounds the worst error, relative to the RMS of the right answer.
const tolerance = 2e-6

func eachSize(t *testing.T, test func(t *testing.T, r *Real, x, re, im []float32)) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for n := minSize; n <= maxSize; n *= 2 {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				rng := rand.New(rand.NewPCG(1, uint64(n)))
				test(t, New(n), vectest.Guarded(t, rng, n), vectest.Guarded(t, rng, n/2), vectest.Guarded(t, rng, n/2))
			})
		}
	})
}

func checkClose(t *testing.T, got []float32, want []float64) {
	t.Helper()
	var worst, power float64
	for i, w := range want {
		worst = max(worst, math.Abs(float64(got[i])-w))
		power += w * w / float64(len(want))
	}
	if relative := worst / math.Sqrt(power); !(relative <= tolerance) {
		t.Errorf("relative error is %g, want at most %g", relative, tolerance)
	}
}

func TestForwardMatchesGonumAndKeepsItsInput(t *testing.T) {
	eachSize(t, func(t *testing.T, r *Real, x, re, im []float32) {
		n, before := len(x), slices.Clone(x)
		signal, want := make([]float64, n), make([]float64, n)
		for i, v := range x {
			signal[i] = float64(v)
		}
		bins := fourier.NewFFT(n).Coefficients(nil, signal)
		for k, bin := range bins[:n/2] {
			want[k], want[n/2+k] = real(bin), imag(bin)
		}
		want[n/2] = real(bins[n/2])

		r.Forward(re, im, x)
		checkClose(t, slices.Concat(re, im), want)
		if !slices.Equal(x, before) {
			t.Error("the input changed")
		}
	})
}

func TestForwardWindowedIsForwardOfTheProduct(t *testing.T) {
	eachSize(t, func(t *testing.T, r *Real, x, re, im []float32) {
		window := vectest.Guarded(t, rand.New(rand.NewPCG(2, 3)), len(x))
		r.ForwardWindowed(re, im, x, window)
		got := slices.Concat(re, im)
		vec.Mul(x, x, window)
		r.Forward(re, im, x)
		if !slices.Equal(got, slices.Concat(re, im)) {
			t.Error("the spectra differ")
		}
	})
}

func TestInverseMatchesGonumAndKeepsItsInput(t *testing.T) {
	eachSize(t, func(t *testing.T, r *Real, x, re, im []float32) {
		n, before := len(x), slices.Concat(re, im)
		bins := make([]complex128, n/2+1)
		for k := range re {
			bins[k] = complex128(complex(re[k], im[k]))
		}
		bins[0], bins[n/2] = complex(real(bins[0]), 0), complex(imag(bins[0]), 0)

		r.Inverse(x, re, im)
		checkClose(t, x, fourier.NewFFT(n).Sequence(nil, bins))
		if !slices.Equal(slices.Concat(re, im), before) {
			t.Error("the input changed")
		}
	})
}

func TestTransformsDoNotAllocate(t *testing.T) {
	eachSize(t, func(t *testing.T, r *Real, x, re, im []float32) {
		if allocs := testing.AllocsPerRun(4, func() { r.Forward(re, im, x); r.Inverse(x, re, im) }); allocs != 0 {
			t.Errorf("%v allocations", allocs)
		}
	})
}

func TestBadSizesPanic(t *testing.T) {
	r, full, short := New(256), make([]float32, 256), make([]float32, 127)
	for name, call := range map[string]func(){
		"too small":              func() { New(minSize / 2) },
		"too large":              func() { New(maxSize * 2) },
		"not a power of two":     func() { New(96) },
		"forward short signal":   func() { r.Forward(full, full, short) },
		"forward short spectrum": func() { r.Forward(full, short, full) },
		"inverse short signal":   func() { r.Inverse(short, full, full) },
		"inverse short spectrum": func() { r.Inverse(full, short, full) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func BenchmarkReal(b *testing.B) {
	vectest.EachKernelSet(b, func(b *testing.B) {
		for _, n := range []int{128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768} {
			r, x, re, im := New(n), make([]float32, n), make([]float32, n/2), make([]float32, n/2)
			for i := range x {
				x[i] = rand.Float32()
			}
			b.Run(fmt.Sprint("forward/", n), func(b *testing.B) {
				for b.Loop() {
					r.Forward(re, im, x)
				}
			})
			b.Run(fmt.Sprint("inverse/", n), func(b *testing.B) {
				for b.Loop() {
					r.Inverse(x, re, im)
				}
			})
		}
	})
}

func BenchmarkFirstNew(b *testing.B) {
	const n = 8192
	for b.Loop() {
		t := twiddles{roots: rootsOfUnity(n)}
		t.arrange(n)
	}
}
