package backdrop_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/backdrop"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// lounge has a television that always talks, and a person who does in the scene's last two seconds.
func lounge(seconds float64) room.Scene {
	television := room.Source{Voice: 3, Turns: []room.Turn{{Place: room.At(200, 1.8)}}}
	return room.Gathering(room.Puck(), seconds, room.Person(0, seconds-2), television)
}

// filter learns for five seconds, and returns the foreground in time with the mix.
func filter(rec roomtest.Recording, usable []bool, delay, block int) []float32 {
	f, out := backdrop.New(rec.Rate, len(rec.Mix), delay), make([]float32, rec.Mix.Frames()+delay)
	for mode, span := range [][2]int{{0, 0}, {0, 5 * rec.Rate}, {5 * rec.Rate, rec.Mix.Frames()}} {
		f.Prepare(backdrop.Mode(mode), usable, false)
		for at := span[0]; at < span[1]; at += block {
			end := min(at+block, span[1])
			f.Process(out[at:end], rec.Mix.Slice(nil, at, end))
		}
	}
	return out[delay:]
}

func decibels(x, y []float32) float64 { return 10 * math.Log10(float64(vec.Dot(x, x)/vec.Dot(y, y))) }

var all = []bool{true, true, true, true}

func TestAPersonIsKeptAndTheTelevisionIsNot(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for name, c := range map[string]struct {
		seconds, delay float64
		usable         []bool
		change         func(*room.Scene)
	}{
		"plain":             {10, 0.01, all, func(*room.Scene) {}},
		"48 kHz":            {10, 0.01, all, func(s *room.Scene) { s.Rate = 48000 }},
		"8 kHz":             {10, 0.01, all, func(s *room.Scene) { s.Rate = 8000 }},
		"the least delay":   {10, backdrop.LeastDelay, all, func(*room.Scene) {}},
		"a long delay":      {10, 0.1, all, func(*room.Scene) {}},
		"a dead microphone": {10, 0.01, []bool{false, true, true, true}, func(*room.Scene) {}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene := lounge(c.seconds)
			c.change(&scene)
			rec, speaks := roomtest.Render(t, scene), c.seconds-2
			out := filter(rec, c.usable, int(c.delay*float64(rec.Rate)), 4096)
			rec.Images = rec.Images[:1]
			before, after := rec.MicSDR(speaks, c.seconds-0.1), rec.SDR(audio.Block{out}, speaks, c.seconds-0.1)
			from, to := int(speaks-2)*rec.Rate, int(speaks)*rec.Rate
			left := decibels(out[from:to], rec.Mix[1][from:to])
			t.Logf("the person went from %.1f to %.1f dB, and the television alone is at %.1f dB", before, after, left)
			if !(after > before+4 && left < -10) {
				t.Error("want a gain of 4 dB, and -10 dB")
			}
		})
	}
}

func TestOutputIgnoresBlockSizeAndProcessDoesNotAllocate(t *testing.T) {
	rec := roomtest.Render(t, lounge(6))
	if !slices.Equal(filter(rec, all, 160, 4096), filter(rec, all, 160, 37)) {
		t.Error("blocks of 37 frames changed the output")
	}
	f, second := backdrop.New(rec.Rate, 4, 160), rec.Mix.Slice(nil, 0, rec.Rate)
	out := make([]float32, rec.Rate)
	f.Prepare(backdrop.Filtering, all, false)
	if n := testing.AllocsPerRun(1, func() { f.Process(out, second) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAnyInputGivesFiniteSoundAndSilenceGivesSilence(t *testing.T) {
	defer vec.FlushDenormals().Restore()
	random := rand.New(rand.NewPCG(1, 1))
	for _, mics := range []int{2, 3, backdrop.MostMics} {
		f, block, out := backdrop.New(8000, mics, 80), audio.NewBlock(mics, 2400), make([]float32, 2400)
		for range 25 {
			gain, copies, usable := []float32{0, 1e-9, 1, 1e7}[random.IntN(4)], random.IntN(2) == 0, make([]bool, mics)
			for m, samples := range block {
				for i := range samples {
					samples[i] = gain * float32(random.NormFloat64())
					if copies && m > 0 {
						samples[i] = block[0][i]
					}
				}
				usable[m] = random.IntN(4) > 0
			}
			f.Prepare(backdrop.Mode(min(random.IntN(5), 2)), usable, random.IntN(4) == 0)
			f.Process(out, block)
			if !(vec.Peak(out) < 1e12) || gain == 0 && vec.Peak(out[1200:]) > 0 {
				t.Fatalf("%d microphones at a gain of %g gave a peak of %g", mics, gain, vec.Peak(out))
			}
		}
	}
}
