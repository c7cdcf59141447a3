package fca_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/stream"
)

func TestEachTalkerHasOneCleanTrack(t *testing.T) {
	roomtest.SkipUnderRace(t)
	// Between near microphones, diffuse noise has as little phase as a panned mix.
	noisy := room.Gathering(room.Ring(2, 0.035), 18, room.Person(0, 0.3, 5, 15.5, 18), room.Person(1, 5, 11), room.Person(2, 11.3, 15.5))
	noisy.Ventilation = 15
	for _, c := range []struct {
		name          string
		scene         room.Scene
		live, offline float64 // The least SDR.
	}{
		{"meeting", room.Conversation(3, room.Puck(), 24, 1), 14.5, 15.5},
		{"laptop", room.Conversation(2, room.Pair(), 20, 2), 12.5, 14.5},
		{"more people than microphones", room.Conversation(3, room.Pair(), 24, 3), 15.5, 22},
		{"the same, at a small pair in noise", noisy, 12, 15.5},
		{"the same, at a spaced pair", room.Conversation(3, room.Ring(2, 0.25), 24, 3), 10, 13.5},
		{"podcast", room.Conversation(3, room.CloseMics(3), 24, 4), 18, 22},
		{"walker", room.Gathering(room.Puck(), 16, room.Walker(0, 0.3, 16), room.Person(2, 1.5, 16)), 8.5, 10},
	} {
		rec := roomtest.Render(t, c.scene)
		for least, config := range map[float64]stream.Config{c.live: live, c.offline: offline} {
			tracks, _ := separate(t, config, rec.Mix)
			got := rec.Turns(tracks, 0, 0)
			t.Logf("%s, offline %v: %+v", c.name, config.Offline, got)
			if got.SDR < least || got.Sounding != len(rec.People) || got.Lost > 2 {
				t.Errorf("%s: want %v dB, a track each and nothing lost", c.name, least)
			}
		}
	}
}

func TestOnePersonGivesOneTrack(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, person := range []room.Source{room.Person(0, 0.5, 5, 7, 12), room.Walker(1, 0.5, 12)} {
		rec := roomtest.Render(t, room.Gathering(room.Ring(6, 0.046), 12, person))
		tracks, s := separate(t, live, rec.Mix)
		if got := rec.Turns(tracks, 0, 0); got.Sounding != 1 || got.SDR < min(got.MicSDR, 23)-3 || len(speakers(s)) != 1 {
			t.Errorf("got %+v, with turns on tracks %v", got, speakers(s))
		}
	}
}

func keyClicks(seconds int) []float32 {
	random, keys := rand.New(rand.NewPCG(1, 1)), make([]float32, seconds*rate)
	for at := rate / 2; at < len(keys)-rate/4; at += rate/10 + random.IntN(rate/5) {
		for i := range 400 {
			keys[at+i] = float32(random.NormFloat64() * math.Exp(-float64(i)/60))
		}
	}
	return keys
}

func TestKeyClicksAreNotATalker(t *testing.T) {
	roomtest.SkipUnderRace(t)
	keyboard := room.Source{Sound: keyClicks(12), Level: -6, Turns: []room.Turn{{Place: room.At(200, 0.6)}}}
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 12, room.Person(0, 3, 7), keyboard))
	_, s := separate(t, live, rec.Mix)
	if active := s.Stats().Tracks[0].Active.Seconds(); !slices.Equal(speakers(s), []int{0}) || active < 3 || active > 5.5 {
		t.Errorf("4 s of speech gave turns on tracks %v, with %.1f s on the first", speakers(s), active)
	}
}

func TestAQuietGuestAndASingleWordGetTracks(t *testing.T) {
	roomtest.SkipUnderRace(t)
	quiet := room.Person(1, 5.5, 10)
	quiet.Level = -18
	scene := room.Gathering(room.Puck(), 13, room.Person(3, 0.5, 5), quiet, room.Person(2, 11, 11.8))
	scene.SNR, scene.Ventilation = 50, 45
	rec := roomtest.Render(t, scene)
	tracks, s := separate(t, offline, rec.Mix)
	if got := rec.Turns(tracks, 0, 0); len(speakers(s)) != 3 || slices.Min(got.Each) < 10 {
		t.Errorf("got %+v, with turns on tracks %v", got, speakers(s))
	}
}

func TestStemsFollowTheirMicrophonesLoseBleedAndKeepRoomTone(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Gathering(room.CloseMics(2), 12, room.Person(0, 5.5, 9.5), room.Person(1, 0.5, 5))
	scene.SNR, scene.Ventilation = 50, 45
	rec := roomtest.Render(t, scene)
	for _, config := range []stream.Config{live, offline} {
		tracks, _ := separate(t, config, rec.Mix)
		if got := rec.Turns(tracks, 0, 0).Tracks; !slices.Equal(got, []int{0, 1}) {
			t.Errorf("the talkers are on tracks %v", got)
		}
		if removed := level(rec.Mix[1], 6, 9) - level(tracks[1], 6, 9); removed < 15 {
			t.Errorf("%.1f dB of bleed is removed", removed)
		}
		for from := 6.0; from < 11.9; from += 0.25 {
			if under := level(rec.Mix[1], 11, 12) - level(tracks[1], from, from+0.25); under > 20 || from >= 11 && under < 12 {
				t.Errorf("at %g s, room tone is %.1f dB under the microphone's", from, under)
			}
		}
	}
}

func TestAnExtraTalkerSharesATrackUnlessThereAreMore(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Conversation(3, room.Pair(), 16, 3))
	shared, _ := separate(t, stream.Config{}, rec.Mix)
	if got := rec.Turns(shared, 0, 0); len(shared) != 2 || got.Lost > 2 {
		t.Errorf("%d tracks gave %+v", len(shared), got)
	}
	told, _ := separate(t, stream.Config{Sources: 3}, rec.Mix)
	if got := rec.Turns(told, 0, 0); len(told) != 3 || got.SDR < 6 {
		t.Errorf("%d tracks gave %+v", len(told), got)
	}
}

func TestTheSameSoundGivesTheSameResult(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		rec := roomtest.Render(t, room.Conversation(2+int(seed)%2, [][]room.Point{room.Pair(), room.Puck(), room.CloseMics(2)}[seed], 15, seed+10))
		tracks, _ := separate(t, live, rec.Mix)
		want, gain := rec.Turns(tracks, 0, 0), float32(0.03+random.Float64()/2)
		for name, change := range map[string]func(float32) float32{
			"hiss":    func(v float32) float32 { return v + 1e-5*float32(random.NormFloat64()) },
			"gain":    func(v float32) float32 { return gain * v },
			"16 bits": func(v float32) float32 { return float32(math.Round(float64(v)*32768) / 32768) },
		} {
			tracks, _ := separate(t, live, changed(rec.Mix, change))
			if got := rec.Turns(tracks, 0, 0); math.Abs(got.SDR-want.SDR) > 2 || !slices.Equal(got.Tracks, want.Tracks) {
				t.Errorf("seed %d: %s turned %+v into %+v", seed, name, want, got)
			}
		}
	}
}

func TestASurveyKnowsANewcomerFromTheirFirstSound(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 14, room.Person(0, 0.3, 7), room.Person(1, 3, 3.5, 8, 14)))
	surveyed, _ := separate(t, offline, rec.Mix)
	unsurveyed := finish(start(t, offline, len(rec.Mix)), rec.Mix)
	with, without := rec.Turns(surveyed, 2.5, 4), rec.Turns(unsurveyed, 2.5, 4)
	t.Logf("%+v with a survey, and %+v without", with, without)
	if with.SDR < max(13, without.SDR+0.4) {
		t.Error("want 13 dB, and a gain from the survey")
	}
}

func TestTurnsAreThoseOfThePeople(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 14, room.Person(0, 0.5, 4, 9, 11.5), room.Person(1, 3.5, 8)))
	_, s := separate(t, live, rec.Mix)
	got := make([][]float64, s.Tracks())
	for _, change := range s.Changes(nil) {
		got[change.Track] = append(got[change.Track], float64(change.Frame)/rate)
	}
	for track, want := range [][]float64{{0.5, 4, 9, 11.5}, {3.5, 8}, nil} {
		if !slices.EqualFunc(got[track], want, func(a, b float64) bool { return math.Abs(a-b) < 0.6 }) {
			t.Errorf("track %d has turns %v, want %v", track, got[track], want)
		}
	}
}

func TestThePostfilterLeavesLessOfTheOtherTalker(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const scenes = 3
	var gain float64
	for seed := range uint64(scenes) {
		scene := room.Gathering(room.Pair(), 10, room.Person(0, 0.3, 3, 6, 10), room.Person(1, 3, 10))
		scene.Seed = seed
		rec := roomtest.Render(t, scene)
		sir := func(postfilter bool) float64 {
			tracks, _ := separate(t, stream.Config{Postfilter: postfilter}, rec.Mix)
			return rec.Score(metrics.Truth.Evaluate, tracks, 6, 10).Mean().SIR
		}
		gain += (sir(true) - sir(false)) / scenes
	}
	if gain < 0.7 {
		t.Errorf("it raises the SIR by %.2f dB", gain)
	}
}

func TestClatterFromATalkersPlaceIsNoTurn(t *testing.T) {
	roomtest.SkipUnderRace(t)
	clatter := room.Source{Sound: keyClicks(12), Turns: []room.Turn{{Start: 6, Stop: 12, Place: room.Seat(0)}}}
	_, s := separate(t, live, roomtest.Render(t, room.Gathering(room.Puck(), 12, room.Person(0, 0.3, 4), clatter)).Mix)
	if track := s.Stats().Tracks[0]; !slices.Equal(speakers(s), []int{0}) || track.Active.Seconds() > 4.5 || track.OtherSound == 0 {
		t.Errorf("4 s of speech gave turns on tracks %v, and the first has %+v", speakers(s), track)
	}
}
