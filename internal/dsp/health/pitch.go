package health

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	lowestPitchHz, highestPitchHz = 78, 6000

	// A peak has overEnvelope times the geometric mean of the powers within envelopeHz of it.
	overEnvelope, envelopeHz = 12, 125

	// leastPeaks is the share of a pitched sound's power that lies in peaks. Noise seldom has 0.25.
	leastPeaks = 0.4

	// Mains hum has at least humBass of its power under humHz, which tells it from a test tone.
	humHz, humBass = 190, 0.01
)

// pitchTest tells voices, notes and chords from noise and mains hum.
type pitchTest struct {
	rate        int
	transform   *stft.Transform
	window      []float32
	power, logs []float32
}

// newPitchTest takes a length that resolves the notes of a chord, and is at least 0.125 s.
func newPitchTest(rate, length int) *pitchTest {
	return &pitchTest{rate, stft.New(length), stft.Hann(length, 1), plane.New(length / 2), plane.New(length / 2)}
}

func (t *pitchTest) bin(hz int) int { return min(len(t.power), hz*len(t.window)/t.rate) }

func (t *pitchTest) pitched(x []float32) bool {
	t.transform.Power(t.power, t.logs, x, t.window)
	plane.AtLeast(t.logs, t.power, floor.Silence)
	plane.Log2(t.logs, t.logs)
	total := plane.Sum(t.power) + floor.Silence
	share := t.peaks() / total
	if share < leastPeaks {
		return false
	}
	var bass float32
	for _, power := range t.power[:t.bin(humHz)] {
		bass += power
	}
	hum := bass > humBass*total && max(t.repetition(x, 50), t.repetition(x, 60)) > 0.8*share
	return !hum
}

// peaks returns the power of the bins that stand out of the spectrum's envelope.
func (t *pitchTest) peaks() (power float32) {
	reach, first, end := t.bin(envelopeHz), t.bin(lowestPitchHz), t.bin(highestPitchHz)
	var sum float32
	from, to := 0, 0 // The bins in sum.
	for f := first; f < end; f++ {
		for ; to < min(f+reach+1, len(t.logs)); to++ {
			sum += t.logs[to]
		}
		for ; from < f-reach; from++ {
			sum -= t.logs[from]
		}
		if t.logs[f] > sum/float32(to-from)+log2OverEnvelope {
			power += t.power[f]
		}
	}
	return power
}

var log2OverEnvelope = float32(math.Log2(overEnvelope))

// repetition returns the correlation of x with itself one cycle of a frequency later, or five if that is less.
func (t *pitchTest) repetition(x []float32, hz int) float32 {
	at := func(cycles int) float32 {
		later := x[(cycles*t.rate+hz/2)/hz:]
		return vec.Dot(later, x) / (vec.Dot(later, later) + floor.Silence)
	}
	return min(at(1), at(5))
}
