package noise_test

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/modeltest"
	"github.com/demix-audio/demix/internal/model/noise"
	"github.com/demix-audio/demix/testdata"
)

const hop = int(noise.StepSeconds * testdata.Rate)

var timings = map[string]noise.Timing{"prompt": noise.Prompt, "patient": noise.Patient}

// stored returns what train/export.py gave to PyTorch: one voice, and a microphone that also has another.
func stored() (track, mic []float32) {
	const length = modeltest.StoredFrames * mel.FrameSeconds * testdata.Rate
	track, mic = testdata.Voice(0)[:length], slices.Clone(testdata.Voice(1)[:length])
	vec.MulAdd(mic, track, 1)
	return track, mic
}

// gains returns both kinds, of the first step and then of one in every few.
func gains(m *noise.Model, track, mic []float32, every int) (all []float32) {
	before := make([]float32, m.Reach())
	track, mic = slices.Concat(before, track), slices.Concat(before, mic)
	for step, end := 0, len(before)+hop; end <= len(track); step, end = step+1, end+hop {
		if g := m.Step(track[:end], mic[:end]); step%every == 0 {
			all = append(append(all, g.Track[:]...), g.Rest[:]...)
		}
	}
	return all
}

func TestNoiseMatchesPyTorch(t *testing.T) {
	track, mic := stored()
	vectest.EachKernelSet(t, func(t *testing.T) {
		for name, timing := range timings {
			modeltest.MatchPyTorch(t, name, gains(noise.New(testdata.Rate, timing), track, mic, 60), 0.03)
		}
	})
}

func TestGainsDoNotDependOnLevel(t *testing.T) {
	track, mic := stored()
	track, mic = modeltest.Room(track, 1), modeltest.Room(mic, 2) // Digital silence has no level.
	for name, timing := range timings {
		want := gains(noise.New(testdata.Rate, timing), track, mic, 1)
		for _, dB := range []float64{-40, 30} {
			miss := gains(noise.New(testdata.Rate, timing), modeltest.Scale(track, dB), modeltest.Scale(mic, dB), 1)
			vec.MulAdd(miss, want, -1)
			if under := 10 * math.Log10(float64(vec.Dot(want, want)/vec.Dot(miss, miss))); !(under > 40) {
				t.Errorf("at %g dB, the change in the %s gains is only %.1f dB under them", dB, name, under)
			}
		}
	}
}

func TestResetStartsANewStream(t *testing.T) {
	track, mic := stored()
	m := noise.New(testdata.Rate, noise.Patient)
	want := gains(m, track, mic, 1)
	m.Reset()
	if !slices.Equal(gains(m, track, mic, 1), want) {
		t.Error("the gains depend on what came before")
	}
}

func TestOnlyNewAllocates(t *testing.T) {
	track, mic := stored()
	for name, timing := range timings {
		m := noise.New(48000, timing)
		if n := testing.AllocsPerRun(5, func() { m.Step(track, mic); m.Reset() }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}
