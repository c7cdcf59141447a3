package recording

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/internal/audiotest"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/testdata"
)

// harmonics returns 20 s of tones with their overtones, which waver a little.
func harmonics(pitches ...float64) []float32 {
	x := make([]float32, 20*rate)
	for i := range x {
		t := float64(i) / rate
		for _, pitch := range pitches {
			turn, phase := cmplx.Rect(1, 2*math.Pi*pitch*t+math.Sin(t/7)), complex(1, 0)
			for k := 1.0; k*pitch < 3000; k++ {
				phase *= turn
				x[i] += float32(imag(phase) / k)
			}
		}
	}
	return x
}

func TestOnlySoundThatChangesAndLastsMovesAFile(t *testing.T) {
	silence, buzz, drone, jingle := make([]float32, 20*rate), harmonics(50), harmonics(110, 164.8, 220.7), room.Music(4, rate, 1)
	anna, ben := sum(1, silence, testdata.Voice(0)[:10*rate]), slices.Concat(silence[:10*rate], testdata.Voice(1)[:10*rate])
	random := rand.New(rand.NewPCG(1, 2))
	for i := range anna {
		anna[i], ben[i] = anna[i]+1e-4*float32(random.NormFloat64()), ben[i]+1e-4*float32(random.NormFloat64())
	}
	for name, sides := range map[string]audio.Block{
		"buzz":   {sum(1, anna, sum(0.003, buzz)), sum(1, ben, sum(0.002, buzz))},
		"drone":  {sum(1, anna, sum(0.02, drone)), sum(1, ben, sum(0.02, drone[777:]))},
		"jingle": {slices.Concat(anna[:16*rate], sum(0.05, jingle)), sum(1, ben, sum(0.05, jingle))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := openMics(t, sides...)
			if notes := r.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "shares no sound") {
				t.Errorf("notes are %q", notes)
			}
			audiotest.Expect(t, r, sides)
		})
	}
}

func TestAWrongRateInAHeaderIsRepaired(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix := turns(t, room.CloseMics(2), 20)
	for wrong := range 2 {
		paths := make([]string, 2)
		paths[wrong] = save(t, resample.Block(mix[wrong:][:1], rate, 44100), 48000, audio.Int16)
		paths[1-wrong] = save(t, resample.Block(mix[1-wrong:][:1], rate, 48000), 48000, audio.Int16)
		r := open(t, paths...)
		got := resample.Block(drained(t, r), 48000, rate)
		if db := likeness(got[wrong], mix[wrong], 16, 18); r.Alignments()[wrong].Rate != 44100 || r.Alignments()[1-wrong].Rate != 48000 || db < 52 {
			t.Errorf("file %d is within %.1f dB of the true one, by %+v", wrong+1, db, r.Alignments())
		}
	}
}

func TestManySmallSlipsAreRepaired(t *testing.T) {
	const slips, frames = 11, 43 // 128 frames at 48 kHz.
	for name, mix := range map[string]audio.Block{"pair": overlapping(t, 30), "podcast": turns(t, room.CloseMics(2), 30)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, stuttering := rand.New(rand.NewPCG(7, 8)), mix[1]
			for _, at := range []float64{26, 24, 22, 20, 18, 12, 10, 8, 6, 4, 2} { // None where the talker changes, which nothing would show.
				stuttering = without(stuttering, at+random.Float64(), frames)
			}
			r := openMics(t, mix[0], stuttering)
			got, inStep := drained(t, r)[1], 0
			for from := 0; from < 29*rate; from += rate / 10 {
				if snr(got[from:from+rate/10], mix[1][from:]) > 6 {
					inStep++
				}
			}
			if a := r.Alignments()[1]; len(a.Repairs) != slips || a.Drift != 0 || inStep < 270 {
				t.Errorf("%d of 290 blocks are in step, by %+v", inStep, a)
			}
		})
	}
}

func TestAShifterMovesEachTap(t *testing.T) {
	mix := overlapping(t, 2)
	const early, late = 9000, 5001
	got, err := audiotest.Drain(t, newShifter(openMics(t, mix[0]), []tap{{0, early}, {0, 0}, {0, -late}}))
	must(t, err)
	audiotest.Equal(t, got, audio.Block{
		slices.Concat(mix[0][early:], make([]float32, early)), mix[0], slices.Concat(make([]float32, late), mix[0][:mix.Frames()-late]),
	})
}

func TestCloseMicrophonesAndArraysAreNoCall(t *testing.T) {
	t.Parallel()
	faint := roomtest.Render(t, room.Talkers(2, room.CloseMics(2), 12)).Images
	for name, mix := range map[string]audio.Block{
		"array":           turns(t, room.Pair(), 12),
		"one-sided bleed": {sum(1, faint[0][0], sum(0.05, faint[1][0])), sum(1, faint[0][1], faint[1][1])},
	} {
		for _, r := range []*Recording{open(t, save(t, mix, rate, audio.Float32)), openMics(t, mix...)} {
			inspected(t, r)
			if calls := r.CancelCalls([]int{0, 1}); calls != nil {
				t.Errorf("%s: the calls are %v", name, calls)
			}
		}
	}
}

func TestAHostWhoTalksOverTwoCallersIsNoMixOfThem(t *testing.T) {
	roomtest.SkipUnderRace(t)
	t.Parallel()
	scene := room.Talkers(3, room.Pair(), 20)
	scene.Sources[0].Turns[0].Stop, scene.Sources[1].Turns[0].Start = 10, 10
	rec, silence := roomtest.Render(t, scene), make([]float32, 10*rate)
	r := openMics(t, rec.Mix[0], slices.Concat(testdata.Voice(0)[:10*rate], silence), slices.Concat(silence, testdata.Voice(1)[10*rate:20*rate]))
	uses, calls := inspected(t, r), r.CancelCalls([]int{0, 1, 2})
	if db := snr(drained(t, r)[0], rec.Images[2][0]); slices.Contains(uses, Mix) || len(calls) != 2 || db < 29.5 {
		t.Errorf("the uses are %v, the calls %v, and the host is within %.1f dB", uses, calls, db)
	}
}
