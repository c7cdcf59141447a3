package recording

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/testdata"
)

// plus returns x with a sound added, at some dB over it.
func plus(x []float32, db float64, sound func(t float64) float64) []float32 {
	y := make([]float32, len(x))
	for i := range y {
		y[i] = float32(sound(float64(i) / rate))
	}
	return sum(1, x, sum(float32(math.Pow(10, db/20)*math.Sqrt(float64(vec.Dot(x, x)/vec.Dot(y, y)))), y))
}

func TestAMicrophoneWithASoundOfItsOwnHearsNoCall(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Parallel()
	const seconds = 12
	random := rand.New(rand.NewPCG(1, 2))
	hiss := func(float64) float64 { return random.NormFloat64() }
	crackle := func(t float64) float64 { return hiss(t) * max(0, math.Sin(5*t)) }
	buzz := func(t float64) float64 { return math.Mod(217*t, 1) * max(0, math.Sin(5*t)) }
	voice := func(t float64) float64 { return float64(testdata.Voice(2)[int(t*rate)]) }

	scene := room.Talkers(2, room.CloseMics(2), seconds)
	scene.Sources[0].Turns[0].Stop, scene.Sources[1].Turns[0].Start = seconds/2, seconds/2
	table := roomtest.Render(t, scene).Mix
	array, lavalier := roomtest.Render(t, room.Talkers(1, room.Puck(), seconds)).Mix, testdata.Voice(0)[:seconds*rate]
	for name, mix := range map[string]audio.Block{
		"a close microphone hisses":   {plus(table[0], -3, hiss), table[1]},
		"the other one does":          {table[0], plus(table[1], -3, hiss)},
		"a contact is loose":          {plus(array[0], 0, crackle), array[1]},
		"a phone buzzes":              {plus(array[0], 3, buzz), array[1]},
		"a lavalier and a noisy room": {lavalier, plus(array[0], -6, crackle)},
		"a voice at one of an array":  {plus(array[0], 0, voice), array[1], array[2], array[3]},
	} {
		for _, r := range []*Recording{open(t, save(t, mix, rate, audio.Float32)), openMics(t, mix...)} {
			inspected(t, r)
			if r.calls != nil {
				t.Errorf("%s, in %d files: the calls are %v", name, len(r.files), r.calls)
			}
		}
	}
}

func TestALongRecordingIsSampledAllOver(t *testing.T) {
	const hour = 3600 * cellsPerSecond
	call := slices.Concat(slices.Repeat(levels{160}, hour/2), make(levels, hour/2))
	cells := nearEndCells(call, slices.Repeat(levels{150}, hour))
	if len(cells) > 5100 || cells[0] < hour/2 || cells[len(cells)-1] < hour*99/100 {
		t.Errorf("%d cells, from %d to %d", len(cells), cells[0], cells[len(cells)-1])
	}
}

func TestAWordOverTheSidesIsKeptInACallsRecording(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Parallel()
	silence := make([]float32, 8*rate)
	anna, ben := slices.Concat(testdata.Voice(0)[:8*rate], silence), slices.Concat(silence, testdata.Voice(1)[:8*rate])
	sides := sum(0.7, anna, slices.Concat(silence[:rate/10], ben[:len(ben)-rate/10]))
	chime := plus(sides[3*rate:4*rate], -3, func(t float64) float64 { return math.Sin(2*math.Pi*330*t) + math.Sin(2*math.Pi*660*t) })
	word := plus(sides[3*rate:4*rate], -6, func(t float64) float64 { return float64(testdata.Voice(2)[int((2+t)*rate)]) })
	for name, c := range map[string]struct {
		second []float32
		want   Use
	}{"nothing": {nil, Mix}, "a chime": {chime, Mix}, "a word": {word, Sound}} {
		call := slices.Clone(sides)
		copy(call[3*rate:], c.second)
		for _, r := range []*Recording{open(t, save(t, audio.Block{anna, ben, call}, rate, audio.Float32)), openMics(t, call, anna[rate:], ben)} {
			uses := inspected(t, r)
			if got := slices.Max(uses); got != c.want {
				t.Errorf("with %s, in %d files: the uses are %v, and the calls %v", name, len(r.files), uses, r.calls)
			}
		}
	}
}
