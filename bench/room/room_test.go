package room

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

func render(t *testing.T, scene Scene) *Recording {
	t.Helper()
	r, err := scene.Render()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func level(x ...[]float32) float64 { return 10 * math.Log10(power(x...)) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.4g, want %.4g ± %g", what, got, want, tolerance)
	}
}

func TestDirectSoundHasAFractionalDelayAndFallsWithDistance(t *testing.T) {
	const rate, hz = 16000, 500
	h := Room{Width: 5, Depth: 5, Height: 3}.response(At(0, 1), Pair(), rate, 0)
	var spectrum [2]complex128
	for m := range h {
		for i, x := range h[m] {
			spectrum[m] += cmplx.Rect(float64(x), -2*math.Pi*hz*float64(i)/rate)
		}
	}
	gain, phase := cmplx.Polar(spectrum[0] / spectrum[1])
	near(t, "the delay in frames", phase/(2*math.Pi*hz)*rate, 0.16/soundSpeed*rate, 0.01)
	near(t, "the gain", gain, 1.08/0.92, 0.005)
}

func TestEchoesFadeAtTheRT60(t *testing.T) {
	for _, rt60 := range []float64{0.25, 0.8} {
		room := Office()
		room.RT60 = rt60
		h := room.response(Seat(0), Pair(), 8000, 1)
		at := func(part float64) float64 { return level(h[0][int(part*rt60*8000):][:int(0.1*rt60*8000)]) }
		near(t, "the fall over half the RT60", at(0.3)-at(0.8), 30, 3)
	}
}

func TestTailContinuesTheEarlyEchoes(t *testing.T) {
	room := Office()
	room.RT60 = 1.5
	h := room.response(Seat(0), Ring(8, 0.5), 16000, 1)
	near(t, "the step in dB", level(h.Slice(nil, 400, 700)...)-level(h.Slice(nil, 780, 1080)...), 1, 1.5)
}

func TestTailIsCoherentOnlyAtNearMics(t *testing.T) {
	room := Office()
	room.RT60 = 2
	h := room.response(Seat(0), []Point{{}, {X: 0.005}, {X: 1}}, 16000, 1).Slice(nil, 1000, 9000)
	likeness := func(m int) float64 { return float64(vec.Dot(h[0], h[m]) / vec.Dot(h[0], h[0])) }
	near(t, "the correlation at 5 mm", likeness(1), 0.97, 0.03)
	near(t, "the correlation at 1 m", likeness(2), 0, 0.1)
}

func TestConvolutionMatchesTheDirectSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, taps := range []int{64, 100, maxPiece + 9} {
		const at = 7
		x, h := make([]float32, 500), audio.NewBlock(1, taps)
		for _, signal := range [][]float32{x, h[0]} {
			for i := range signal {
				signal[i] = random.Float32() - 0.3
			}
		}
		got, want := audio.NewBlock(1, taps+400), make([]float32, taps+at+len(x))
		addConvolved(got, at, audio.Block{x}, h)
		for i, gain := range x {
			vec.MulAdd(want[at+i:][:taps], h[0], gain)
		}
		vec.MulAdd(got[0], want, -1)
		if difference := level(got...) - level(want); !(difference < -100) {
			t.Errorf("%d taps: the error is %.0f dB", taps, difference)
		}
	}
}

func TestMixIsImagesAtTheirLevelsPlusNoise(t *testing.T) {
	scene := Talkers(2, Puck(), 4)
	scene.Sources[1] = scene.Sources[0]
	scene.Sources[1].Level = -6
	r := render(t, scene)
	near(t, "the gap between sources", level(r.Images[0]...)-level(r.Images[1]...), 6, 0.01)
	mix := level(r.Mix...)
	for m, mic := range r.Mix {
		vec.MulAdd(mic, r.Images[0][m], -1)
		vec.MulAdd(mic, r.Images[1][m], -1)
	}
	near(t, "the SNR", mix-level(r.Mix...), scene.SNR, 0.1)
}

func TestTurnsPauseAndMoveASource(t *testing.T) {
	scene := Talkers(1, CloseMics(2), 5)
	scene.Rate = 8000
	scene.Sources[0].Turns = []Turn{{Stop: 2, Place: Seat(0)}, {Start: 3, Place: Seat(1)}}
	image := render(t, scene).Images[0]
	first, pause, last := image.Slice(nil, 0, 16000), image.Slice(nil, 19000, 24000), image.Slice(nil, 24000, 40000)
	if level(first[0])-level(first[1]) < 6 || level(last[1])-level(last[0]) < 6 || level(pause...) > -120 {
		t.Errorf("levels are %.0f, %.0f; %.0f; %.0f, %.0f dB", level(first[0]), level(first[1]), level(pause...), level(last[0]), level(last[1]))
	}
}

func TestMatrixDrifts(t *testing.T) {
	scene := Instantaneous([][]float64{{1}, {2}}, 1)
	scene.FinalMatrix = [][]float64{{1}, {-2}}
	scene.Sources[0].Sound = []float32{1, -1}
	image := render(t, scene).Images[0]
	for frame, want := range map[int]float64{0: 2, 4000: 1, 12000: -1} {
		near(t, "the gain", float64(image[1][frame]/image[0][frame]), want, 1e-5)
	}
}

func TestSeedDecidesTheSamples(t *testing.T) {
	scene := Talkers(2, Pair(), 1)
	first := render(t, scene)
	if !reflect.DeepEqual(first, render(t, scene)) {
		t.Error("one seed gave two recordings")
	}
	scene.Seed++
	if reflect.DeepEqual(first.Images, render(t, scene).Images) {
		t.Error("two seeds gave the same echoes")
	}
}

func TestBadScenesNameTheirCause(t *testing.T) {
	for words, spoil := range map[string]func(*Scene){
		"outside the room": func(s *Scene) { s.Mics = Ring(2, 9) },
		"RT60":             func(s *Scene) { s.Room.RT60 = math.NaN() },
		"side":             func(s *Scene) { s.Room.Height = 0 },
		"one for each":     func(s *Scene) { s.Matrix = [][]float64{{1}} },
		"source 2":         func(s *Scene) { s.Sources[1].Sound = []float32{0} },
		"mix is silent":    func(s *Scene) { s.Matrix = [][]float64{{0, 0}} },
		"out of order":     func(s *Scene) { s.Sources[0].Turns[0].Start = -1 },
		"a length":         func(s *Scene) { s.Seconds = 0 },
	} {
		scene := Talkers(2, Pair(), 1)
		spoil(&scene)
		if _, err := scene.Render(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
}
