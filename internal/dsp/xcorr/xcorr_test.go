package xcorr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/window"

	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

func noise(frames int, random *rand.Rand) []float32 {
	x := make([]float32, frames)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	return x
}

func TestCorrelateMatchesTheDirectSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		x, y := noise(1+random.IntN(300), random), noise(1+random.IntN(300), random)
		profile := New(len(x)+len(y)).Correlate(x, y)
		for lag := 1 - len(x); lag < len(y); lag++ {
			want := 0.0
			for i := max(0, -lag); i < min(len(x), len(y)-lag); i++ {
				want += float64(x[i] * y[i+lag])
			}
			if got := profile.At(lag); math.Abs(got-want) > 1e-4 {
				t.Fatalf("%d and %d frames: lag %d has %g, want %g", len(x), len(y), lag, got, want)
			}
		}
	}
}

func TestPhasesFindADelayUnderALoudHum(t *testing.T) {
	sound := noise(3000, rand.New(rand.NewPCG(1, 2)))
	c, taper := New(4000), NewTaper(2000, window.Hann)
	for _, delay := range []int{-300, 0, 1, 417} {
		x, y := slices.Clone(sound[500:2500]), slices.Clone(sound[500-delay:2500-delay])
		for i := range x {
			hum := float32(30 * math.Sin(0.05*float64(i)))
			x[i], y[i] = x[i]+hum, hum-y[i]
		}
		profile := c.CorrelatePhases(x, taper, y, 1e-3)
		if got := profile.Strongest(-500, 500); got != delay || profile.At(got) > -0.3 || profile.Highest(-500, 500) == delay || profile.Lowest(-500, 500) != delay {
			t.Errorf("the peak is %.2f at lag %d, want a negative one at %d", profile.At(got), got, delay)
		}
	}
}

func TestLowBinsGiveFractionsOfAFrame(t *testing.T) {
	const delay, bins = 10.3, 64
	c := New(8 * bins)
	for k := 1; k < bins; k++ {
		sin, cos := math.Sincos(-2 * math.Pi * float64(k) * delay / float64(c.Size()))
		c.Cross.Re[k], c.Cross.Im[k] = float32(cos), float32(sin)
	}
	profile := c.Profile()
	if got := Summit(profile, profile.Highest(-20, 20)); math.Abs(got-delay) > 0.01 {
		t.Errorf("the summit is at %g, want %g", got, delay)
	}
	if got, want := profile.Between(delay), 2*(bins-1)/float64(c.Size()); math.Abs(got/want-1) > 0.002 {
		t.Errorf("its height is %g, want %g", got, want)
	}
}

func TestSilenceHasNoDelay(t *testing.T) {
	silence := make([]float32, 100)
	profile := New(200).CorrelatePhases(silence, nil, silence, 0)
	if lag := profile.Strongest(-50, 50); lag != 0 || profile.At(lag) != 0 {
		t.Errorf("got %g at lag %d", profile.At(lag), lag)
	}
}

func TestCorrelatingDoesNotAllocate(t *testing.T) {
	c, x := New(512), noise(256, rand.New(rand.NewPCG(1, 2)))
	if n := alloctest.Count(func() {
		c.Correlate(x, x).Highest(-9, 9)
		c.CorrelatePhases(x, x, x, 1e-3).Strongest(-9, 9)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
