package dereverb_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/dereverb"
	"github.com/demix-audio/demix/internal/dsp/stored"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const rate, size, mics = 16000, 1024, 4

// echoing returns bursts of noise as the microphones hear them directly, and with a few echoes after 70 to 130 ms.
func echoing(seconds int) (direct, heard audio.Block) {
	random := rand.New(rand.NewPCG(1, 2))
	sound := make([]float32, seconds*rate)
	for burst := range slices.Chunk(sound, rate/8) {
		gain := math.Pow(random.Float64(), 3)
		for i := range burst {
			burst[i] = float32(gain * random.NormFloat64())
		}
	}
	for range 6 { // It fades out by 4 kHz, as speech does.
		for i := range sound[1:] {
			sound[i] = (sound[i] + sound[i+1]) / 2
		}
	}
	direct, heard = audio.NewBlock(mics, len(sound)), audio.NewBlock(mics, len(sound))
	for m := range mics {
		copy(direct[m][m:], sound)
		copy(heard[m], direct[m])
		for range 4 {
			vec.MulAdd(heard[m][rate*(70+random.IntN(60))/1000:], sound, 0.2)
		}
	}
	return direct, heard
}

func start(usable ...bool) *dereverb.Filter {
	f := dereverb.New(rate, size, mics)
	f.Prepare(true, append(usable, true, true, true, true)[:mics], false)
	return f
}

// dry processes a copy, in calls of random lengths up to most.
func dry(f *dereverb.Filter, heard audio.Block, most int) audio.Block {
	random, out, taken := rand.New(rand.NewPCG(3, 4)), audio.NewBlock(mics, heard.Frames()), audio.NewBlock(mics, most)
	for m := range out {
		copy(out[m], heard[m])
	}
	for at := 0; at < out.Frames(); {
		to := min(out.Frames(), at+1+random.IntN(most))
		f.Process(out.Slice(nil, at, to), taken)
		at = to
	}
	return out
}

// gain returns by how many dB the echoes fell at the last microphone, between two seconds.
func gain(direct, heard, out audio.Block, from, to int) float64 {
	echo := func(x audio.Block) float64 {
		left := slices.Clone(x[mics-1][from*rate : to*rate])
		vec.MulAdd(left, direct[mics-1][from*rate:], -1)
		return float64(vec.Dot(left, left))
	}
	return 10 * math.Log10(echo(heard)/echo(out))
}

func TestLateEchoesFallWhateverTheLengthsOfTheCalls(t *testing.T) {
	direct, heard := echoing(30)
	out := dry(start(), heard, 5000)
	if db := gain(direct, heard, out, 20, 30); !(db > 4) {
		t.Errorf("the echoes fell by %.1f dB", db)
	}
	if !slices.EqualFunc(dry(start(), heard, 90), out, slices.Equal) {
		t.Error("shorter calls changed the output")
	}
}

func TestSoundWithoutEchoesIsHardlyChanged(t *testing.T) {
	direct, _ := echoing(20)
	if db := gain(direct, audio.NewBlock(mics, direct.Frames()), dry(start(), direct, 500), 0, 20); !(db > 18) {
		t.Errorf("the change is only %.1f dB under the sound", db)
	}
}

func TestSilenceAndFaultyMicrophonesAreLeftAlone(t *testing.T) {
	_, heard := echoing(6)
	clear(heard[1][5*rate:])
	out := dry(start(false), heard, 100)
	if !slices.Equal(out[0], heard[0]) || vec.Peak(out[1][5*rate+100:]) != 0 || slices.Equal(out[2], heard[2]) {
		t.Error("a faulty or a silent microphone changed, or a sounding one did not")
	}
}

func TestSavedGainsWorkFromTheStart(t *testing.T) {
	direct, heard := echoing(30)
	first, second := start(), start()
	dry(first, heard, 500)
	var file bytes.Buffer
	first.Write(&stored.Writer{To: &file})
	short := stored.Reader{From: bytes.NewReader(file.Bytes()[:file.Len()-1])}
	start().Read(&short)
	if short.Err == nil {
		t.Error("a file that is cut short was taken")
	}
	second.Start(second.Read(&stored.Reader{From: &file}))
	if db := gain(direct, heard, dry(second, heard.Slice(nil, 0, 3*rate), 500), 0, 3); !(db > 4) {
		t.Errorf("the echoes fell by %.1f dB", db)
	}
}

func TestProcessDoesNotAllocate(t *testing.T) {
	_, heard := echoing(3)
	f, taken := start(), audio.NewBlock(mics, heard.Frames())
	if n := alloctest.Count(func() { f.Process(heard, taken) }); n != 0 || vec.Peak(taken[0]) == 0 {
		t.Errorf("%v allocations, and echoes of up to %v", n, vec.Peak(taken[0]))
	}
}
