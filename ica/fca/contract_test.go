package fca_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

func TestTracksIgnoreBlockSizeAndTheFuture(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, c := range []struct {
		rate  int
		scene room.Scene
	}{{rate, room.Conversation(3, room.Pair(), 8, 5)}, {44100, room.Talkers(2, room.Pair(), 9)}} {
		mix := resample.Block(roomtest.Render(t, c.scene).Mix, rate, c.rate)
		config, frames := stream.Config{Rate: c.rate, ExtraTracks: true}, mix.Frames()
		whole := start(t, config, len(mix))
		want, got := audio.NewBlock(whole.Tracks(), frames), audio.NewBlock(whole.Tracks(), frames)
		whole.Process(want, mix)

		pieces, random, end := start(t, config, len(mix)), rand.New(rand.NewPCG(2, 2)), frames-1001
		for at := 0; at < end; {
			to := min(end, at+1+random.IntN(700))
			pieces.Process(got.Slice(nil, at, to), mix.Slice(nil, at, to))
			at = to
		}
		if !slices.EqualFunc(got.Slice(nil, 0, end), want.Slice(nil, 0, end), slices.Equal) {
			t.Errorf("at %d Hz, the tracks differ", c.rate)
		}
	}
}

// A trace keeps the engine on one goroutine.
func TestSeveralCoresGiveTheSameTracksAsOne(t *testing.T) {
	mix := roomtest.Render(t, room.Conversation(2, room.Pair(), 4, 5)).Mix
	config := stream.Config{Offline: true, Window: time.Second}
	got, _ := separate(t, config, mix)
	config.Engine = fca.Traced(func(fca.Event) {})
	if want, _ := separate(t, config, mix); !slices.EqualFunc(got, want, slices.Equal) || level(got[0], 0, 4) < -60 {
		t.Error("the tracks differ, or are silent")
	}
}

func TestTheAudioPathNeverAllocates(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const step, tick = 6144, 480
	mix := resample.Block(roomtest.Render(t, room.Conversation(3, room.Puck(), 10, 6)).Mix, rate, 48000)
	halves, err := fca.Engine(engine.Spec{Rate: 48000, Mics: 4, Tracks: 4, MostTracks: 8, CountTalkers: true, Step: step, Delay: 480})
	if err != nil {
		t.Fatal(err)
	}
	conditions := engine.Conditions{Usable: []bool{true, true, true, true}, Reserved: make([]bool, 8)}
	voices, spoke := engine.NewVoices(8), 0
	out, view, p := &engine.Output{Tracks: audio.NewBlock(8, tick), Unowned: make([]float32, tick)}, make(audio.Block, 4), halves.Processor
	total := alloctest.Count(func() {
		p.Reset()
		for at := 0; at+tick <= mix.Frames(); at += tick {
			conditions.Usable[3] = at < mix.Frames()*3/4
			p.Prepare(&conditions)
			p.Process(out, mix.Slice(view, at, at+tick))
			p.EndStep(nil)
			p.EndTick(&voices)
			if voices.Speaking[2] {
				spoke++
			}
		}
	})
	if total != 0 || spoke == 0 {
		t.Errorf("%v allocations, while a third talker spoke in %d ticks", total, spoke)
	}
}

func TestEveryRateAndDelayKeepsAVoiceWholeAndInTime(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Gathering(room.Pair(), 4, room.Person(0, 0.3, 4))
	scene.SNR, scene.Ventilation = 60, 0
	voice := roomtest.Render(t, scene).Mix
	for _, c := range []stream.Config{
		{Rate: 8000}, {Rate: 22050}, {Rate: 44100, Delay: 5 * time.Millisecond}, {Rate: 48000, Delay: time.Millisecond},
		{Rate: 48000, Offline: true}, {Rate: 192000}, {Rate: rate, Delay: time.Second},
	} {
		// Played faster, the voice fills the band that decimation leaves out.
		mix := resample.Block(voice, min(c.Rate, 2*rate), c.Rate)
		tracks, s := separate(t, c, mix)
		best := float32(0)
		for _, mic := range mix {
			miss := slices.Clone(mic)
			for _, track := range tracks {
				vec.MulAdd(miss, track, -1)
			}
			best = max(best, vec.Dot(mic, mic)/vec.Dot(miss, miss))
		}
		if allowed := max(c.Delay, stream.DefaultDelay); best < 20 || !c.Offline && time.Duration(s.Latency())*time.Second > allowed*time.Duration(c.Rate) {
			t.Errorf("%+v: the voice is %.0f times what the tracks miss of it, %d frames late", c, best, s.Latency())
		}
	}
}

func TestStillRoomsGetTheLinearFilter(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for name, scene := range map[string]room.Scene{
		"loudspeakers": room.Talkers(2, room.Puck(), 20),
		"panned":       room.Instantaneous([][]float64{{1, 0.6}, {-0.5, 1}}, 20),
	} {
		rec := roomtest.Render(t, scene)
		for _, config := range []stream.Config{{Sources: 2}, {Sources: 2, Offline: true}} {
			tracks, _ := separate(t, config, rec.Mix)
			config.Engine = iva.Engine
			linear, _ := separate(t, config, rec.Mix)
			if got, want := rec.SDR(tracks, 12, 0), rec.SDR(linear, 12, 0); got < want-1.5 || got < 15 {
				t.Errorf("%s, offline %v: %.1f dB, and iva has %.1f", name, config.Offline, got, want)
			}
		}
	}
}

func TestTheLinearLearnerSleepsAmongPeople(t *testing.T) {
	roomtest.SkipUnderRace(t)
	kinds := make(map[string]int)
	config := stream.Config{Engine: fca.Traced(func(e fca.Event) { kinds[e.Kind]++ })}
	if _, s := separate(t, config, roomtest.Render(t, room.Conversation(3, room.Puck(), 24, 1)).Mix); s.Stats().Learner.Filters > 0 || kinds["talker"] != 3 {
		t.Errorf("%d linear filters, and these events: %v", s.Stats().Learner.Filters, kinds)
	}
}

func TestTheLinearLearnerSleepsForAnAssistant(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix := roomtest.Render(t, room.Instantaneous([][]float64{{1, 0.6}, {-0.5, 1}}, 6)).Mix
	silence, beep := make([]float32, mix.Frames()), make([]float32, mix.Frames())
	beep[100] = 0.5
	for name, c := range map[string]struct {
		stream.Config
		reference audio.Block
		wakes     bool
	}{
		"foreground":       {stream.Config{ForegroundOnly: true}, nil, false},
		"and a window":     {stream.Config{ForegroundOnly: true, Window: 4 * time.Second}, nil, true},
		"playback":         {stream.Config{References: 1}, audio.Block{beep}, false},
		"silent reference": {stream.Config{References: 1}, audio.Block{silence}, true},
	} {
		s := start(t, c.Config, len(mix))
		finish(s, slices.Concat(mix, c.reference))
		if s.Stats().Learner.Filters > 0 != c.wakes {
			t.Errorf("%s: %d linear filters", name, s.Stats().Learner.Filters)
		}
	}
}

func TestAMicrophoneThatJoinsLateIsLearned(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.CloseMics(3), 20, room.Person(0, 0.3, 4, 9, 13, 16, 20), room.Person(2, 4, 8, 12, 17)))
	mix := changed(rec.Mix, func(v float32) float32 { return v })
	clear(mix[1][:8*rate])
	tracks, _ := separate(t, live, mix)
	if got := rec.Turns(tracks, 9, 0); got.SDR < 17.3 || got.Sounding != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestLateEchoesAreTakenOffDistantPeople(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Conversation(2, room.Puck(), 24, 1)
	scene.Room.RT60 = 0.7
	rec := roomtest.Render(t, scene)
	tracks, _ := separate(t, offline, rec.Mix)
	for i, k := range rec.Turns(tracks, 0, 0).Tracks {
		share := func(x []float32) float64 { return float64(vec.Dot(x, tracks[k]) / vec.Dot(x, x)) }
		early := slices.Clone(rec.People[i].Image[0])
		vec.MulAdd(early, rec.People[i].Late[0], -1)
		if down := 20 * math.Log10(share(early)/share(rec.People[i].Late[0])); down < 2 {
			t.Errorf("person %d's late echoes are %.1f dB down", i, down)
		}
	}
}

func TestNobodyIsFoundWhileLearningIsFrozen(t *testing.T) {
	roomtest.SkipUnderRace(t)
	mix, s := roomtest.Render(t, room.Gathering(room.Pair(), 8, room.Person(0, 0.3, 4), room.Person(1, 4.2, 8))).Mix, start(t, live, 2)
	s.Process(audio.NewBlock(s.Tracks(), 4*rate), mix.Slice(nil, 0, 4*rate))
	s.Freeze(true)
	if tracks := finish(s, mix.Slice(nil, 4*rate, 8*rate)); len(s.People()) != 1 || level(tracks[0], 0, 4) < level(mix[0], 4, 8)-6 {
		t.Errorf("it knows %+v, and the first track has %.1f dB of %.1f", s.People(), level(tracks[0], 0, 4), level(mix[0], 4, 8))
	}
}
