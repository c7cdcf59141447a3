package speech_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/modeltest"
	"github.com/demix-audio/demix/internal/model/speech"
	"github.com/demix-audio/demix/testdata"
)

// decide says which frames are more likely speech than not.
func decide(samples []float32, rate int) (spoken []bool) {
	d := speech.New()
	for _, frame := range modeltest.Frames(samples, rate) {
		spoken = append(spoken, d.Step(&frame) > 0.5)
	}
	return spoken
}

// loud says which frames of a clean voice have a mean square above -35 dB.
func loud(samples []float32) (frames []bool) {
	for hop := range slices.Chunk(samples, testdata.Rate*mel.FrameSeconds) {
		frames = append(frames, vec.Dot(hop, hop)/float32(len(hop)) > 3e-4)
	}
	return frames
}

// share returns how many of the chosen frames are spoken, from 0 to 1.
func share(spoken, chosen []bool) float64 {
	var both, all float64
	for i := range spoken {
		if chosen[i] {
			all++
			if spoken[i] {
				both++
			}
		}
	}
	return both / all
}

func generate(seconds int, sample func(t float64) float64) []float32 {
	samples := make([]float32, seconds*testdata.Rate)
	for i := range samples {
		samples[i] = float32(sample(float64(i) / testdata.Rate))
	}
	return samples
}

func TestSpeechMatchesPyTorch(t *testing.T) {
	frames := modeltest.Frames(modeltest.Voice(0, 0, 2), testdata.Rate)[:modeltest.StoredFrames]
	d := speech.New()
	vectest.EachKernelSet(t, func(t *testing.T) {
		d.Reset()
		var probabilities, shares []float32
		for i := range frames {
			probabilities = append(probabilities, d.Step(&frames[i]))
			if i%20 == 0 {
				shares = append(shares, d.Shares()[:]...)
			}
		}
		modeltest.MatchPyTorch(t, "probabilities", probabilities, 0.03)
		modeltest.MatchPyTorch(t, "shares", shares, 0.03)
	})
}

func TestVoicesAreSpeech(t *testing.T) {
	for number := range testdata.Voices {
		clean := modeltest.Voice(number, 0, 6)
		far, overlapped := modeltest.Room(clean, 1), modeltest.Voice((number+1)%testdata.Voices, 7, 13)
		vec.MulAdd(overlapped, clean, 1)
		for name, spoken := range map[string][]bool{
			"clean":      decide(clean, testdata.Rate),
			"faint":      decide(modeltest.Scale(clean, -60), testdata.Rate),
			"far":        decide(far, testdata.Rate),
			"overlapped": decide(modeltest.Room(overlapped, 2), testdata.Rate),
			"8 kHz":      decide(modeltest.Resample(far, 8000), 8000),
			"48 kHz":     decide(modeltest.Resample(far, 48000), 48000),
		} {
			if found := share(spoken, loud(clean)); found < 0.93 {
				t.Errorf("voice %d, %s: %.0f%% of the loud frames are speech", number, name, 100*found)
			}
		}
	}
}

func TestAWordIsFoundWithin100msOfSilence(t *testing.T) {
	for number := range testdata.Voices {
		for _, silence := range []int{0, 3 * testdata.Rate} {
			sound := append(make([]float32, silence), modeltest.Voice(number, 0, 1)...)
			delay := slices.Index(decide(sound, testdata.Rate), true) - slices.Index(loud(sound), true)
			if math.Abs(float64(delay))*mel.FrameSeconds > 0.1 {
				t.Errorf("voice %d is found %d frames late, after %d samples of silence", number, delay, silence)
			}
		}
	}
}

func TestOtherSoundIsNotSpeech(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	note := func(hz, t float64) (sum float64) {
		for harmonic := 1.0; harmonic <= 6; harmonic++ {
			sum += math.Sin(2*math.Pi*hz*harmonic*t) / harmonic
		}
		return sum
	}
	var rumble float64
	for name, sample := range map[string]func(t float64) float64{
		"silence": func(float64) float64 { return 0 },
		"hiss":    func(float64) float64 { return rng.NormFloat64() },
		"fan":     func(float64) float64 { rumble = 0.95*rumble + rng.NormFloat64(); return rumble },
		"hum":     func(t float64) float64 { return note(100, t) },
		"clicks":  func(t float64) float64 { return rng.NormFloat64() * math.Exp(-200*math.Mod(t, 0.17)) },
		"chords": func(t float64) float64 {
			root := 130 * math.Exp2(float64(int(2*t)*5%12)/12)
			return (note(root, t) + note(1.26*root, t) + note(1.5*root, t)) * math.Exp(-3*math.Mod(t, 0.5))
		},
	} {
		dry := generate(5, sample)
		for _, sound := range [][]float32{dry, modeltest.Room(dry, 3)} {
			spoken := decide(sound, testdata.Rate)
			if found := share(spoken, slices.Repeat([]bool{true}, len(spoken))); found > 0.03 {
				t.Errorf("%.0f%% of %s is speech", 100*found, name)
			}
		}
	}
}

func TestSharesFollowEachBand(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	clean, mix := modeltest.Voice(1, 0, 5), generate(5, func(float64) float64 { return 0.03 * rng.NormFloat64() })
	voice, noise := modeltest.Frames(clean, testdata.Rate), modeltest.Frames(mix, testdata.Rate)
	vec.MulAdd(mix, clean, 1)
	d := speech.New()
	var sum float64
	for i, frame := range modeltest.Frames(mix, testdata.Rate) {
		d.Step(&frame)
		for band, got := range d.Shares() {
			sum += math.Abs(float64(got) - 1/(1+math.Exp(float64(noise[i][band]-voice[i][band]))))
		}
	}
	if mean := sum / float64(len(voice)*mel.Bands); mean > 0.18 {
		t.Errorf("the shares are off by %.3f on average", mean)
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	d, frame := speech.New(), new(mel.Frame)
	if n := testing.AllocsPerRun(10, func() { d.Step(frame) }); n > 0 {
		t.Errorf("%g allocations", n)
	}
}

// BenchmarkDetector takes one second of sound.
func BenchmarkDetector(b *testing.B) {
	frames := modeltest.Frames(modeltest.Voice(0, 0, 1), testdata.Rate)
	vectest.EachKernelSet(b, func(b *testing.B) {
		d := speech.New()
		for b.Loop() {
			for i := range frames {
				d.Step(&frames[i])
			}
		}
	})
}
