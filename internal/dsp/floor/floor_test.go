package floor

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/audio"
)

const rate = 16000

// noise returns rumble over hiss, 40 dB apart.
func noise(seconds int, gain float64) []float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	x := make([]float32, seconds*rate)
	var low, lower float64
	for i := range x {
		low = 0.98*low + rng.NormFloat64()
		lower = 0.98*lower + low
		x[i] = float32(gain * (lower/2 + rng.NormFloat64()))
	}
	return x
}

func addTone(x []float32, hz, amplitude float64) {
	for i := range x {
		x[i] += float32(amplitude * math.Sin(2*math.Pi*hz*float64(i)/rate))
	}
}

// sounding returns the share of the ticks in each second that sound.
func sounding(m *Meter, x []float32) []float64 {
	shares := make([]float64, len(x)/rate)
	for end := 2 * rate / TicksPerSecond; end < len(x); end += rate / TicksPerSecond {
		m.Hear(audio.Block{x[end-m.Frames() : end]})
		if m.Sounds {
			shares[end/rate] += 1.0 / TicksPerSecond
		}
	}
	return shares
}

func TestSteadyNoiseIsNoSoundAtAnyLevel(t *testing.T) {
	for _, gain := range []float64{1e-7, 1e-3, 100} {
		for second, share := range sounding(NewMeter(rate, 1, 8, true), noise(20, gain)) {
			if second > 0 && share > 0.02 {
				t.Errorf("gain %v: %.0f%% of second %d sounds", gain, 100*share, second)
			}
		}
	}
}

func TestAToneFarUnderRumbleSoundsForAsLongAsItIsHeld(t *testing.T) {
	for _, start := range []int{0, 3} {
		x := noise(30, 1e-4)
		addTone(x[start*rate:], 2000, 2e-3)
		for second, share := range sounding(NewMeter(rate, 1, 8, true), x) {
			if second > start && share < 0.95 {
				t.Errorf("from second %d: %.0f%% of second %d sounds", start, 100*share, second)
			}
		}
	}
}

func TestAFanThatStartsBecomesTheFloor(t *testing.T) {
	x := noise(45, 1e-3)
	for i := range x[:5*rate] {
		x[i] /= 10
	}
	patient, quick := sounding(NewMeter(rate, 1, 8, true), x), sounding(NewMeter(rate, 1, 2, false), x)
	if patient[15] < 0.95 || patient[44] > 0.02 || quick[5] < 0.95 || quick[9] > 0.05 {
		t.Errorf("it sounds for %.2f when patient, and otherwise for %.2f", patient, quick)
	}
}
