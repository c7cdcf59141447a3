package stream_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

// selecting returns the tracks and the selections, in time with the input, after a survey if there is one.
func selecting(t *testing.T, s *stream.Separator, input audio.Block, block int) (tracks, selections audio.Block) {
	t.Helper()
	if s.Surveys() {
		if err := s.Survey(t.Context(), feed(input, 5000)); err != nil {
			t.Fatal(err)
		}
	}
	frames := input.Frames() + s.Latency()
	padded, out := audio.NewBlock(len(input), frames), audio.NewBlock(s.Tracks()+stream.Selections, frames)
	for m := range input {
		copy(padded[m], input[m])
	}
	for at := 0; at < frames; at += block {
		s.Process(out.Slice(nil, at, min(at+block, frames)), padded.Slice(nil, at, min(at+block, frames)))
	}
	out = out.Slice(nil, s.Latency(), frames)
	return out[:s.Tracks()], out[s.Tracks():]
}

func together(tracks ...[]float32) []float32 {
	sum := make([]float32, len(tracks[0]))
	for _, samples := range tracks {
		vec.MulAdd(sum, samples, 1)
	}
	return sum
}

// span returns the samples from one second to another.
func span(x []float32, from, to float64) []float32 { return x[int(from*testRate):int(to*testRate)] }

// underVentilation has someone who speaks from 3 s to 5.5 s and from 7 s to 8.5 s, a little above the noise.
func underVentilation(t *testing.T) roomtest.Recording {
	t.Helper()
	roomtest.SkipUnderRace(t)
	scene := room.Gathering(room.Pair(), 8.5, room.Person(0, 3, 5.5, 7, 8.5))
	scene.Room, scene.Ventilation = room.Office(), 5
	return roomtest.Render(t, scene)
}

// fallInThePause is that of a sound of underVentilation, in dB.
func fallInThePause(before, after []float32) float64 {
	return roomtest.Above(span(before, 6.1, 6.9), span(after, 6.1, 6.9))
}

type denoiseCase struct {
	engine  string
	mics    int
	rate    int
	delay   time.Duration
	offline bool
}

func (c denoiseCase) String() string {
	return fmt.Sprintf("%s,%d mics,%d Hz,%v,offline %v", c.engine, c.mics, c.rate, c.delay, c.offline)
}

// narrowed returns what the case's rate can hold of a sound.
func (c denoiseCase) narrowed(x []float32) []float32 {
	return resample.Block(resample.Block(audio.Block{x}, testRate, c.rate), c.rate, testRate)[0]
}

// run returns the sum of the tracks, and what was taken out of them, at the recording's rate.
func (c denoiseCase) run(t *testing.T, mix audio.Block, decibels float64) (voices, noise []float32) {
	t.Helper()
	s := newSeparator(t, stream.Config{Engine: job.Engines[c.engine], Mics: c.mics, Rate: c.rate, Delay: c.delay, Offline: c.offline, Denoise: decibels})
	if late := time.Duration(s.Latency()) * time.Second / time.Duration(c.rate); !c.offline && late > cmp.Or(c.delay, stream.DefaultDelay) {
		t.Errorf("the latency is %v", late)
	}
	tracks, selections := selecting(t, s, resample.Block(mix[:c.mics], testRate, c.rate), 4096)
	both := resample.Block(audio.Block{together(tracks...), selections[stream.NoiseSelection]}, c.rate, testRate)
	return both[0], both[1]
}

func TestDenoiseTakesOutNoiseAndKeepsAVoice(t *testing.T) {
	const ms = time.Millisecond
	rec := underVentilation(t) // The voice is at 4 dB.
	for c, least := range map[denoiseCase]struct{ fall, voice, whole float64 }{
		{"fca", 2, 16000, 0, false}:         {40, 8, 18},
		{"fca", 2, 16000, 0, true}:          {10, 9, 19},
		{"fca", 2, 8000, ms, false}:         {40, 4, 17},
		{"fca", 2, 44100, 4 * ms, false}:    {40, 6, 18},
		{"fca", 2, 48000, 1000 * ms, false}: {40, 7.5, 18},
		{"iva", 2, 16000, 0, false}:         {20, 6.5, 100},
		{"iva", 2, 16000, 0, true}:          {30, 7.5, 100},
		{"iva", 2, 16000, 1000 * ms, false}: {30, 7.5, 100},
		{"fastica", 2, 48000, 0, false}:     {8, 2.5, 100},
		{"fastica", 2, 16000, 0, true}:      {30, 4.5, 100},
		{"fca", 1, 44100, 0, false}:         {20, 7, 100},
		{"fca", 1, 48000, 0, true}:          {25, 7.5, 100},
		{"fca", 1, 8000, 1000 * ms, false}:  {12, 7, 100},
	} {
		t.Run(c.String(), func(t *testing.T) {
			voices, noise := c.run(t, rec.Mix, stream.MaxDenoise)
			voice, whole := math.Inf(-1), math.Inf(-1)
			for m, mic := range rec.Mix { // The engine chooses the one that a track sounds like.
				voice = max(voice, roomtest.Fidelity(span(voices, 7, 8.5), span(c.narrowed(rec.Images[0][m]), 7, 8.5)))
				whole = max(whole, roomtest.Fidelity(span(together(voices, noise), 6, 8.5), span(c.narrowed(mic), 6, 8.5)))
			}
			roomtest.AtLeast(t, "the fall in the pause", fallInThePause(rec.Mix[0], voices), least.fall)
			roomtest.AtLeast(t, "the voice", voice, least.voice)
			roomtest.AtLeast(t, "the tracks with the noise, as a microphone", whole, least.whole)
		})
	}
}

// An engine drops some steady noise of its own accord, which does not count.
func TestDenoiseTakesNoMoreThanItsDecibels(t *testing.T) {
	mix := underVentilation(t).Mix
	for _, c := range []denoiseCase{{"fca", 2, testRate, 0, false}, {"fca", 2, testRate, 0, true}, {"fastica", 2, testRate, 0, false}, {"fca", 1, testRate, 0, false}} {
		t.Run(c.String(), func(t *testing.T) {
			plain := mix[0]
			if c.mics > 1 {
				plain, _ = c.run(t, mix, 0)
			}
			voices, _ := c.run(t, mix, 12)
			roomtest.AtMost(t, "the fall in the pause", fallInThePause(plain, voices), 12.5)
			if !c.offline { // There the model may keep the engine's room tone.
				roomtest.AtLeast(t, "the fall in the pause", fallInThePause(plain, voices), 6)
			}
		})
	}
}

func TestWithoutDenoiseNothingIsSetAside(t *testing.T) {
	_, selections := selecting(t, newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 2}), hiss(2, testRate/2), 4096)
	if peak := vec.Peak(selections[stream.NoiseSelection]); peak != 0 {
		t.Errorf("the noise has a peak of %g", peak)
	}
}

func TestAChannelThatPassesTheEngineByIsDenoised(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mics := studioAndLine(t, 1)
	guest := slices.Clone(mics[2])
	vec.MulAdd(mics[2], hiss(1, len(guest))[0], 0.3)
	s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 3, Denoise: stream.MaxDenoise})
	tracks, selections := selecting(t, s, mics, 4096)
	roomtest.AtLeast(t, "the hiss's fall", roomtest.Above(span(mics[2], 6.5, 8), span(tracks[2], 6.5, 8)), 18)
	roomtest.AtLeast(t, "the guest", roomtest.Fidelity(span(tracks[2], 4, 6), span(guest, 4, 6)), 5.5)
	all := together(together(tracks...), selections[stream.NoiseSelection])
	roomtest.AtLeast(t, "the tracks with the noise, as the studio with the line", roomtest.Fidelity(span(all, 5, 8), span(together(mics[0], mics[2]), 5, 8)), 11)
	plain := pushAligned(newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 3}), mics)
	roomtest.AtLeast(t, "without Denoise, the track as the line", roomtest.Fidelity(span(plain[2], 6.5, 8), span(mics[2], 6.5, 8)), 80)
}

func TestDenoisedTracksIgnoreBlockSize(t *testing.T) {
	roomtest.SkipUnderRace(t)
	input := slices.Concat(talk(2, 3*testRate/2), audio.Block{testdata.Voice(1)[:3*testRate/2]})
	for name, e := range job.Engines {
		for mics := 1; mics <= 2; mics++ {
			config := stream.Config{Engine: e, Mics: mics, References: 1, Denoise: 30}
			run := func(block int) audio.Block {
				tracks, selections := selecting(t, newSeparator(t, config), input[2-mics:], block)
				return slices.Concat(tracks, selections)
			}
			if want := run(4096); !sameAudio(run(61), want) || vec.Peak(want[0]) == 0 {
				t.Errorf("%s with %d microphones depends on the length of blocks, or is silent", name, mics)
			}
		}
	}
}

func TestDenoiseNeverAllocates(t *testing.T) {
	roomtest.SkipUnderRace(t)
	input := slices.Concat(talk(2, testRate/2), audio.Block{testdata.Voice(1)[:testRate/2]})
	for name, e := range job.Engines {
		for mics := 1; mics <= 2; mics++ {
			// Within a step the learner, which may allocate, is never run.
			s := newSeparator(t, stream.Config{Engine: e, Mics: mics, References: 1, Denoise: 30, Step: 4 * time.Second})
			out := audio.NewBlock(s.Tracks()+stream.Selections, input.Frames())
			count := func() int { return alloctest.Count(func() { s.Process(out, input[2-mics:]) }) }
			if n := min(count(), count(), count()); n > 0 { // Its goroutine allocates as it starts.
				t.Errorf("%s with %d microphones: %v allocations", name, mics, n)
			}
		}
	}
}

func TestDenoiseTakesWhatTheCancellerLeavesButNotATalkerOverIt(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := overPlayback(t, 9, 6)
	for mics := 1; mics <= 2; mics++ {
		run := func(decibels float64) []float32 {
			s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: mics, References: 1, Denoise: decibels})
			return together(pushAligned(s, slices.Concat(rec.Mix[:mics], rec.Reference))...)
		}
		plain, denoised := run(0), run(stream.MaxDenoise)
		roomtest.AtLeast(t, "the further fall of the echo", roomtest.Above(span(plain, 3, 5.9), span(denoised, 3, 5.9)), 40)
		roomtest.AtLeast(t, "the talker", clarity(rec, denoised, 6), 18)
	}
}

func TestImpossibleDenoisingIsRefused(t *testing.T) {
	for _, c := range []stream.Config{{Mics: 2, Denoise: -1}, {Mics: 2, Denoise: 61}, {Mics: 2, Denoise: math.NaN()}, {Mics: 1, Denoise: 12, Sources: 2}} {
		c.Engine, c.Rate = fca.Engine, testRate
		if _, err := stream.New(c); err == nil || !strings.Contains(err.Error(), "nois") {
			t.Errorf("%g dB with %d microphones gave %v", c.Denoise, c.Mics, err)
		}
	}
}

func TestDenoisePutsNoTalkerBackInAnothersTrack(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Talkers(2, room.Pair(), 12))
	tracks, _ := selecting(t, newSeparator(t, stream.Config{Engine: fca.Engine, Mics: 2, Offline: true, Denoise: stream.MaxDenoise}), rec.Mix, 4096)
	roomtest.AtLeast(t, "the SDR", rec.SDR(tracks, 0, 0), 17.5)
}
