// Package modeltest helps to test the models.
package modeltest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/testdata"
)

// StoredFrames is how many frames of a test voice train/export.py gave to PyTorch.
const StoredFrames = 124

// MatchPyTorch fails the test unless got is near the named output in the package's testdata/pytorch.json.
func MatchPyTorch(t *testing.T, name string, got []float32, tolerance float64) {
	t.Helper()
	text, err := os.ReadFile("testdata/pytorch.json")
	if err != nil {
		t.Fatal(err)
	}
	var outputs map[string][]float64
	if err := json.Unmarshal(text, &outputs); err != nil {
		t.Fatal(err)
	}
	if len(got) != len(outputs[name]) {
		t.Fatalf("%s has %d values, and PyTorch's has %d", name, len(got), len(outputs[name]))
	}
	for i, want := range outputs[name] {
		if !(math.Abs(float64(got[i])-want) <= tolerance) {
			t.Fatalf("%s[%d] is %g, and PyTorch's is %g", name, i, got[i], want)
		}
	}
}

// Frames returns all the frames of some samples.
func Frames(samples []float32, rate int) (frames []mel.Frame) {
	a := mel.NewAnalyser(rate)
	for frame, rest := a.Next(samples); frame != nil; frame, rest = a.Next(rest) {
		frames = append(frames, *frame)
	}
	return frames
}

// Voice returns a copy of a test voice between two times, in seconds.
func Voice(number int, from, to float64) []float32 {
	return slices.Clone(testdata.Voice(number)[int(from*testdata.Rate):int(to*testdata.Rate)])
}

// Resample returns samples of the test voices' rate at another.
func Resample(samples []float32, rate int) []float32 {
	return resample.Block(audio.Block{samples}, testdata.Rate, rate)[0]
}

// Scale returns samples with a gain.
func Scale(samples []float32, dB float64) []float32 {
	scaled := make([]float32, len(samples))
	vec.Scale(scaled, samples, float32(math.Pow(10, dB/20)))
	return scaled
}

// Room returns samples of the test voices' rate as a far microphone hears them: with echoes as strong
// as the direct sound, an RT60 of 0.5 s, and noise 25 dB down.
func Room(samples []float32, seed uint64) []float32 {
	const echoes, seconds = 400, 0.3
	rng := rand.New(rand.NewPCG(seed, 0))
	heard := slices.Clone(samples)
	for range echoes {
		delay := 0.002 + seconds*rng.Float64()
		gain := rng.NormFloat64() * math.Pow(1000, -delay/0.5) * math.Sqrt(seconds/echoes*2*math.Log(1000)/0.5)
		vec.MulAdd(heard[int(delay*testdata.Rate):], samples, float32(gain))
	}
	noise := math.Sqrt(float64(vec.Dot(heard, heard))/float64(len(heard))) * math.Pow(10, -25.0/20)
	for i := range heard {
		heard[i] += float32(noise * rng.NormFloat64())
	}
	return heard
}
