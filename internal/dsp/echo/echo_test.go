package echo_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/dsp/echo"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

const rate = 16000

// assistant returns a scene in which a device plays a voice, undistorted and 15 dB over a person who
// speaks at the given times. The loudspeaker is its second source.
func assistant(seconds float64, speaks ...float64) room.Scene {
	scene := room.Gathering(room.Pair(), seconds, room.Person(0, speaks...), room.Loudspeaker(nil, 15))
	scene.Sources[1].Playback.Drive, scene.Ventilation = 0, 35
	return scene
}

func newCanceller(tb testing.TB, rate int, mics, references audio.Block) *echo.Canceller {
	tb.Helper()
	c, err := echo.New(echo.Config{Rate: rate, Mics: len(mics), References: len(references)})
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func process(c *echo.Canceller, mics, references audio.Block) audio.Block {
	out := audio.NewBlock(len(mics), mics.Frames())
	c.Process(out, mics, references)
	return out
}

func cancel(tb testing.TB, rec roomtest.Recording) audio.Block {
	tb.Helper()
	return process(newCanceller(tb, rec.Rate, rec.Mix, rec.Reference), rec.Mix, rec.Reference)
}

// level returns the energy of a less b, which may be nil, in dB.
func level(a, b []float32, from, to int) float64 {
	d := slices.Clone(a[from:to])
	if b != nil {
		vec.MulAdd(d, b[from:], -1)
	}
	return 10 * math.Log10(float64(vec.Dot(d, d)))
}

// clarity returns the ratio of the person to all else from a time on, at the worst microphone.
func clarity(rec roomtest.Recording, out audio.Block, seconds float64) float64 {
	worst, from := math.Inf(1), int(seconds*float64(rec.Rate))
	for m, person := range rec.Images[0] {
		worst = min(worst, level(person, nil, from, len(person))-level(out[m], person, from, len(person)))
	}
	return worst
}

func chords(seconds int) []float32 {
	random, sound := rand.New(rand.NewPCG(1, 1)), make([]float32, seconds*rate)
	for chord := range slices.Chunk(sound, 7*rate) {
		for range 6 {
			radians := 2 * math.Pi * (100 + 1500*random.Float64()) / rate
			for i := range chord {
				chord[i] += float32(math.Sin(radians*float64(i)) * min(1, float64(min(i, len(chord)-i))/300))
			}
		}
	}
	return sound
}

func TestTheTalkerIsHeardOverTheEcho(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const seconds = 14
	// changeAt has the loudspeaker give way to a changed copy of itself, with the same reference.
	changeAt := func(s *room.Scene, change func(*room.Source)) {
		later := room.Loudspeaker(nil, 15)
		s.Sources[1].Turns[0].Stop, later.Turns[0].Start, later.Playback.Drive = 5, 5, 0
		change(&later)
		s.Sources = append(s.Sources, later)
	}
	for name, c := range map[string]struct {
		change func(*room.Scene)
		least  float64 // dB from second 10, where the microphones have -15.
	}{
		"speech":            {func(*room.Scene) {}, 30},
		"music":             {func(s *room.Scene) { s.Sources[1].Sound = room.Music(seconds, rate, 1) }, 28},
		"held chords":       {func(s *room.Scene) { s.Sources[1].Sound = chords(seconds) }, 20},
		"constant talk":     {func(s *room.Scene) { s.Sources[0] = room.Person(0) }, 21},
		"no delay":          {func(s *room.Scene) { s.Sources[1].Playback.Delay = 0 }, 29},
		"500 ms of delay":   {func(s *room.Scene) { s.Sources[1].Playback.Delay = 0.5 }, 28},
		"a fast clock":      {func(s *room.Scene) { s.Sources[1].Playback.Drift = 200e-6 }, 29},
		"a slow clock":      {func(s *room.Scene) { s.Sources[1].Playback.Drift = -40e-6 }, 29},
		"distortion":        {func(s *room.Scene) { s.Sources[1].Playback.Drive = 0.1 }, 29},
		"a far loudspeaker": {func(s *room.Scene) { s.Sources[1].Turns[0].Place = room.Seat(2) }, 29},
		"it is moved":       {func(s *room.Scene) { changeAt(s, func(l *room.Source) { l.Turns[0].Place.X += 0.1 }) }, 26},
		"it is turned up":   {func(s *room.Scene) { s.Sources[1].Level = 5; changeAt(s, func(*room.Source) {}) }, 27},
		"its delay jumps":   {func(s *room.Scene) { changeAt(s, func(l *room.Source) { l.Playback.Delay = 0.3 }) }, 13},
		"it is switched on": {func(s *room.Scene) { s.Sources[1].Turns[0].Start = 5 }, 27},
		"44.1 kHz":          {func(s *room.Scene) { s.Rate = 44100; s.Sources[1].Playback.Drift = 100e-6 }, 24},
		"8 kHz":             {func(s *room.Scene) { s.Rate = 8000 }, 29},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene := assistant(seconds, 10)
			c.change(&scene)
			rec := roomtest.Render(t, scene)
			rec.Reference = rec.Reference[:1]
			if db := clarity(rec, cancel(t, rec), 10); !(db >= c.least) {
				t.Errorf("the talker is %.1f dB over the rest, want %g", db, c.least)
			}
		})
	}
}

func TestAudioFromALowerRateIsCancelledAsWell(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := assistant(10, 6, 9)
	scene.Sources[1].Playback.Drive = 0.1
	rec := roomtest.Render(t, scene)
	mics, reference := resample.Block(rec.Mix, rate, 48000), resample.Block(rec.Reference, rate, 48000)
	out := resample.Block(process(newCanceller(t, 48000, mics, reference), mics, reference), 48000, rate)
	rec.Images[0] = resample.Block(resample.Block(rec.Images[0], rate, 48000), 48000, rate)
	if got := clarity(rec, out, 6); !(got > 24) {
		t.Errorf("the talker is at %.1f dB", got)
	}
}

func TestStereoIsCancelled(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for name, right := range map[string][]float32{"different": room.Music(14, rate, 1), "the same": nil} {
		scene := assistant(14, 10)
		scene.Sources = append(scene.Sources, room.Loudspeaker(right, 15))
		scene.Sources[2].Turns[0].Place, scene.Sources[2].Playback.Drive = room.At(100, 0.2), 0
		rec := roomtest.Render(t, scene)
		if db := clarity(rec, cancel(t, rec), 10); !(db >= 24) {
			t.Errorf("with %s channels, the talker is %.1f dB over the rest", name, db)
		}
	}
}

func TestBothKernelSetsConvergeWithinSeconds(t *testing.T) {
	rec := roomtest.Render(t, assistant(4, 3.9))
	vectest.EachKernelSet(t, func(t *testing.T) {
		out := cancel(t, rec)
		if db := level(rec.Mix[0], nil, 2*rate, 3*rate) - level(out[0], nil, 2*rate, 3*rate); !(db >= 33) {
			t.Errorf("the echo is %.1f dB down in its third second", db)
		}
	})
}

func TestASecondPassCancelsFromTheStart(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, drift := range []float64{0, 100e-6} {
		scene := assistant(20)
		scene.Sources[1].Level, *scene.Sources[1].Playback = 0, room.Playback{Delay: 0.3, Drift: drift}
		rec := roomtest.Render(t, scene)
		c := newCanceller(t, rate, rec.Mix, rec.Reference)
		first := clarity(rec, process(c, rec.Mix, rec.Reference), 0)
		c.Rewind()
		if second := clarity(rec, process(c, rec.Mix, rec.Reference), 0); !(second >= 28) {
			t.Errorf("drift %g: %.1f dB on the first pass and %.1f dB on the second", drift, first, second)
		}
	}
}

// pausing returns a recording whose reference is silent for its first second, and from second 4 to 7.
func pausing(t *testing.T, drift float64) roomtest.Recording {
	scene := assistant(9, 0, 1, 5, 6.5)
	music := room.Music(9, rate, 1)
	clear(music[:rate+7])
	clear(music[4*rate : 7*rate+11])
	scene.Sources[1].Sound, scene.Sources[1].Playback.Drift = music, drift
	return roomtest.Render(t, scene)
}

func TestOutputIgnoresBlockSizeAndWorkAhead(t *testing.T) {
	rec := pausing(t, 150e-6)
	want, random := cancel(t, rec), rand.New(rand.NewPCG(1, 2))
	for _, most := range []int{5, 3000} {
		got, c := audio.NewBlock(2, want.Frames()), newCanceller(t, rate, rec.Mix, rec.Reference)
		for m := range got {
			copy(got[m], rec.Mix[m])
		}
		for from := 0; from < got.Frames(); {
			to := min(from+random.IntN(most), got.Frames())
			c.Process(got.Slice(nil, from, to), got.Slice(nil, from, to), rec.Reference.Slice(nil, from, to))
			c.WorkAhead(random.IntN(2000) * random.IntN(2))
			from = to
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("blocks of under %d frames, in place and with work ahead, changed the output", most)
		}
	}
}

func TestSilenceLeavesTheMicrophonesAloneAndForgetsNothing(t *testing.T) {
	for _, drift := range []float64{0, -150e-6} {
		rec := pausing(t, drift)
		out := cancel(t, rec)
		if !slices.Equal(out[0][:rate], rec.Mix[0][:rate]) || !slices.Equal(out[0][5*rate:7*rate], rec.Mix[0][5*rate:7*rate]) {
			t.Errorf("drift %g: a microphone changed while the reference was silent", drift)
		}
		if db := level(rec.Mix[0], nil, 7*rate, 7*rate+rate/2) - level(out[0], nil, 7*rate, 7*rate+rate/2); !(db >= 30) {
			t.Errorf("drift %g: the echo is %.1f dB down just after the pause", drift, db)
		}
	}
}

func TestAnUnheardReferenceDoesNoHarm(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for seed := range uint64(4) {
		mics := roomtest.Render(t, room.Conversation(2, room.Pair(), 15, seed)).Mix
		for name, reference := range map[string][]float32{"music": room.Music(15, rate, seed), "chords": chords(15)} {
			vec.Scale(reference, reference, 0.5/vec.Peak(reference))
			out := process(newCanceller(t, rate, mics, audio.Block{reference}), mics, audio.Block{reference})
			if db := level(out[0], mics[0], 0, 15*rate) - level(mics[0], nil, 0, 15*rate); !(db < -40) {
				t.Errorf("seed %d: %s changed a microphone by %.1f dB", seed, name, db)
			}
		}
	}
}

func TestNothingMakesAMicrophoneLouder(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const piece = rate / 2
	nan := float32(math.NaN())
	scene := assistant(12, 1, 3, 8)
	for name, spoil := range map[string]func(mic, reference []float32){
		"the polarity flips":    func(mic, _ []float32) { vec.Scale(mic[8*piece:], mic[8*piece:], -1) },
		"the microphone drops":  func(mic, _ []float32) { vec.Scale(mic[8*piece:12*piece], mic[8*piece:], 0.03) },
		"it is muted":           func(mic, _ []float32) { clear(mic[8*piece : 12*piece]) },
		"the reference leaps":   func(_, x []float32) { vec.Scale(x[:8*piece], x, 0.01) },
		"it is another sound":   func(_, x []float32) { slices.Reverse(x[8*piece : 12*piece]) },
		"it holds garbage":      func(_, x []float32) { copy(x[8*piece:], []float32{nan, 1e30, float32(math.Inf(-1)), 7}) },
		"it is stuck at a rail": func(_, x []float32) { copy(x[8*piece:], slices.Repeat([]float32{1}, 4*piece)) },
	} {
		rec := roomtest.Render(t, scene)
		mic := rec.Mix[0]
		spoil(mic, rec.Reference[0])
		out := cancel(t, rec)[0]
		for at := 0; at < len(mic); at += piece {
			// The estimate of the moment before a change is still subtracted just after it.
			from := max(0, at-piece/4)
			if got, was := level(out, nil, from, at+piece), level(mic, nil, from, at+piece); !(got <= was+1.5) {
				t.Errorf("%s: %.1f dB louder at %.1f s", name, got-was, float64(at)/rate)
			}
		}
		if db := level(mic, nil, 22*piece, 24*piece) - level(out, nil, 22*piece, 24*piece); !(db >= 12) {
			t.Errorf("%s: the last second is only %.1f dB down", name, db)
		}
	}
}

func TestOneBrokenMicrophoneSpoilsNoOther(t *testing.T) {
	scene := assistant(8, 6)
	scene.Sources[1].Playback.Drift = 100e-6
	rec := roomtest.Render(t, scene)
	broken := rec.Mix[1]
	for i := range broken {
		broken[i] = [...]float32{0, float32(math.NaN()), 1e20, float32(i%7) / 7}[i/rate%4]
	}
	out := cancel(t, rec)
	if db := level(rec.Images[0][0], nil, 6*rate, 8*rate) - level(out[0], rec.Images[0][0], 6*rate, 8*rate); !(db >= 30) {
		t.Errorf("the talker is %.1f dB over the rest", db)
	}
}

func TestLeakTellsHowMuchEchoIsLeft(t *testing.T) {
	for _, drive := range []float64{0, 0.5} {
		scene := assistant(8, 6)
		scene.Sources[1].Playback.Drive, scene.Ventilation = drive, 0
		rec := roomtest.Render(t, scene)
		c, leak := newCanceller(t, rate, rec.Mix, rec.Reference), make([]float32, 16)
		c.Leak(leak)
		if slices.Min(leak) != 1 {
			t.Errorf("before any sound, the leak is %v", leak)
		}
		out := process(c, rec.Mix, rec.Reference)
		c.Leak(leak)
		actual := level(out[0], rec.Images[0][0], 6*rate, 8*rate) - level(rec.Mix[0], out[0], 6*rate, 8*rate)
		if told := 10 * math.Log10(float64(leak[1])); !(math.Abs(told-actual-4) <= 7) { // The voice is near 500 Hz. Noise adds to the figure.
			t.Errorf("drive %g: the leak is said to be %.1f dB during double talk, and is %.1f dB", drive, told, actual)
		}
	}
}

func TestProcessDoesNotAllocate(t *testing.T) {
	rec := pausing(t, 150e-6)
	cancellers := []*echo.Canceller{newCanceller(t, rate, rec.Mix, rec.Reference), newCanceller(t, rate, rec.Mix, rec.Reference)}
	out, leak := audio.NewBlock(2, rec.Mix.Frames()), make([]float32, 257)
	if n := alloctest.Count(func() { // It runs twice, and counts all of the second.
		cancellers[0].Process(out, rec.Mix, rec.Reference)
		cancellers[0].Leak(leak)
		cancellers = cancellers[1:]
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestEveryConfigIsRefusedOrWorks(t *testing.T) {
	config := func(rate, mics, references int) echo.Config {
		return echo.Config{Rate: rate, Mics: mics, References: references}
	}
	for _, c := range []echo.Config{config(7999, 1, 1), config(192001, 1, 1), config(rate, 0, 1), config(rate, 1, 0), config(rate, 1, echo.MaxReferences+1)} {
		if _, err := echo.New(c); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
	roomtest.SkipUnderRace(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []echo.Config{config(8000, 16, 1), config(11025, 1, 3), config(192000, 1, 1)} {
		mics, references := audio.NewBlock(c.Mics, 3*c.Rate), audio.NewBlock(c.References, 3*c.Rate)
		for i := range references[0] {
			references[0][i] = 0.2 * (random.Float32() - 0.5)
		}
		for m := range mics {
			copy(mics[m][c.Rate/10+m:], references[0])
		}
		out := process(newCanceller(t, c.Rate, mics, references), mics, references)
		last := c.Mics - 1
		if db := level(mics[last], nil, 2*c.Rate, 3*c.Rate) - level(out[last], nil, 2*c.Rate, 3*c.Rate); !(db >= 20) {
			t.Errorf("%+v: the echo is %.1f dB down", c, db)
		}
	}
}

// BenchmarkProcess reports the share of a core, and the share of a 5 ms block that the slowest 1% take.
func BenchmarkProcess(b *testing.B) {
	for _, c := range []struct {
		mics, rate int
		silent     bool
	}{{4, 16000, false}, {8, 48000, false}, {8, 48000, true}} {
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			const seconds = 10
			scene := room.Gathering(room.Ring(c.mics, 0.05), seconds, room.Person(0, 5), room.Loudspeaker(room.Music(seconds, c.rate, 1), 15))
			scene.Rate, scene.Sources[1].Playback.Drift = c.rate, 100e-6
			rec, block := roomtest.Render(b, scene), c.rate/200
			if c.silent {
				clear(rec.Reference[0])
			}
			out, mics, references := audio.NewBlock(c.mics, block), make(audio.Block, c.mics), make(audio.Block, 1)
			least := slices.Repeat([]time.Duration{time.Hour}, 200*seconds) // Over all runs, which leaves out a busy machine.
			for b.Loop() {
				canceller := newCanceller(b, c.rate, rec.Mix, rec.Reference)
				for i := range least {
					began := time.Now()
					canceller.Process(out, rec.Mix.Slice(mics, i*block, (i+1)*block), rec.Reference.Slice(references, i*block, (i+1)*block))
					least[i] = min(least[i], time.Since(began))
				}
			}
			var total time.Duration
			for _, d := range least {
				total += d
			}
			slices.Sort(least)
			b.ReportMetric(100*total.Seconds()/seconds, "%core")
			b.ReportMetric(100*least[len(least)*99/100].Seconds()/0.005, "%p99")
			b.ReportMetric(100*least[len(least)-1].Seconds()/0.005, "%max")
		})
	}
}
