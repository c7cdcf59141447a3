package resample

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

func tone(frames int, cyclesPerFrame float64) audio.Block {
	b := audio.NewBlock(1, frames)
	for i := range b[0] {
		b[0][i] = float32(math.Sin(2 * math.Pi * cyclesPerFrame * float64(i)))
	}
	return b
}

// peakErrorDB leaves out the ends, where a tone starts and stops abruptly.
func peakErrorDB(got, want []float32) float64 {
	peak := 1e-12
	for i := len(got) / 4; i < 3*len(got)/4; i++ {
		peak = max(peak, math.Abs(float64(got[i]-want[i])))
	}
	return 20 * math.Log10(peak)
}

func TestPassbandErrorIsUnder80dB(t *testing.T) {
	for _, rates := range [][2]int{{48000, 16000}, {44100, 48000}, {48000, 44100}, {8000, 96000}, {192000, 8000}, {16003, 16000}} {
		from, to := rates[0], rates[1]
		for _, share := range []float64{0.01, 0.3, 0.7, 0.9} {
			hz := share * float64(min(from, to)) / 2
			got := Block(tone(from/10, hz/float64(from)), from, to)
			if got.Frames() != to/10 {
				t.Fatalf("%d to %d Hz: %d frames, want %d", from, to, got.Frames(), to/10)
			}
			if db := peakErrorDB(got[0], tone(to/10, hz/float64(to))[0]); db > -80 {
				t.Errorf("%d to %d Hz: error of %.1f dB at %.0f Hz", from, to, db, hz)
			}
		}
	}
}

func TestSharpAndShortPassbands(t *testing.T) {
	const step = 1.0002
	for share, r := range map[float64]*Resampler{0.975: NewSharp(1, step), 0.6: NewShort(1, step)} {
		got := audio.NewBlock(1, 8000)
		r.Process(got, tone(9000, share/2))
		if db := peakErrorDB(got[0], tone(8000, step*share/2)[0]); db > -80 {
			t.Errorf("error of %.1f dB at %g of the cutoff", db, share)
		}
	}
}

func TestAStepOfOnePassesSamplesUnchanged(t *testing.T) {
	src, got, r := tone(500, 0.11), audio.NewBlock(1, 500), NewShort(1, 1)
	src[0][100] = 0
	r.ResetLate()
	if written, _ := r.Process(got, src); written != 500 || !slices.Equal(got[0][r.LookAhead():], src[0][:500-r.LookAhead()]) {
		t.Errorf("wrote %d frames, which are not the input delayed", written)
	}
}

func TestProcessTakesWhatNeedSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, step := range []float64{1.0 / 3, 1, 1.0002, 48000.0 / 44100, 3} {
		r := New(1, step)
		for range 200 {
			frames := 1 + random.IntN(500)
			need := r.Need(frames)
			if written, consumed := r.Process(audio.NewBlock(1, frames), audio.NewBlock(1, need+5)); written != frames || consumed != need {
				t.Fatalf("step %g: wrote %d of %d frames from %d, not %d", step, written, frames, consumed, need)
			}
		}
	}
}

func TestAliasesAreUnder80dB(t *testing.T) {
	for _, hz := range []float64{8800, 9500, 15000, 22000} {
		got := Block(tone(4410, hz/44100), 44100, 16000)
		if db := peakErrorDB(got[0], make([]float32, got.Frames())); db > -80 {
			t.Errorf("%.0f Hz leaks at %.1f dB", hz, db)
		}
	}
}

func TestOutputIgnoresCallLengths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	src := audio.Block{tone(9000, 0.11)[0], tone(9000, 0.03)[0]}
	for _, step := range []float64{0.37, 1.0002, 5.5125} {
		want := audio.NewBlock(2, int(8000/step))
		New(2, step).Process(want, src)

		got, r := audio.NewBlock(2, want.Frames()), New(2, step)
		for out, in := 0, 0; out < got.Frames(); {
			written, consumed := r.Process(
				got.Slice(nil, out, min(out+random.IntN(200), got.Frames())),
				src.Slice(nil, in, min(in+random.IntN(200), src.Frames())))
			out, in = out+written, in+consumed
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("step %g: call lengths changed the output", step)
		}
	}
}

func TestStepChangesAndSkipsKeepThePosition(t *testing.T) {
	const cyclesPerFrame, skip = 0.1, 2500.3
	src, r := tone(9000, cyclesPerFrame), New(1, 1)
	r.Skip(skip)
	got, want := audio.NewBlock(1, 4000), make([]float32, 4000)
	position, in := skip, 0
	for out := range want {
		step := 1 + 0.01*math.Sin(float64(out/50))
		r.SetStep(step)
		_, consumed := r.Process(got.Slice(nil, out, out+1), src.Slice(nil, in, src.Frames()))
		in += consumed
		if in != int(position)+1+r.LookAhead() {
			t.Fatalf("took %d frames to reach position %.2f", in, position)
		}
		want[out] = float32(math.Sin(2 * math.Pi * cyclesPerFrame * position))
		position += step
	}
	if db := peakErrorDB(got[0], want); db > -80 {
		t.Errorf("error of %.1f dB", db)
	}
}

func TestProcessDoesNotAllocate(t *testing.T) {
	r, dst, src := New(2, 1.0001), audio.NewBlock(2, 2000), audio.NewBlock(2, 2100)
	if n := alloctest.Count(func() {
		for range 30 {
			r.Process(dst, src)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDriftOneSecondAt48kHz(b *testing.B) {
	r, dst, src := New(1, 1.0001), audio.NewBlock(1, 48000), tone(48100, 0.1)
	for b.Loop() {
		r.Process(dst, src)
	}
}
