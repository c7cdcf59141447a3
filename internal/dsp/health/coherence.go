package health

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/stft"
)

// chanceCoherence is more than unrelated signals show. They have 1 on average.
const chanceCoherence = 1.8

// coherenceTest tells whether one channel hears what is loud on another.
type coherenceTest struct {
	transform *stft.Transform
	window    []float32
	a, b      []float32 // Spectra: real parts, then imaginary.
	sums      []crossBin
}

// A crossBin holds sums over frames. chance is what re² + im² is if the phases are unrelated.
type crossBin struct{ aa, bb, re, im, chance float64 }

func newCoherenceTest(frame int) *coherenceTest {
	return &coherenceTest{
		transform: stft.New(frame), window: stft.Hann(frame, 1),
		a: make([]float32, frame), b: make([]float32, frame), sums: make([]crossBin, frame/2),
	}
}

// hears reports whether b holds the sound of a. They are several frames long.
func (t *coherenceTest) hears(a, b []float32) bool {
	clear(t.sums)
	bins, frame := len(t.sums), len(t.window)
	for at := 0; at+frame <= len(a); at += frame / 2 {
		t.transform.Analyse(t.a[:bins], t.a[bins:], a[at:], t.window)
		t.transform.Analyse(t.b[:bins], t.b[bins:], b[at:], t.window)
		for f := range t.sums {
			ar, ai, br, bi := float64(t.a[f]), float64(t.a[bins+f]), float64(t.b[f]), float64(t.b[bins+f])
			aa, bb, s := ar*ar+ai*ai, br*br+bi*bi, &t.sums[f]
			s.aa += aa
			s.bb += bb
			s.re += ar*br + ai*bi
			s.im += ai*br - ar*bi
			s.chance += aa * bb
		}
	}
	// A bin counts by a's magnitude, and by how far a stands over b there. So a band of noise is judged where
	// it is, and not by the talker whom both hear beside it.
	var sum, weights float64
	for _, s := range t.sums[1:] {
		if s.chance > 0 {
			over := s.aa / (s.aa + drownRatio*s.bb)
			weight := math.Sqrt(s.aa) * over * over
			sum += weight * (s.re*s.re + s.im*s.im) / s.chance
			weights += weight
		}
	}
	return sum > chanceCoherence*weights
}
