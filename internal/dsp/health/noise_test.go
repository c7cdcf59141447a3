package health

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

func rms(x []float32) float64 { return math.Sqrt(float64(vec.Dot(x, x)) / float64(len(x))) }

// shaped returns noise of some RMS, through a low-pass filter with the given pole, whose gain follows a function of seconds.
func shaped(level, pole float64, gain func(seconds float64) float64) []float32 {
	rng, x := rand.New(rand.NewPCG(5, 6)), make([]float32, steps*step)
	var state float64
	for i := range x {
		state = pole*state + gain(float64(i)/rate)*rng.NormFloat64()
		x[i] = float32(state)
	}
	vec.Scale(x, x, float32(level/rms(x)))
	return x
}

func constantGain(float64) float64 { return 1 }

func swelling(hz float64) func(float64) float64 {
	return func(t float64) float64 { return math.Exp(1.5 * math.Sin(2*math.Pi*hz*t)) }
}

func tones(level float64, fundamentals ...float64) []float32 {
	x := make([]float32, steps*step)
	for _, hz := range fundamentals {
		for n := 1.0; n <= 6; n++ {
			for i := range x {
				x[i] += float32(math.Sin(2*math.Pi*n*hz*float64(i)/rate+n*hz) / n)
			}
		}
	}
	vec.Scale(x, x, float32(level/rms(x)))
	return x
}

// quietPuck leaves room for noise under full scale.
func quietPuck() (mics audio.Block, level float64) {
	mics, level = puck(), 0.01
	gain := float32(level / rms(mics[0]))
	for _, x := range mics {
		vec.Scale(x, x, gain)
	}
	return mics, level
}

func TestNoiseThatComesAndGoesIsLeftOutOfAnArray(t *testing.T) {
	clicks := rand.New(rand.NewPCG(1, 1))
	for name, noise := range map[string][]float32{
		"crackle":  shaped(0.06, 0.6, func(float64) float64 { return math.Floor(clicks.Float64() + 0.004) }),
		"rumble":   shaped(0.1, 0.98, swelling(1.1)),
		"handling": shaped(0.1, 0.8, swelling(3.3)),
	} {
		for _, kept := range []float32{0, 1} {
			mics, _ := quietPuck()
			vec.Scale(mics[1][12*step:], mics[1][12*step:], kept)
			vec.MulAdd(mics[1][12*step:], noise, 1)
			o := examine(mics, step)
			got := o.unusable[1]
			if len(got) == 0 || got[0] < 12 || got[0] > 16 || !slices.Equal(got, span(got[0], steps)) || len(slices.Concat(o.unusable...)) > len(got) {
				t.Errorf("%s over %v of the talkers: left out in steps %v", name, kept, o.unusable)
			}
		}
	}
}

func TestLoudNoiseOnAChannelOfItsOwnIsNamedAndKept(t *testing.T) {
	mics, level := quietPuck()
	mics[1] = shaped(10*level, 0.7, swelling(3.3))
	o := examine(mics, step)
	o.expectOnly(t, Fault{Mic: 1, Kind: Stray, Now: true})
	if !slices.Equal(o.last.Alone, []bool{false, true, false, false}) {
		t.Errorf("alone are %v", o.last.Alone)
	}
}

func TestSoundOnAChannelOfItsOwnIsNoNoise(t *testing.T) {
	_, level := quietPuck()
	hissy := shaped(level, 0, constantGain)
	vec.MulAdd(hissy, testdata.Voice(3), float32(2*level/rms(testdata.Voice(3))))
	for name, sound := range map[string][]float32{
		"a held chord":                tones(10*level, 130.8, 164.8, 196, 261.6),
		"a low chord":                 tones(10*level, 65.4, 82.4, 98, 130.8),
		"a tap":                       shaped(2*level, 0.8, constantGain),
		"a talker 6 dB over the hiss": hissy,
	} {
		for _, others := range []int{1, 4} {
			mics, _ := quietPuck()
			o := examine(append(mics[:others], sound), step)
			if len(o.faults) > 0 || !o.last.Alone[others] || decibels(o.played[others], sound) > -40 {
				t.Errorf("%s beside %d: faults are %+v, and alone are %v", name, others, o.faults, o.last.Alone)
			}
		}
	}
}

func TestMainsHumIsNoChord(t *testing.T) {
	for _, hz := range []float64{50, 60.05} {
		mics, level := quietPuck()
		mics[2] = tones(10*level, hz)
		examine(mics, step).expectOnly(t, Fault{Mic: 2, Kind: Noise, Now: true})
	}
}

func TestALongSibilantOnACloseMicrophoneIsNoFault(t *testing.T) {
	mics := render(room.Talkers(3, room.CloseMics(3), seconds))
	hiss := shaped(1.5*rms(mics[0]), -0.8, constantGain)
	copy(mics[0][16*step:], hiss[:5*step/2])
	examine(mics, step).expectOnly(t)
}

func TestAClapOnAChannelOfItsOwnIsNotMuted(t *testing.T) {
	mics := clone(audio.Block{testdata.Voice(0), testdata.Voice(1)})
	const at, length = 24 * step, rate / 10
	usual := rms(mics[0])
	copy(mics[1][at:], shaped(4*usual, 0, constantGain)[:length])
	if got := rms(examine(mics, step).played[1][at+length/4:][:length/2]); got < usual {
		t.Errorf("it is played at %.2f of the usual level", got/usual)
	}
}

func TestAFaultHasItsTimes(t *testing.T) {
	mics := puck()
	clear(mics[2][4*step : 6*step])
	clear(mics[2][7*step : 8*step])
	clear(mics[2][20*step : 23*step])
	want := Fault{Mic: 2, Kind: Silent, Frames: 6 * step, Spells: 2, Spans: [4]Span{{4 * step, 8 * step}, {20 * step, 23 * step}}}
	if got := examine(mics, step).faults; !slices.Equal(got, []Fault{want}) {
		t.Errorf("got %+v", got)
	}
}

func TestAChannelThatWaitsForItsTalkerIsNotWeak(t *testing.T) {
	mics, level := quietPuck()
	guest := shaped(level/1000, 0, constantGain)
	vec.MulAdd(guest[16*step:], testdata.Voice(3), float32(level/rms(testdata.Voice(3))))
	for _, x := range mics {
		vec.Scale(x[16*step:], x[16*step:], 0.01)
	}
	if faults := examine(append(mics, guest), step).faults; slices.ContainsFunc(faults, func(f Fault) bool { return f.Mic == 4 }) {
		t.Errorf("got %+v", faults)
	}
}

func TestABuzzFromTheStartIsLeftOutAtOnce(t *testing.T) {
	mics, level := quietPuck()
	addBursts(mics[2], 0.022, 20*level)
	if got := examine(mics, step).unusable[2]; !slices.Equal(got, span(0, steps)) {
		t.Errorf("left out in steps %v", got)
	}
}

func TestNoiseIsJudgedAlikeAtHigherRates(t *testing.T) {
	mics, level := quietPuck()
	hissy := shaped(level, 0, constantGain)
	vec.MulAdd(hissy, testdata.Voice(3), float32(2*level/rms(testdata.Voice(3))))
	broken := shaped(10*level, 0, constantGain)
	slices.Reverse(broken) // It would share the hiss.
	for _, high := range []int{44100, 48000} {
		input := resample.Block(audio.Block{mics[0], hissy, broken}, rate, high)
		monitor := NewMonitor(high, len(input), step, true)
		for i := range input.Frames() / step {
			monitor.Check(int64(i), input.Slice(nil, i*step, (i+1)*step), make([]Marks, len(input)))
		}
		outcome{faults: monitor.Faults(nil)}.expectOnly(t, Fault{Mic: 2, Kind: Noise, Now: true})
	}
}
