package ica_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/stream/engine"
	"github.com/demix-audio/demix/testdata"
)

const rate = testdata.Rate

// A talker gives its sound at a frame, and its gain at each microphone at a time in seconds.
type talker struct {
	sound func(frame int) float64
	gains func(seconds float64) []float64
}

// voice is a talker who stays still. Voices past those embedded are replayed from the middle.
func voice(i int, gains ...float64) talker {
	samples := testdata.Voice(i % testdata.Voices)
	return talker{
		sound: func(frame int) float64 { return float64(samples[(frame+i/testdata.Voices*11*rate)%len(samples)]) },
		gains: func(float64) []float64 { return gains },
	}
}

func (v talker) silent(from, to float64) talker {
	return talker{gains: v.gains, sound: func(frame int) float64 {
		if at := float64(frame) / rate; at >= from && at < to {
			return 0
		}
		return v.sound(frame)
	}}
}

// moving changes the gains by the given amounts each second.
func (v talker) moving(speed ...float64) talker {
	return talker{sound: v.sound, gains: func(seconds float64) []float64 {
		gains := slices.Clone(v.gains(0))
		for m := range gains {
			gains[m] += speed[m] * seconds
		}
		return gains
	}}
}

type scene struct {
	talkers []talker
	seconds int
	noise   float64     // RMS at each microphone. The voices are near 0.1.
	spec    engine.Spec // Zeros are filled in.
	faulty  func(mic int, seconds float64) bool
}

// A session holds each step's filter, with the time at which it starts to act.
type session struct {
	scene
	starts  []float64
	filters []engine.Filter
}

func (s scene) block(random *rand.Rand, step int) (audio.Block, []bool) {
	mics, usable := audio.NewBlock(s.spec.Mics, s.spec.Step), make([]bool, s.spec.Mics)
	for i := range s.spec.Step {
		frame := step*s.spec.Step + i
		for _, v := range s.talkers {
			for m, gain := range v.gains(float64(frame) / rate) {
				mics[m][i] += float32(gain * v.sound(frame))
			}
		}
	}
	for m, mic := range mics {
		noise := s.noise
		usable[m] = s.faulty == nil || !s.faulty(m, float64(step*s.spec.Step)/rate)
		if !usable[m] {
			noise = 1
		}
		for i := range mic {
			mic[i] += float32(noise * random.NormFloat64())
		}
	}
	return mics, usable
}

func (s scene) learner(t testing.TB) (scene, engine.Learner) {
	t.Helper()
	s.spec.Rate, s.spec.Step, s.spec.Mics, s.spec.Tracks = rate, rate/4, len(s.talkers[0].gains(0)), len(s.talkers)
	if s.spec.CountTalkers {
		s.spec.Tracks = min(s.spec.Mics, 8)
	}
	learner, err := ica.NewLearner(s.spec)
	if err != nil {
		t.Fatal(err)
	}
	return s, learner
}

func (s scene) run(t *testing.T) session {
	t.Helper()
	s, learner := s.learner(t)
	return s.feed(t, learner)
}

func (s scene) feed(t *testing.T, learner engine.Learner) session {
	t.Helper()
	out, random := session{scene: s}, rand.New(rand.NewPCG(1, 1))
	var last *engine.Filter
	for step := range 4 * s.seconds {
		mics, usable := s.block(random, step)
		if f := learner.Learn(mics, usable); f != nil {
			last = f
		}
		if last == nil {
			continue
		}
		for _, track := range last.Taps {
			for m, taps := range track {
				if len(taps) > 0 && (!usable[m] || math.IsNaN(float64(taps[0]-taps[0]))) {
					t.Fatalf("step %d gives microphone %d the gain %v", step, m, taps)
				}
			}
		}
		out.starts = append(out.starts, float64((step+2)*s.spec.Step-learner.Shape().Foresight)/rate)
		out.filters = append(out.filters, *last)
	}
	return out
}

// worst returns a track's lowest SNR in dB over the filters from a time on, against a talker as a
// microphone hears them. All talkers count as speaking, so a pause hides nothing.
func (s session) worst(track, who, mic int, from float64) float64 {
	worst := math.Inf(1)
	for i, start := range s.starts {
		if start < from {
			continue
		}
		var wrong, wanted float64
		for j, v := range s.talkers {
			gains, heard := v.gains(start+0.125), 0.0
			for m, taps := range s.filters[i].Taps[track] {
				if len(taps) > 0 {
					heard += float64(taps[0]) * gains[m]
				}
			}
			if j == who {
				wanted, heard = gains[mic]*gains[mic], heard-gains[mic]
			}
			wrong += heard * heard
		}
		worst = min(worst, 10*math.Log10(wanted/wrong))
	}
	return worst
}

// separates checks that from a time on, talker j stays on one track, sounding like microphone mics[j].
// It returns those tracks.
func (s session) separates(t *testing.T, from, decibels float64, mics ...int) (tracks []int) {
	t.Helper()
	for who, mic := range mics {
		var scores []float64
		for track := range s.spec.Tracks {
			scores = append(scores, s.worst(track, who, mic, from))
		}
		best := slices.Max(scores)
		t.Logf("talker %d: at worst %.1f dB", who, best)
		if !(best >= decibels) || math.IsInf(best, 0) {
			t.Errorf("talker %d falls to %.1f dB, want %v", who, best, decibels)
		}
		tracks = append(tracks, slices.Index(scores, best))
	}
	return tracks
}

func pair() []talker { return []talker{voice(0, 1, 0.6), voice(1, 0.5, -0.9)} }

func TestEngineGivesEachTalkerAtTheLoudestMicrophone(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		s := scene{talkers: pair(), seconds: 12, noise: 1e-5}.run(t)
		s.separates(t, 3, 35, 0, 1)
		if first, last := s.filters[0], s.filters[len(s.filters)-1]; first.Settled || !last.Settled {
			t.Errorf("settled is %v at first and %v at last", first.Settled, last.Settled)
		}
	})
}

func TestEngineTakesSixteenMicrophonesAndEightTalkers(t *testing.T) {
	random, s := rand.New(rand.NewPCG(3, 3)), scene{seconds: 8, noise: 1e-5}
	for i := range 8 {
		gains := make([]float64, 16)
		for m := range gains {
			gains[m] = 1.4*random.Float64() - 0.7
		}
		gains[2*i] = 1
		s.talkers = append(s.talkers, voice(i, gains...))
	}
	s.run(t).separates(t, 4, 25, 0, 2, 4, 6, 8, 10, 12, 14)
}

func TestEngineSeparatesSteadySignals(t *testing.T) {
	random, talkers := rand.New(rand.NewPCG(4, 4)), pair()
	talkers[0].sound = func(frame int) float64 { return 0.1 * math.Sin(2*math.Pi*float64(frame)*1013/rate) }
	for name, other := range map[string]func(int) float64{
		"tone at its alias": func(frame int) float64 { return 0.1 * math.Sin(2*math.Pi*float64(frame)*3083/rate) },
		"Gaussian noise":    func(int) float64 { return 0.1 * random.NormFloat64() },
	} {
		t.Run(name, func(t *testing.T) {
			once := make([]float64, 8*rate)
			for i := range once {
				once[i] = other(i)
			}
			talkers[1].sound = func(frame int) float64 { return once[frame] }
			spec := engine.Spec{CountTalkers: true, Window: 4 * time.Second} // It keeps 4096 frames a second.
			scene{talkers: talkers, seconds: 8, spec: spec}.run(t).separates(t, 3, 28, 0, 1)
		})
	}
}

func TestEngineFollowsADriftingMixAndOfflineDoesBetter(t *testing.T) {
	s := scene{talkers: []talker{voice(0, 1, -0.4).moving(0, 0.02), voice(1, 0.7, 1).moving(-0.02, 0)}, seconds: 20, noise: 1e-5}
	s.run(t).separates(t, 3, 22, 0, 1)
	s.spec.Offline = true
	s.run(t).separates(t, 3, 27, 0, 1)
}

func TestTrackStaysWithItsMicrophoneWhenAnotherOvertakes(t *testing.T) {
	talkers := []talker{voice(0, 1, -0.8).moving(0, -0.02), voice(1, 0.5, 1)}
	scene{talkers: talkers, seconds: 20, noise: 1e-5}.run(t).separates(t, 3, 22, 0, 1)
}

func TestPausesDoNoHarm(t *testing.T) {
	a, b := pair()[0], pair()[1]
	for name, s := range map[string]scene{
		"one talker":      {talkers: []talker{a, b.silent(6, 86)}, seconds: 90, noise: 3e-4},
		"no noise":        {talkers: []talker{a, b.silent(6, 14)}, seconds: 18},
		"both":            {talkers: []talker{a.silent(6, 12), b.silent(6, 15)}, seconds: 18, noise: 3e-4},
		"digital silence": {talkers: []talker{a.silent(6, 12), b.silent(6, 12)}, seconds: 18},
		"the other moves": {talkers: []talker{a.moving(0, 0.004), b.silent(6, 20)}, seconds: 24, noise: 1e-5},
	} {
		t.Run(name, func(t *testing.T) { s.run(t).separates(t, 4, 27, 0, 1) })
	}
}

func TestTalkerWhoChangesSeatIsRelearned(t *testing.T) {
	talkers := pair()
	before := talkers[1].gains(0)
	talkers[1].gains = func(seconds float64) []float64 {
		if seconds < 7 {
			return before
		}
		return []float64{0.1, 1}
	}
	s := scene{talkers: talkers, seconds: 15, noise: 1e-5}.run(t)
	if tracks := s.separates(t, 11, 30, 0, 1); s.worst(tracks[0], 0, 0, 3) < -3 {
		t.Error("the talker who stayed changed track")
	}
}

func TestCountingSeatsCloseTalkersAndSilencesSpareTracks(t *testing.T) {
	s := scene{seconds: 16, noise: 1e-4, spec: engine.Spec{CountTalkers: true}, talkers: []talker{
		voice(0, 0.1, 0.2, 0.3, 1, 0.1), voice(1, 0.3, 1, 0.2, 0.1, 0.1).silent(0, 5), voice(2, 0.5, -0.6, 0.8, 0.4, 0.7).silent(0, 9),
	}}.run(t)
	if tracks := s.separates(t, 12, 30, 3, 1, 2); !slices.Equal(tracks, []int{3, 1, 0}) {
		t.Errorf("the talkers are on tracks %v, want [3 1 0]", tracks)
	}
	for i, f := range s.filters {
		if spare := slices.Concat(slices.Concat(f.Taps[2], f.Taps[4])...); len(spare) > 0 {
			t.Fatalf("at %v s, a spare track has the gains %v", s.starts[i], spare)
		}
	}
}

func TestEngineCopesWithCopiedDeadAndQuietMicrophones(t *testing.T) {
	for name, talkers := range map[string][]talker{
		"copy":  {voice(0, 1, 0.6, 0.6), voice(1, 0.5, -0.9, -0.9)},
		"dead":  {voice(0, 1, 0.6, 0), voice(1, 0.5, -0.9, 0)},
		"quiet": {voice(0, 1e-4, 6e-5), voice(1, 5e-5, -9e-5)},
	} {
		t.Run(name, func(t *testing.T) { scene{talkers: talkers, seconds: 8}.run(t).separates(t, 3, 35, 0, 1) })
	}
	t.Run("one 60 dB down", func(t *testing.T) {
		scene{talkers: []talker{voice(0, 1, 6e-4), voice(1, 0.5, -9e-4)}, seconds: 8}.run(t).separates(t, 3, 35, 0, 0)
	})
}

func TestTracksKeepTheirLevelWhileTheirMicrophoneIsUnusable(t *testing.T) {
	scene{
		talkers: []talker{voice(0, 1, 0.6, -0.5), voice(1, 0.5, -0.9, 0.1)}, seconds: 16, noise: 1e-5,
		faulty: func(mic int, seconds float64) bool {
			return mic == 0 && seconds >= 6 && seconds < 11 || mic == 2 && seconds < 4
		},
	}.run(t).separates(t, 3, 27, 0, 1)
}

func TestForgetStartsAfresh(t *testing.T) {
	s, learner := scene{talkers: pair(), seconds: 4, noise: 1e-4}.learner(t)
	first := s.feed(t, learner)
	learner.Forget()
	if again := s.feed(t, learner); !reflect.DeepEqual(first.filters, again.filters) {
		t.Error("the same audio gave other filters")
	}
}

func TestAnySpecAndInputGiveFiniteFilters(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 40 {
		spec := engine.Spec{
			Rate: []int{8000, 44100, 192000}[random.IntN(3)], Mics: 2 + random.IntN(15), Step: 160 << random.IntN(5),
			Window: []time.Duration{0, time.Second / 4, 10 * time.Minute}[random.IntN(3)], CountTalkers: random.IntN(2) == 0,
		}
		spec.Tracks = 1 + random.IntN(min(spec.Mics, 8))
		learner, err := ica.NewLearner(spec)
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			mics, usable := audio.NewBlock(spec.Mics, spec.Step), make([]bool, spec.Mics)
			level, gap := []float64{0, 1e-40, 1e-8, 1, 1e10, 1e37}[random.IntN(6)], 1+random.IntN(2)*random.IntN(200)
			for m, mic := range mics {
				usable[m] = random.IntN(30) > 0
				for i := 0; i < len(mic); i += gap {
					mic[i] = float32(level * random.NormFloat64())
				}
			}
			if f := learner.Learn(mics, usable); f != nil {
				for _, tap := range slices.Concat(slices.Concat(f.Taps...)...) {
					if math.IsNaN(float64(tap - tap)) {
						t.Fatalf("%+v gave the gain %v", spec, tap)
					}
				}
			}
		}
	}
}

// BenchmarkLearn times one step of 0.25 s.
func BenchmarkLearn(b *testing.B) {
	for _, talkers := range [][]talker{pair(), {
		voice(0, 1, 0.7, 0.5, 0.9), voice(1, 0.8, 1, -0.6, 0.4), voice(2, -0.4, 1.5, 1, 0.8), voice(3, 0.5, 0.8, 0.3, -1),
	}} {
		b.Run(fmt.Sprintf("%d talkers", len(talkers)), func(b *testing.B) {
			s, learner := scene{talkers: talkers, noise: 1e-4}.learner(b)
			random, blocks := rand.New(rand.NewPCG(1, 1)), make([]audio.Block, 80)
			var usable []bool
			for step := range blocks {
				blocks[step], usable = s.block(random, step)
			}
			for step := 0; b.Loop(); step++ {
				learner.Learn(blocks[step%len(blocks)], usable)
			}
		})
	}
}

func TestMovingTalkersDoNotSpillOntoSpareTracks(t *testing.T) {
	s := scene{seconds: 20, noise: 1e-5, spec: engine.Spec{CountTalkers: true}, talkers: []talker{
		voice(0, 1, 0.6, -0.3, 0.5).moving(0, -0.005, 0.004, 0.005), voice(1, 0.5, -0.9, 0.6, 0.2).moving(-0.004, 0, -0.005, 0.005),
	}}.run(t)
	s.separates(t, 4, 28, 0, 1)
}
