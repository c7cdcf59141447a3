package health

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

const (
	rate    = 16000
	step    = 4096
	steps   = 32
	seconds = float64(steps*step) / rate
)

func render(scene room.Scene) audio.Block {
	recording, err := scene.Render()
	if err != nil {
		panic(err)
	}
	return clone(recording.Mix)
}

var sharedPuck = sync.OnceValue(func() audio.Block { return render(room.Talkers(2, room.Puck(), seconds)) })

func puck() audio.Block { return clone(sharedPuck()) }

func clone(b audio.Block) audio.Block {
	c := audio.NewBlock(len(b), steps*step)
	for m := range b {
		copy(c[m], b[m])
	}
	return c
}

// change rewrites x over a range of steps, which need not be whole.
func change(x []float32, from, to float64, f func(float32) float32) {
	for i := int(from * step); i < int(to*step); i++ {
		x[i] = f(x[i])
	}
}

func gaussian(level float64) func(float32) float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	return func(float32) float32 { return float32(level * rng.NormFloat64()) }
}

func always(v float32) func(float32) float32 { return func(float32) float32 { return v } }

func sixteenBit(x float32) float32 { return float32(math.Round(float64(x)*32768) / 32768) }

type outcome struct {
	played   audio.Block
	unusable [][]int // [mic]: steps.
	damaged  []int   // Steps.
	faults   []Fault
	monitor  *Monitor
	last     *Verdict
}

func examine(mics audio.Block, block int) outcome {
	n := len(mics)
	cleaner, gate, marks := NewCleaner(rate, n), NewGate(rate, n, rate), make([]Marks, n)
	o := outcome{played: audio.NewBlock(n, mics.Frames()), unusable: make([][]int, n), monitor: NewMonitor(rate, n, step, true)}
	heard := audio.NewBlock(n, step)
	for i := range mics.Frames() / step {
		clear(marks)
		for at := 0; at < step; at += block {
			from, to := i*step+at, i*step+min(at+block, step)
			played := o.played.Slice(nil, from, to)
			cleaner.Process(played, mics.Slice(nil, from, to), marks)
			for m := range heard {
				copy(heard[m][at:], played[m])
			}
			for m := 0; o.last != nil && m < n; m++ {
				gate.SetAlone(m, o.last.Alone[m])
			}
			gate.Process(played, marks)
		}
		verdict := o.monitor.Check(int64(i), heard, marks)
		usable, damaged := verdict.Usable, verdict.Damaged
		o.last = verdict
		if damaged {
			o.damaged = append(o.damaged, i)
		}
		for m := range usable {
			if !usable[m] {
				o.unusable[m] = append(o.unusable[m], i)
			}
		}
	}
	o.faults = o.monitor.Faults(nil)
	return o
}

func span(from, to int) (s []int) {
	for i := from; i < to; i++ {
		s = append(s, i)
	}
	return s
}

func (o outcome) expectOnly(t *testing.T, want ...Fault) {
	t.Helper()
	if !slices.EqualFunc(o.faults, want, func(a, b Fault) bool { return a.Mic == b.Mic && a.Kind == b.Kind && a.Now == b.Now }) {
		t.Errorf("got faults %+v, want %+v", o.faults, want)
	}
}

func decibels(got, want []float32) float64 {
	var miss, energy float64
	for i, w := range want {
		miss += float64(got[i]-w) * float64(got[i]-w)
		energy += float64(w) * float64(w)
	}
	return 10 * math.Log10(miss/energy)
}

func TestHealthyMicrophonesAreLeftAlone(t *testing.T) {
	podcast := room.Talkers(3, room.CloseMics(3), seconds)
	for i := range podcast.Sources {
		podcast.Sources[i].Turns = []room.Turn{{Start: 1 + 2*float64(i), Stop: 3 + 2*float64(i), Place: room.Seat(i)}}
	}
	fan := room.Talkers(2, room.CloseMics(2), seconds)
	fan.Sources[1].Sound, fan.Sources[1].Level = make([]float32, steps*step), 6
	change(fan.Sources[1].Sound, 0, steps, gaussian(1))
	loneTalker := room.Instantaneous([][]float64{{1}, {0.5}, {-0.7}, {0.8}}, seconds)
	for name, mics := range map[string]audio.Block{
		"puck":                      puck(),
		"ring with a middle":        render(room.Talkers(1, append(room.Ring(6, 0.04), room.Point{}), seconds)),
		"podcast":                   render(podcast),
		"a fan by one microphone":   render(fan),
		"one talker, mixed at once": render(loneTalker),
	} {
		t.Run(name, func(t *testing.T) {
			o := examine(mics, step)
			o.expectOnly(t)
			if len(o.damaged) > 0 {
				t.Errorf("steps %v count as damaged", o.damaged)
			}
			for m := range mics {
				if db := decibels(o.played[m], mics[m]); db > -60 {
					t.Errorf("microphone %d changed by %.1f dB", m, db)
				}
			}
		})
	}
}

func TestUnusableMicrophonesAreFoundAndRecover(t *testing.T) {
	rumble := func() func(float32) float32 {
		var state float32
		next := gaussian(0.1)
		return func(float32) float32 { state = 0.95*state + next(0); return state }
	}
	for name, c := range map[string]struct {
		spoil func(audio.Block)
		kind  Kind
		steps []int
	}{
		"dead":          {func(b audio.Block) { clear(b[2][8*step : 16*step]) }, Silent, span(8, 16)},
		"copy":          {func(b audio.Block) { copy(b[2][8*step:16*step], b[0][8*step:]) }, Copy, span(8, 16)},
		"white noise":   {func(b audio.Block) { change(b[2], 8, 15.5, gaussian(0.3)) }, Noise, span(9, 16)},
		"rumble":        {func(b audio.Block) { change(b[2], 8, 15.5, rumble()) }, Noise, span(8, 16)},
		"noise at once": {func(b audio.Block) { change(b[2], 0, 7.5, gaussian(0.3)) }, Noise, span(0, 8)},
	} {
		t.Run(name, func(t *testing.T) {
			mics := puck()
			c.spoil(mics)
			o := examine(mics, step)
			o.expectOnly(t, Fault{Mic: 2, Kind: c.kind})
			if !slices.Equal(o.unusable[2], c.steps) {
				t.Errorf("unusable in steps %v, want %v", o.unusable[2], c.steps)
			}
		})
	}
}

func TestGateMutesNoiseWithinMilliseconds(t *testing.T) {
	mics := puck()
	change(mics[1], 8.5, 10, gaussian(0.3))
	o := examine(mics, step)
	muted := o.played[1][8*step+step/2+rate/50 : 10*step]
	if slices.Max(muted) != 0 || !slices.Equal(o.played[1][11*step:], mics[1][11*step:]) || !slices.Contains(o.damaged, 8) {
		t.Errorf("the noise got through, or the gate stayed shut: damaged steps are %v", o.damaged)
	}
}

func TestRespeakerMixIsFoundInAnyRotation(t *testing.T) {
	mics := puck()
	mean, processed := make([]float32, steps*step), make([]float32, steps*step)
	var envelope float64
	for i := range mean {
		mean[i] = (mics[0][i] + mics[1][i] + mics[2][i] + mics[3][i]) / 4
		// Delayed, with the level evened out and the quiet parts suppressed.
		x := float64(mean[max(0, i-200)])
		envelope += (x*x - envelope) / 800
		processed[i] = float32(math.Tanh(0.1 * x * math.Sqrt(envelope) / (envelope + 1e-4)))
	}
	for _, mix := range [][]float32{mean, processed} {
		layout := slices.Concat(audio.Block{mix}, mics, audio.NewBlock(1, steps*step))
		for turn := range layout {
			o := examine(slices.Concat(layout[6-turn:], layout[:6-turn]), step)
			want := []Fault{{Mic: turn, Kind: Processed, Now: true}, {Mic: (turn + 5) % 6, Kind: Silent, Now: true}}
			slices.SortFunc(want, func(a, b Fault) int { return a.Mic - b.Mic })
			o.expectOnly(t, want...)
			if len(o.unusable[turn]) < steps-1 {
				t.Errorf("turn %d: the mix was left out only in steps %v", turn, o.unusable[turn])
			}
		}
	}
	examine(append(mics, mean), step).expectOnly(t, Fault{Mic: 4, Kind: Processed, Now: true})

	ring := render(room.Talkers(2, room.Ring(6, 0.05), seconds))
	clear(ring[5])
	examine(ring, step).expectOnly(t, Fault{Mic: 5, Kind: Silent, Now: true})
}

func TestWeakMicrophonesAreNamedAndKept(t *testing.T) {
	for _, weak := range [][]int{{1}, {0, 1, 2, 3}} {
		mics := puck()
		var want []Fault
		for _, m := range weak {
			change(mics[m], 0, steps, func(x float32) float32 { return sixteenBit(x / 1000) })
			want = append(want, Fault{Mic: m, Kind: Weak, Now: true})
		}
		o := examine(mics, step)
		o.expectOnly(t, want...)
		if len(slices.Concat(o.unusable...))+len(o.damaged) > 0 {
			t.Errorf("unusable in %v, damaged in %v", o.unusable, o.damaged)
		}
	}
}

func TestGatedTracksAreKeptOnceHeard(t *testing.T) {
	scene := room.Talkers(2, room.CloseMics(2), seconds)
	scene.Sources[0].Turns = []room.Turn{{Stop: 3, Place: room.Seat(0)}}
	scene.Sources[1].Turns = []room.Turn{{Start: 3, Place: room.Seat(1)}}
	mics := render(scene)
	clear(mics[0][3*rate:])
	clear(mics[1][:3*rate])
	if o := examine(mics, step); len(o.unusable[0]) > 0 || !slices.Equal(o.unusable[1], span(0, 3*rate/step)) {
		t.Errorf("unusable in %v", o.unusable)
	}
	if early := examine(mics.Slice(nil, 0, 2*rate), step).last; early.Dormant[0] || !early.Dormant[1] {
		t.Error("only the track that is yet to open should be dormant")
	}
}

func TestDamagedStepsAreSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(float32) float32
		kind   Kind
		end    int // The first step that is learned from again.
	}{
		"NaN":      {always(float32(math.NaN())), Invalid, 10},
		"infinity": {always(float32(math.Inf(-1))), Invalid, 10},
		"absurd":   {always(1e30), Invalid, 10},
		"clipping": {func(x float32) float32 { return max(-1, min(1, 30*x)) }, Clipping, 11},
	} {
		t.Run(name, func(t *testing.T) {
			mics := puck()
			change(mics[3], 8.5, 9.5, c.damage)
			o := examine(mics, step)
			o.expectOnly(t, Fault{Mic: 3, Kind: c.kind})
			if !slices.Equal(o.damaged, span(8, c.end)) || !(slices.Max(o.played[3]) <= 1 && slices.Min(o.played[3]) >= -1) {
				t.Errorf("damaged steps are %v, or bad samples got through", o.damaged)
			}
		})
	}
}

func TestARecordingThatAlwaysClipsIsStillLearnedFrom(t *testing.T) {
	mics := puck()
	change(mics[0], 0, steps, func(x float32) float32 { return max(-1, min(1, 100*x)) })
	if o := examine(mics, step); len(o.damaged) < steps/2 || len(o.damaged) > steps*3/4 {
		t.Errorf("damaged steps are %v", o.damaged)
	}
}

func TestOffsetIsRemovedWhileItLasts(t *testing.T) {
	want, mics := puck(), puck()
	change(mics[0], 0, steps, func(x float32) float32 { return x + 0.3 })
	change(mics[1], 8, 16, func(x float32) float32 { return x - 0.1 })
	clear(mics[0][28*step:])
	o := examine(mics, step)
	o.expectOnly(t, Fault{Mic: 0, Kind: Silent, Now: true}, Fault{Mic: 0, Kind: Offset, Now: true}, Fault{Mic: 1, Kind: Offset})
	for _, part := range []struct{ mic, from, to int }{{0, 2, 28}, {1, 12, 16}, {1, 20, steps}} {
		if db := decibels(o.played[part.mic][part.from*step:], want[part.mic][part.from*step:part.to*step]); db > -40 {
			t.Errorf("%+v: off by %.1f dB", part, db)
		}
	}
	if !slices.Equal(o.played[0][28*step+1:], mics[0][28*step+1:]) {
		t.Error("digital silence gained an offset")
	}
}

func TestResultsIgnoreBlockSize(t *testing.T) {
	mics := puck()
	change(mics[0], 3.3, steps, func(x float32) float32 { return x + 0.1 })
	change(mics[1], 8.1, 12, gaussian(0.3))
	change(mics[2], 20.1, 20.2, always(float32(math.NaN())))
	want := examine(mics, step)
	for _, block := range []int{7, 480} {
		got := examine(mics, block)
		if !slices.EqualFunc(got.played, want.played, slices.Equal) || !slices.Equal(got.faults, want.faults) || !slices.Equal(got.damaged, want.damaged) {
			t.Errorf("blocks of %d frames changed the result", block)
		}
	}
}

func TestQuietSoundOnAnOffsetIsNotClipping(t *testing.T) {
	mics := puck()
	change(mics[1], 0, steps, func(v float32) float32 { return sixteenBit(v/10 + 0.25) })
	examine(mics, step).expectOnly(t, Fault{Mic: 1, Kind: Offset, Now: true})
}

func TestAMicrophoneIsKeptThroughABurstOfNaNButNotForEver(t *testing.T) {
	nan := always(float32(math.NaN()))
	mics := puck()
	change(mics[0], 8, 12, nan)
	examine(mics, step).expectOnly(t, Fault{Mic: 0, Kind: Invalid})

	change(mics[0], 8, steps, nan)
	if unusable := examine(mics, step).unusable[0]; !slices.Equal(unusable, span(15, steps)) {
		t.Errorf("left out only in steps %v", unusable)
	}
}

func TestSilenceAfterAnOffsetStartsWithoutAClick(t *testing.T) {
	mics := puck()
	change(mics[1], 0, 16, func(v float32) float32 { return v/10 + 0.25 })
	clear(mics[1][16*step:])
	if first := examine(mics, step).played[1][16*step]; first != 0 {
		t.Errorf("the silence starts with %v", first)
	}
}

// addBursts adds the same noise, for 2 ms or an eighth of the time, once in every period of some seconds.
func addBursts(x []float32, period, level float64) {
	burst := make([]float32, int(min(0.002, period/8)*rate))
	noise := gaussian(level)
	for i := range burst {
		burst[i] = noise(0)
	}
	for at := 0.0; int(at)+len(burst) < len(x); at += period * rate {
		for i, v := range burst {
			x[int(at)+i] += v
		}
	}
}

func TestRegularBurstsAreFoundAtAnyPeriod(t *testing.T) {
	for _, period := range []float64{0.004615, 0.01, 0.022, 0.06} { // The first is a phone's.
		mics := puck()
		addBursts(mics[2][:20*step], period, 0.2)
		o := examine(mics, step)
		if got := o.unusable[2]; len(got) == 0 || got[0] > 3 || !slices.Equal(got, span(got[0], got[0]+len(got))) || got[0]+len(got) < 20 {
			t.Errorf("a period of %v s: left out in steps %v", period, got)
		}
		o.expectOnly(t, Fault{Mic: 2, Kind: Buzz})
	}
}

func TestADrumIsNoFault(t *testing.T) {
	mics := puck()
	addBursts(mics[2], 0.125, 0.2)
	examine(mics, step).expectOnly(t)
}

func TestNotesAreNoBursts(t *testing.T) {
	sounds := [][]float32{room.Music(seconds, rate, 1), room.Music(seconds, rate, 2)}
	for _, hz := range []float64{41, 65, 98, 147, 220, 330} {
		for _, harmonics := range []float64{1, 8} {
			note := make([]float32, steps*step)
			for i := range note {
				for n := 1.0; n <= harmonics; n++ {
					note[i] += float32(math.Cos(2 * math.Pi * n * hz * float64(i) / rate))
				}
			}
			sounds = append(sounds, note)
		}
	}
	for i, sound := range sounds {
		for _, mics := range [][]room.Point{room.Pair(), room.CloseMics(2)} {
			scene := room.Talkers(1, mics, 4)
			scene.Sources[0].Sound = sound
			if faults := examine(render(scene), step).faults; len(faults) > 0 {
				t.Errorf("sound %d at %v: %+v", i, mics, faults)
			}
		}
	}
}

func TestNoDryVoiceIsTakenForBursts(t *testing.T) {
	for voice := range testdata.Voices {
		x := testdata.Voice(voice)
		bleed := make([]float32, len(x))
		vec.Scale(bleed, x, 0.1)
		examine(audio.Block{x, bleed}, step).expectOnly(t)
	}
}

func TestAnInvertedChannelIsACopy(t *testing.T) {
	mics := puck()[:2]
	for i, v := range mics[0] {
		mics[0][i], mics[1][i] = sixteenBit(v), sixteenBit(-v-0x1p-15) // As when its bits are flipped.
	}
	examine(mics, step).expectOnly(t, Fault{Mic: 1, Kind: Copy, Now: true})

	identical := func(b audio.Block) bool {
		cleaner := NewCleaner(rate, 2)
		cleaner.Process(audio.NewBlock(2, b.Frames()), b, make([]Marks, 2))
		return cleaner.Identical()
	}
	faint := puck()[:2]
	for _, x := range faint {
		vec.Scale(x, x, 0x1p-15)
	}
	if !identical(mics) || identical(faint) {
		t.Errorf("inverted channels are identical: %v; and faint ones that differ: %v", identical(mics), identical(faint))
	}
}

func TestRandomBytesAreSilenced(t *testing.T) {
	const from, length = 9*step + 100, 256
	for seed := range uint64(20) {
		rng, mics := rand.New(rand.NewPCG(seed, 0)), puck().Slice(nil, 0, 12*step)
		for _, x := range mics {
			for i := range length {
				x[from+i] = math.Float32frombits(rng.Uint32())
			}
		}
		o := examine(mics, 100)
		for m, x := range o.played {
			// Nothing tells a first sample or two from a loud float.
			if peak := vec.Peak(x[from+2:]); !(peak <= 1 && vec.Peak(x) <= suspectJump) || !slices.Equal(x[from+length+2*calmSamples:], mics[m][from+length+2*calmSamples:]) {
				t.Errorf("seed %d, microphone %d: the peak is %v, or later sound has changed", seed, m, peak)
			}
		}
		if !slices.Equal(o.damaged, []int{9}) {
			t.Errorf("seed %d: damaged steps are %v", seed, o.damaged)
		}
	}
}

func TestFloatsScaledLikeIntegersAreSound(t *testing.T) {
	mics := puck()
	for _, x := range mics {
		vec.Scale(x, x, 32768)
	}
	for m, x := range examine(mics, step).played {
		if db := decibels(x, mics[m]); db > -50 {
			t.Errorf("microphone %d changed by %.1f dB", m, db)
		}
	}
}

func TestAQuietRecordingDoesNotClip(t *testing.T) {
	const peak = 0.0316 // -30 dBFS.
	mics := puck()
	for m, x := range mics {
		for i, v := range x {
			x[i] = sixteenBit(peak * (v + 0.5*float32(math.Sin(2*math.Pi*20*float64(i+m)/rate))))
		}
	}
	change(mics[0], 0, steps, func(v float32) float32 { return max(-peak/2, min(peak/2, v)) })
	examine(mics, step).expectOnly(t)
}

func TestOnlyChannelsThatShareNoSoundAreAlone(t *testing.T) {
	call := func(bleed float64) audio.Block {
		scene := room.Instantaneous([][]float64{{1, bleed}, {bleed, 0.05}}, seconds)
		return render(scene)
	}
	beside := append(puck(), make([]float32, steps*step))
	copy(beside[4], testdata.Voice(3))
	for name, c := range map[string]struct {
		mics audio.Block
		want []bool
	}{
		"a call with one quiet side": {call(0), []bool{true, true}},
		"faint bleed":                {call(0.01), []bool{false, false}},
		"a caller beside a room":     {beside, []bool{false, false, false, false, true}},
	} {
		if got := examine(c.mics, step).last.Alone; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestCloseMicrophonesAreNeverAloneWhileEveryoneTalks(t *testing.T) {
	mics := render(room.Talkers(8, room.CloseMics(8), 2))
	for n := 1; n*step <= 2*rate; n++ {
		if alone := examine(mics.Slice(nil, 0, n*step), step).last.Alone; slices.Contains(alone, true) {
			t.Errorf("after %d steps: %v", n, alone)
		}
	}
}
