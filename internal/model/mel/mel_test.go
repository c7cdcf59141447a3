package mel_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/modeltest"
	"github.com/demix-audio/demix/testdata"
)

func TestFramesMatchPyTorch(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		frames := modeltest.Frames(modeltest.Voice(0, 0, 2), testdata.Rate)
		var got []float32
		for i := 0; i < modeltest.StoredFrames; i += 20 {
			got = append(got, frames[i][:]...)
		}
		modeltest.MatchPyTorch(t, "frames", got, 0.01)
	})
}

func TestEveryRateGivesTheSameFrames(t *testing.T) {
	voice := modeltest.Room(modeltest.Voice(1, 0, 2.001), 1)
	want := modeltest.Frames(voice, testdata.Rate)
	for _, rate := range []int{8000, 11025, 22050, 44100, 48000, 192000} {
		got := modeltest.Frames(modeltest.Resample(voice, rate), rate)
		if len(got) != len(want) {
			t.Fatalf("%d Hz gave %d frames, want %d", rate, len(got), len(want))
		}
		var errorDB, cells float64
		for i := range got {
			for band, v := range got[i] {
				if mel.Centre(band+1) < 0.45*float64(min(rate, testdata.Rate)) {
					errorDB += math.Abs(float64(v-want[i][band])) * 10 / math.Ln10
					cells++
				} else if mel.Centre(band-1) > float64(rate)/2 && v > -46 {
					t.Fatalf("%d Hz: band %d holds %g, want silence", rate, band, v)
				}
			}
		}
		if errorDB/cells > 0.4 {
			t.Errorf("%d Hz is off by %.2f dB on average", rate, errorDB/cells)
		}
	}
}

func TestFramesIgnoreCallLengths(t *testing.T) {
	const rate = 44100
	voice := modeltest.Resample(modeltest.Voice(0, 0, 0.5), rate)
	want, a := modeltest.Frames(voice, rate), mel.NewAnalyser(rate)
	for _, length := range []int{1, 63, 705, 706, 5000} {
		var got []mel.Frame
		for block := range slices.Chunk(voice, length) {
			for frame, rest := a.Next(block); frame != nil; frame, rest = a.Next(rest) {
				got = append(got, *frame)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("calls of %d samples changed the frames", length)
		}
		a.Reset()
	}
}

func TestAnalyserDoesNotAllocate(t *testing.T) {
	a, samples := mel.NewAnalyser(48000), make([]float32, 768)
	if n := testing.AllocsPerRun(10, func() { a.Next(samples) }); n > 0 {
		t.Errorf("%g allocations", n)
	}
}

func TestBinWidthDoesNotChangeAFlatSpectrumsFrame(t *testing.T) {
	for _, binHz := range []float64{3.9, 31.25, 46.875, 187.5} {
		power := slices.Repeat([]float32{float32(binHz)}, int(8000/binHz))
		var frame mel.Frame
		mel.NewFilterbank(len(power), binHz).Frame(&frame, power)
		for band, got := range frame {
			if want := math.Log((mel.Centre(band+1) - mel.Centre(band-1)) / 2); math.Abs(float64(got)-want) > 1e-4 {
				t.Fatalf("bins of %g Hz: band %d is %g, want %g", binHz, band, got, want)
			}
		}
	}
}

func TestPowerThatIsNotFiniteCountsAsSilence(t *testing.T) {
	bank := mel.NewFilterbank(256, 31.25)
	var got, want mel.Frame
	bank.Frame(&want, make([]float32, 256))
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		bank.Frame(&got, slices.Repeat([]float32{float32(bad)}, 256))
		if got != want {
			t.Errorf("%g gave %v", bad, got)
		}
	}
}

func TestSpreadInterpolatesBetweenBands(t *testing.T) {
	var centres [mel.Bands]float32
	for band := range centres {
		centres[band] = float32(mel.Centre(band))
	}
	const binHz = 15.625
	for _, bins := range []int{256, 1536} {
		got := make([]float32, bins)
		mel.NewSpreader(bins, binHz).Spread(got, &centres)
		for bin, v := range got {
			if want := min(max(float32(bin)*binHz, centres[0]), centres[mel.Bands-1]); math.Abs(float64(v-want)) > binHz/2 {
				t.Fatalf("bin %d of %d is %g, want %g", bin, bins, v, want)
			}
		}
	}
}

// BenchmarkAnalyser takes one second of sound.
func BenchmarkAnalyser(b *testing.B) {
	for _, rate := range []int{16000, 48000} {
		b.Run(fmt.Sprint(rate), func(b *testing.B) {
			a, second := mel.NewAnalyser(rate), modeltest.Resample(modeltest.Voice(0, 0, 1), rate)
			for b.Loop() {
				for rest := second; len(rest) > 0; {
					_, rest = a.Next(rest)
				}
			}
		})
	}
}
