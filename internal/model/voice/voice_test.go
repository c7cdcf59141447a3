package voice_test

import (
	"math"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/modeltest"
	"github.com/demix-audio/demix/internal/model/voice"
	"github.com/demix-audio/demix/testdata"
)

func listen(frames []mel.Frame) *voice.Stats {
	encoder, stats := voice.NewEncoder(), new(voice.Stats)
	for i := range frames {
		encoder.Step(stats, &frames[i], 1)
	}
	return stats
}

func evidence(stats *voice.Stats) *voice.Evidence {
	vector := stats.Vector()
	e := vector.Evidence()
	return &e
}

func hear(samples []float32) *voice.Stats {
	return listen(modeltest.Frames(samples, testdata.Rate))
}

func checkSameVector(t *testing.T, got, want *voice.Stats) {
	t.Helper()
	a, b := got.Vector(), want.Vector()
	for i := range a.Values {
		if !(math.Abs(float64(a.Values[i]-b.Values[i])) < 0.01 && math.Abs(float64(a.Seconds-b.Seconds)) < 1e-3) {
			t.Fatalf("got %v, want %v", a, b)
		}
	}
}

func TestVoiceMatchesPyTorch(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		stored := func(number int) *voice.Stats {
			return listen(modeltest.Frames(modeltest.Voice(number, 0, 2), testdata.Rate)[:modeltest.StoredFrames])
		}
		first, second := stored(0), stored(2)
		vector := first.Vector()
		modeltest.MatchPyTorch(t, "vector", vector.Values[:], 0.1)
		modeltest.MatchPyTorch(t, "ratio", []float32{float32(voice.Compare(evidence(first), evidence(second)))}, 0.2)
	})
}

func TestVoicesAreKnownInAnotherRoomAtAnyRate(t *testing.T) {
	var enrolled [testdata.Voices]*voice.Evidence
	for i := range enrolled {
		enrolled[i] = evidence(hear(modeltest.Room(modeltest.Voice(i, 0, 10), 1)))
	}
	for _, rate := range []int{8000, 16000, 44100} {
		for speaker := range enrolled {
			sound := modeltest.Resample(modeltest.Room(modeltest.Voice(speaker, 12, 16), 2), rate)
			heard := evidence(listen(modeltest.Frames(sound, rate)))
			own := voice.Compare(enrolled[speaker], heard)
			if own < 0 {
				t.Errorf("%d Hz: voice %d scores %.1f against itself", rate, speaker, own)
			}
			for other := range enrolled {
				if score := voice.Compare(enrolled[other], heard); other != speaker && score > own-1 {
					t.Errorf("%d Hz: voice %d scores %.1f against itself and %.1f against %d", rate, speaker, own, score, other)
				}
			}
		}
	}
}

func TestVectorIgnoresLevel(t *testing.T) {
	sound := modeltest.Voice(1, 0, 2)
	checkSameVector(t, hear(modeltest.Scale(sound, -70)), hear(sound))
}

func TestStatsAddUpAndSkippedFramesLeaveNoTrace(t *testing.T) {
	frames := modeltest.Frames(modeltest.Voice(0, 0, 2), testdata.Rate)
	var parts [2]voice.Stats
	encoder := voice.NewEncoder()
	encoder.Step(new(voice.Stats), &frames[9], 1)
	encoder.Reset()
	for i := range frames {
		encoder.Step(&parts[i/75], &frames[i], 0.5)
		encoder.Step(&parts[0], &frames[0], 0)
	}
	parts[0].Add(&parts[1])
	parts[0].Scale(2)
	checkSameVector(t, &parts[0], listen(frames))
}

func TestNothingHeardSaysNothing(t *testing.T) {
	stats := hear(modeltest.Voice(0, 0, 1))
	some := evidence(stats)
	stats.Reset()
	if got := voice.Compare(some, evidence(stats)); got != 0 {
		t.Errorf("the ratio is %g", got)
	}
}

func TestRatioGrowsWithEvidenceUpToABound(t *testing.T) {
	one := evidence(hear(modeltest.Voice(0, 0, 1)))
	ratio := func(copies float32) float64 {
		var many voice.Evidence
		many.AddScaled(one, copies)
		return voice.Compare(&many, &many)
	}
	if short, long, endless := ratio(1), ratio(600), ratio(1e5); short >= long || endless > 1.05*long {
		t.Errorf("1 s, 600 s and a day score %.1f, %.1f and %.1f", short, long, endless)
	}
}

func TestNothingAllocates(t *testing.T) {
	frames := modeltest.Frames(modeltest.Voice(0, 0, 0.1), testdata.Rate)
	encoder := voice.NewEncoder()
	n := testing.AllocsPerRun(5, func() {
		var stats voice.Stats
		for i := range frames {
			encoder.Step(&stats, &frames[i], 1)
		}
		vector := stats.Vector()
		e := vector.Evidence()
		voice.Compare(&e, &e)
	})
	if n > 0 {
		t.Errorf("%g allocations", n)
	}
}

// BenchmarkEncoder takes one second of speech.
func BenchmarkEncoder(b *testing.B) {
	frames := modeltest.Frames(modeltest.Voice(0, 0, 1), testdata.Rate)
	vectest.EachKernelSet(b, func(b *testing.B) {
		encoder, stats := voice.NewEncoder(), new(voice.Stats)
		for b.Loop() {
			for i := range frames {
				encoder.Step(stats, &frames[i], 1)
			}
		}
	})
}

func BenchmarkVector(b *testing.B) {
	stats := hear(modeltest.Voice(0, 0, 1))
	for b.Loop() {
		stats.Vector()
	}
}

func BenchmarkCompare(b *testing.B) {
	e := evidence(hear(modeltest.Voice(0, 0, 1)))
	for b.Loop() {
		voice.Compare(e, e)
	}
}
