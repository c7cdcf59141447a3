package convolve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func noise(rng *rand.Rand, channels, frames int) audio.Block {
	b := audio.NewBlock(channels, frames)
	for _, channel := range b {
		for i := range channel {
			channel[i] = float32(rng.NormFloat64())
		}
	}
	return b
}

func fullTaps(rng *rand.Rand, c Config) [][][]float32 {
	taps := make([][][]float32, c.Outputs)
	for k := range taps {
		taps[k] = noise(rng, c.Inputs, c.Taps)
	}
	return taps
}

// raggedTaps has responses that are full, short, empty, or start with zeros.
func raggedTaps(rng *rand.Rand, c Config) [][][]float32 {
	taps := fullTaps(rng, c)
	for _, row := range taps {
		for m := range row {
			switch rng.IntN(5) {
			case 0:
				row[m] = row[m][:rng.IntN(c.Taps)]
			case 1:
				row[m] = nil
			case 2:
				clear(row[m][:rng.IntN(c.Taps)])
			}
		}
	}
	return taps
}

func direct(row [][]float32, src audio.Block, at int) (sum float64) {
	for m, taps := range row {
		for i, tap := range taps[:max(0, min(len(taps), at+1))] {
			sum += float64(tap) * float64(src[m][at-i])
		}
	}
	return sum
}

// run gives period p the filter filters[p].
func run(c Config, filters [][][][]float32, src audio.Block, callLength func() int) (audio.Block, int) {
	convolver := New(c, filters[0])
	spare := convolver.NewFilter()
	dst := audio.NewBlock(c.Outputs, src.Frames())
	for at := 0; at < src.Frames(); {
		if at > 0 && at%c.Period == 0 {
			spare.Set(filters[at/c.Period])
			spare = convolver.Switch(spare)
		}
		to := at + min(callLength(), c.Period-at%c.Period)
		convolver.Process(dst.Slice(nil, at, to), src.Slice(nil, at, to))
		at = to
	}
	return dst, convolver.Latency()
}

func TestMatchesDirectConvolutionForAnyCallLengths(t *testing.T) {
	for _, c := range []Config{
		{Inputs: 2, Outputs: 2, Taps: 1, Period: 512, Fade: 100},
		{Inputs: 3, Outputs: 2, Taps: 64, Period: 256, Fade: 256},
		{Inputs: 2, Outputs: 1, Taps: 129, Period: 192, Fade: 1},
		{Inputs: 2, Outputs: 3, Taps: 1500, Period: 1024, Fade: 300},
		{Inputs: 5, Outputs: 4, Taps: 6500, Period: 2048, Fade: 1100},
		{Inputs: 2, Outputs: 1, Taps: 17000, Period: 4096},
		{Inputs: 2, Outputs: 2, Taps: 2500, Period: 1024, Fade: 500, MaxLatency: 5000},
	} {
		vectest.EachKernelSet(t, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			filters := make([][][][]float32, 6)
			for p := range filters {
				filters[p] = raggedTaps(rng, c)
			}
			filters[3] = fullTaps(rng, c) // Outputs of one length are applied together.
			src := noise(rng, c.Inputs, len(filters)*c.Period)
			got, latency := run(c, filters, src, func() int { return c.Period })
			if latency > c.MaxLatency {
				t.Fatalf("latency is %d", latency)
			}
			ragged, _ := run(c, filters, src, func() int { return 1 + rng.IntN(1<<rng.IntN(10)) })
			for k := range got {
				if !slices.Equal(got[k], ragged[k]) {
					t.Errorf("%+v: call lengths changed output %d", c, k)
				}
				for at := k; at < src.Frames(); at += 13 {
					p, phase := at/c.Period, min(1, (float64(at%c.Period)+0.5)/float64(c.Fade))
					in := (1 - math.Cos(math.Pi*phase)) / 2
					want := in*direct(filters[p][k], src, at-latency) + (1-in)*direct(filters[max(0, p-1)][k], src, at-latency)
					if math.Abs(float64(got[k][at])-want) > 1e-5*math.Sqrt(float64(c.Taps*c.Inputs)) {
						t.Fatalf("%+v: output %d, frame %d: got %g, want %g", c, k, at, got[k][at], want)
					}
				}
			}
		})
	}
}

// benchmarkShapes are a quarter of a second long, except for the offline one.
var benchmarkShapes = map[string]Config{
	"2x2-16k":         {Inputs: 2, Outputs: 2, Taps: 4096, Period: 4096, Fade: 512},
	"2x2-16k-one-tap": {Inputs: 2, Outputs: 2, Taps: 1, Period: 4096, Fade: 512},
	"2x2-16k-offline": {Inputs: 2, Outputs: 2, Taps: 8192, Period: 4096, Fade: 512, MaxLatency: 4096},
	"4x2-16k":         {Inputs: 4, Outputs: 2, Taps: 4096, Period: 4096, Fade: 512},
	"2x2-48k":         {Inputs: 2, Outputs: 2, Taps: 12288, Period: 12288, Fade: 1024},
	"8x4-48k":         {Inputs: 8, Outputs: 4, Taps: 12288, Period: 12288, Fade: 1024},
}

func BenchmarkPeriod(b *testing.B) {
	for name, c := range benchmarkShapes {
		rng := rand.New(rand.NewPCG(1, 2))
		taps, src, dst := fullTaps(rng, c), noise(rng, c.Inputs, c.Period), audio.NewBlock(c.Outputs, c.Period)
		convolver := New(c, taps)
		spare := convolver.NewFilter()
		b.Run(name+"/set", func(b *testing.B) {
			for b.Loop() {
				spare.Set(taps)
			}
		})
		b.Run(name+"/process", func(b *testing.B) {
			for range 3 {
				spare.Set(taps)
				spare = convolver.Switch(spare)
			}
			for b.Loop() {
				spare = convolver.Switch(spare)
				convolver.Process(dst, src)
			}
		})
	}
}
