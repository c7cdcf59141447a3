package iva_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

func TestBothKernelSetsSeparate(t *testing.T) {
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 5))
	vectest.EachKernelSet(t, func(t *testing.T) {
		result{rec, t, separate(t, rec.Recording, stream.Config{Sources: 2})}.expectSDR(3, 5, 10)
	})
}

func TestOutputIsCausalAndIgnoresBlockSizeAndCores(t *testing.T) {
	const changed = 40000 // Frames.
	mix := roomtest.Render(t, room.Talkers(2, room.Pair(), 3)).Mix
	push := func(frames int) (audio.Block, int) {
		s, err := stream.New(stream.Config{Engine: iva.Engine, Rate: 16000, Mics: 2})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		tracks := audio.NewBlock(2, mix.Frames())
		for from := 0; from < mix.Frames(); from += frames {
			to := min(mix.Frames(), from+frames)
			s.Process(tracks.Slice(nil, from, to), mix.Slice(nil, from, to))
		}
		return tracks, s.Latency()
	}
	same := func(a, b audio.Block) bool { return slices.EqualFunc(a, b, slices.Equal[[]float32]) }
	want, latency := push(mix.Frames())
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got, _ := push(61); !same(got, want) || latency > 160 {
		t.Errorf("small blocks on one core changed the tracks, or the latency of %d frames is over 10 ms", latency)
	}
	slices.Reverse(mix[0][changed:])
	if got, _ := push(480); same(got, want) || !same(got.Slice(nil, 0, changed), want.Slice(nil, 0, changed)) {
		t.Error("a change of input must show in later output, and only there")
	}
}

// mangle replaces one step of speech with something that no room gives.
func mangle(random *rand.Rand, kind int, step audio.Block) {
	for mic, x := range step {
		switch kind {
		case 0:
			clear(x)
		case 1:
			copy(x, step[0])
		case 2:
			vec.Scale(x, x, 1e-8)
		case 3:
			vec.Scale(x, x, 1e6)
		case 4:
			for i := range x {
				x[i] = float32(math.Sin(float64(i)*math.Pi/8 + float64(mic)))
			}
		case 5:
			clear(x)
			x[random.IntN(len(x))] = 1
		}
	}
}

func TestFiltersKeepTheirShapeWhateverTheLearnerHears(t *testing.T) {
	const rate, steps = 8000, 150
	scene := room.Talkers(3, room.Puck(), 20)
	scene.Rate = rate
	mix := roomtest.Render(t, scene).Mix
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		spec := engine.Spec{
			Rate: rate, Mics: 2 + random.IntN(3), CountTalkers: seed%2 == 0, Offline: seed%3 == 0, Delay: 8 + random.IntN(200),
			Step: 256 << random.IntN(3), Window: time.Duration(250+random.IntN(2)*random.IntN(8000)) * time.Millisecond,
		}
		spec.Tracks = 1 + random.IntN(spec.Mics)
		learner, err := iva.NewLearner(spec)
		if err != nil {
			t.Fatal(err)
		}
		step, usable := audio.NewBlock(spec.Mics, spec.Step), slices.Repeat([]bool{true}, spec.Mics)
		kind, filters := -1, 0
		for i := range steps + learner.Shape().Foresight/spec.Step {
			for mic := range step {
				copy(step[mic], mix[mic][i%steps*spec.Step:])
				if i > 30 && random.IntN(40) == 0 {
					usable[mic] = !usable[mic]
				}
			}
			if i > 30 && random.IntN(10) == 0 {
				kind = random.IntN(10)
			}
			mangle(random, kind, step)
			filter := learner.Learn(step, usable)
			if filter == nil {
				continue
			}
			filters++
			for _, track := range filter.Taps {
				for mic, taps := range track {
					faulty := !spec.Offline && !usable[mic] && slices.Contains(usable, true)
					if !(vec.Peak(taps) < 1e12) || len(taps) > learner.Shape().Taps || faulty && len(taps) > 0 {
						t.Fatalf("seed %d, %+v, step %d: microphone %d has %d taps, up to %g", seed, spec, i, mic, len(taps), vec.Peak(taps))
					}
				}
			}
		}
		if filters == 0 {
			t.Errorf("seed %d, %+v: no filter", seed, spec)
		}
	}
}

func TestAWindowThatNeedsTooMuchMemoryIsRefused(t *testing.T) {
	_, err := stream.New(stream.Config{Engine: iva.Engine, Rate: 192000, Mics: 16, Window: 10 * time.Minute})
	if err == nil || !strings.Contains(err.Error(), "choose at most 2m7s") {
		t.Errorf("got %v", err)
	}
}

// lastFilter returns what a learner that counts talkers has made of a scene at its end.
func lastFilter(t *testing.T, scene room.Scene) (last iva.Fit) {
	t.Helper()
	const step = 2048
	mix := roomtest.Render(t, scene).Mix
	learner, err := iva.NewLearner(engine.Spec{Rate: scene.Rate, Mics: len(mix), Tracks: len(mix), CountTalkers: true, Step: step, Delay: 160})
	if err != nil {
		t.Fatal(err)
	}
	learner.Review()
	for at := 0; at+step <= mix.Frames(); at += step {
		if filter := learner.Learn(mix.Slice(nil, at, at+step), slices.Repeat([]bool{true}, len(mix))); filter != nil {
			last = iva.Fit{Mics: slices.Clone(learner.Fit().Mics), Misfit: learner.Fit().Misfit, Hindsight: learner.Fit().Hindsight}
		}
	}
	return last
}

func TestMisfitTellsAStillRoomFromPeople(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, mics := range [][]room.Point{room.Pair(), room.Puck()} {
		still, people := lastFilter(t, room.Talkers(2, mics, 18)), lastFilter(t, room.Gathering(mics, 18, room.Person(0), room.Person(1)))
		for _, c := range [][2]float64{{still.Misfit, people.Misfit}, {still.Hindsight, people.Hindsight}} {
			if !(0 < c[0] && c[0] < 0.007 && 0.007 < c[1] && c[1] <= 1) {
				t.Errorf("%d microphones: %+v when still and %+v among people, want 0.007 between them", len(mics), still, people)
			}
		}
	}
}

func TestFilterNamesTheMicrophoneOfEachTrack(t *testing.T) {
	roomtest.SkipUnderRace(t)
	if got := lastFilter(t, room.Talkers(2, room.CloseMics(3), 12)).Mics; !slices.Equal(got, []int{0, 1, -1}) {
		t.Errorf("two talkers at the first of three close microphones sound like %v", got)
	}
}

func TestALearnerThatForgetsIsLikeANewOne(t *testing.T) {
	const step = 2048
	mix := roomtest.Render(t, room.Talkers(2, room.Pair(), 6)).Mix
	learner, err := iva.NewLearner(engine.Spec{Rate: 16000, Mics: 2, Tracks: 2, Step: step, Delay: 160})
	if err != nil {
		t.Fatal(err)
	}
	learn := func(frames int) (taps []float32) {
		learner.Forget()
		for at := 0; at+step <= frames; at += step {
			if filter := learner.Learn(mix.Slice(nil, at, at+step), []bool{true, true}); filter != nil {
				taps = slices.Concat(slices.Concat(filter.Taps...)...)
			}
		}
		return taps
	}
	first := learn(mix.Frames() / 2)
	learn(mix.Frames())
	if len(first) == 0 || !slices.Equal(learn(mix.Frames()/2), first) {
		t.Error("what it forgot changed its filter")
	}
}
