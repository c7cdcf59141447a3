package health

import (
	"math"
	"math/bits"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	noiseFrames    = 8     // The test spans this many frames,
	noiseFrameTime = 0.032 // each a power of two near this many seconds.

	// Ratios of power.
	steadyRatio  = 4    // Between the frames of noise. Speech varies far more.
	humRatio     = 1.8  // Between those of mains hum.
	noiseToLevel = 0.5  // Quieter noise does no harm, and may be a close microphone's hiss.
	noiseFloor   = 3e-5 // Against full scale, for the same reason.

	rumbleHz = 250

	// Unrelated signals show a coherence of about 1/15 over that many half-overlapping frames.
	chanceCoherence = 0.11
)

// noiseTest finds microphones that carry loud, steady noise which no other microphone hears. A
// real source of noise is coherent between microphones, and is left for the learner to separate.
type noiseTest struct {
	frame        int
	rumbleChange float32 // The power of the differences of a tone at rumbleHz, over its own.

	recent audio.Block // [mic][noiseFrames*frame]
	power  []float32   // [mic]
	steady []bool
	noisy  []bool

	transform       *stft.Transform
	window, changes []float32
	a, b            []float32 // Spectra: real parts, then imaginary.
	sums            []crossBin
}

type crossBin struct{ aa, bb, re, im float64 }

func newNoiseTest(rate, mics int) *noiseTest {
	frame := 1 << (bits.Len(uint(noiseFrameTime*float64(rate))) - 1)
	return &noiseTest{
		frame:        frame,
		rumbleChange: float32(math.Pow(2*math.Pi*rumbleHz/float64(rate), 2)),
		recent:       audio.NewBlock(mics, noiseFrames*frame),
		power:        make([]float32, mics),
		steady:       make([]bool, mics),
		noisy:        make([]bool, mics),
		transform:    stft.New(frame),
		window:       stft.Hann(frame, 1),
		changes:      make([]float32, frame),
		a:            make([]float32, frame),
		b:            make([]float32, frame),
		sums:         make([]crossBin, frame/2),
	}
}

// check returns which candidates are noise, given the usual power of the sound.
func (t *noiseTest) check(step audio.Block, candidates []bool, level float64) []bool {
	for m, recent := range t.recent {
		fresh := step[m][max(0, len(step[m])-len(recent)):]
		copy(recent[copy(recent, recent[len(fresh):]):], fresh)
		t.power[m], t.steady[m] = t.measure(recent)
	}
	for m := range t.recent {
		loud := float64(t.power[m]) > max(noiseFloor, noiseToLevel*level)
		t.noisy[m] = candidates[m] && t.steady[m] && loud && t.standsApart(m, candidates) && !t.tonal()
	}
	return t.noisy
}

// measure judges steadiness on the differenced signal, since noise with much bass varies too much in a frame.
// Rumble, which varies and is all bass, spoils nothing above it, and so does not count.
func (t *noiseTest) measure(x []float32) (power float32, steady bool) {
	var whole, changes [noiseFrames]float32
	var change float32
	for i := range noiseFrames {
		frame := x[i*t.frame:][:t.frame]
		differences := difference(t.changes, frame)
		whole[i], changes[i] = vec.Dot(frame, frame), vec.Dot(differences, differences)
		power, change = power+whole[i], change+changes[i]
	}
	rumble := change < t.rumbleChange*power && slices.Max(whole[:]) > humRatio*slices.Min(whole[:])
	return power / float32(len(x)), !rumble && slices.Max(changes[:]) < steadyRatio*slices.Min(changes[:])
}

// standsApart reports whether m shares nothing with any other candidate, and one of them is sound.
func (t *noiseTest) standsApart(m int, candidates []bool) bool {
	better := false
	for other, candidate := range candidates {
		if other == m || !candidate || t.power[other] == 0 {
			continue
		}
		if t.coherence(t.recent[m], t.recent[other]) > chanceCoherence {
			return false
		}
		better = better || !t.steady[other] || steadyRatio*t.power[other] < t.power[m]
	}
	return better
}

// coherence returns the magnitude-squared coherence of a and b, averaged over frequency.
func (t *noiseTest) coherence(a, b []float32) float64 {
	clear(t.sums)
	bins := len(t.sums)
	for at := 0; at+t.frame <= len(a); at += t.frame / 2 {
		t.transform.Analyse(t.a[:bins], t.a[bins:], a[at:], t.window)
		t.transform.Analyse(t.b[:bins], t.b[bins:], b[at:], t.window)
		for f := range t.sums {
			ar, ai, br, bi := float64(t.a[f]), float64(t.a[bins+f]), float64(t.b[f]), float64(t.b[bins+f])
			s := &t.sums[f]
			s.aa += ar*ar + ai*ai
			s.bb += br*br + bi*bi
			s.re += ar*br + ai*bi
			s.im += ai*br - ar*bi
		}
	}
	// Each bin counts by a's magnitude, so that a tone or a band of noise is judged where it is.
	var sum, weights float64
	for _, s := range t.sums[1:] {
		if s.aa > 0 && s.bb > 0 {
			weight := math.Sqrt(s.aa)
			sum += weight * (s.re*s.re + s.im*s.im) / (s.aa * s.bb)
			weights += weight
		}
	}
	return sum / max(weights, math.SmallestNonzeroFloat32)
}

// tonal reports whether the first signal of the last coherence has most of its power in peaks above the
// bins of mains hum. That is a held note, and no fault.
func (t *noiseTest) tonal() bool {
	const side, overSides = 3, 8 // Bins, and a ratio of power.
	var peaks, total float64
	for f, s := range t.sums {
		if total += s.aa; f > side && f+side < len(t.sums) && s.aa > overSides*max(t.sums[f-side].aa, t.sums[f+side].aa) {
			peaks += s.aa
		}
	}
	return peaks > total/2
}

// difference returns x[i+1]-x[i], stored in buffer. It stresses high frequencies.
func difference(buffer, x []float32) []float32 {
	dst := buffer[:copy(buffer, x[1:])]
	vec.MulAdd(dst, x, -1)
	return dst
}
