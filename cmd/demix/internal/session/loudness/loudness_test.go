package loudness

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

const rate = 16000

func measure(x []float32, rate int) float64 {
	m := newMeter(rate)
	m.add(x)
	return integrate(m.powers, slices.Repeat([]bool{true}, len(m.powers)))
}

// level returns the levelled stems, and then their mix.
func level(t *testing.T, stems audio.Block, target float64, turns ...timeline.Turn) audio.Block {
	t.Helper()
	roomtest.SkipUnderRace(t)
	dir := t.TempDir()
	l, err := New(dir, rate, len(stems), target)
	if err == nil {
		err = l.Write(stems)
	}
	l.Plan(turns)
	out := audio.NewBlock(len(stems)+1, stems.Frames())
	for k := 0; k < len(stems) && err == nil; k++ {
		_, err = l.Stem(k, bench.Fill(out[k:k+1]))
	}
	if err == nil {
		_, err = l.Mix(bench.Fill(out[len(stems):]))
	}
	l.Close()
	if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("got %v, with %v left", err, left)
	}
	return out
}

// BS.1770 says that a sine of 997 Hz at full scale has -3.01 LUFS.
func TestTheMeterReadsTheStandardsTone(t *testing.T) {
	for _, rate := range []int{8000, 16000, 44100, 48000, 192000} {
		x := make([]float32, rate)
		for i := range x {
			x[i] = float32(math.Sin(2 * math.Pi * 997 * float64(i) / float64(rate)))
		}
		if got := measure(x, rate); math.Abs(got+3.01) > 0.02+1000/float64(rate)*2 {
			t.Errorf("at %d Hz it reads %.2f LUFS", rate, got)
		}
	}
}

func TestSomeoneWhoLeansAwayIsEvenedOutAndLeakageIsNotRaised(t *testing.T) {
	stems := audio.NewBlock(3, 30*rate)
	near, far, other := stems[0][:10*rate], stems[0][10*rate:20*rate], stems[1][20*rate:]
	vec.MulAdd(near, testdata.Voice(0), 0.03)
	vec.MulAdd(far, testdata.Voice(0), 0.01)
	vec.MulAdd(other, testdata.Voice(1), 1)
	vec.MulAdd(stems[0][20*rate:], other, 0.02) // As loud as the talker's own voice.
	stems[2][99] = 0.01
	out := level(t, stems, -16, timeline.Turn{End: 20}, timeline.Turn{Track: 1, Start: 20, End: 30})
	for part, x := range map[string][]float32{"near": out[0][:10*rate], "far": out[0][10*rate : 20*rate], "other": out[1], "mix": out[3]} {
		if got := measure(x, rate); math.Abs(got+16) > 1 {
			t.Errorf("%s has %.1f LUFS", part, got)
		}
	}
	if leak := measure(out[0][21*rate:], rate); leak > -55 || out[2][99] <= 0 || out[2][99] > 0.01 {
		t.Errorf("the leakage has %.1f LUFS, and a click on a track without speech became %v", leak, out[2][99])
	}
}

func TestNoiseBetweenTurnsDoesNotSwayAMeter(t *testing.T) {
	x, random := make([]float32, 30*rate), rand.New(rand.NewPCG(1, 2))
	copy(x, testdata.Voice(0)[:8*rate])
	noise := fromDB(measure(x, rate) - 12)
	for i := range x {
		x[i] += float32(noise * random.NormFloat64())
	}
	before, after := measure(x, rate)-measure(x[:8*rate], rate), measure(level(t, audio.Block{x}, -20, timeline.Turn{End: 8})[0], rate)
	if before > -2 || math.Abs(after+20) > 0.7 {
		t.Errorf("the noise swayed the meter by %.1f LU, and it now reads %.1f LUFS", before, after)
	}
}

func TestTruePeaksStayUnderTheCeiling(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 6 {
		x := make([]float32, 1+random.IntN(6*rate))
		for range 30 { // Bursts of tones, of which the high ones peak between their samples.
			burst, step, size := x[random.IntN(len(x)):], 0.9*math.Pi*random.Float64(), fromDB(40*random.Float64()-30)
			burst = burst[:min(len(burst), random.IntN(900))]
			for i := range burst {
				burst[i] += float32(size * math.Sin(step*float64(i)))
			}
		}
		for k, y := range level(t, audio.Block{x}, Loudest, timeline.Turn{End: 9}) {
			if peak := vec.Peak(resample.Block(audio.Block{y}, rate, 12*rate)[0]); peak > float32(fromDB(-1)) || peak < 0.7 {
				t.Errorf("sound %d of %d frames peaks at %.2f dB", k, len(x), 20*math.Log10(float64(peak)))
			}
		}
	}
}
