package stream_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/fixture/alloctest"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

// overPlayback returns a scene in which a person speaks at the given times, 15 dB under the device's own voice.
func overPlayback(t *testing.T, seconds float64, speaks ...float64) roomtest.Recording {
	t.Helper()
	scene := room.Gathering(room.Pair(), seconds, room.Person(0, speaks...), room.Loudspeaker(nil, 15))
	scene.Ventilation = 35
	return roomtest.Render(t, scene)
}

// clarity returns the ratio in dB of the person at the first microphone to all else in a track.
func clarity(rec roomtest.Recording, track []float32, fromSecond int) float64 {
	var person, rest float64
	for i := fromSecond * testRate; i < len(track); i++ {
		wanted := float64(rec.Images[0][0][i])
		person += wanted * wanted
		rest += math.Pow(float64(track[i])-wanted, 2)
	}
	return 10 * math.Log10(person/rest)
}

func unseparated() engine.Engine { return constant(engine.Shape{Taps: 1}, nil) }

func TestReferencesAreCancelledBeforeAnyEngine(t *testing.T) {
	rec := overPlayback(t, 9, 6)
	for mics := 1; mics <= 2; mics++ {
		input, config := slices.Concat(rec.Mix[:mics], rec.Reference), stream.Config{Engine: unseparated(), Mics: mics, References: 1}
		tracks := pushAligned(newSeparator(t, config), input)
		if before, after := clarity(rec, input[0], 6), clarity(rec, tracks[0], 6); before > -10 || !(after > 31) || len(tracks) != mics {
			t.Errorf("%d microphones gave %d tracks, and took the person from %.1f to %.1f dB", mics, len(tracks), before, after)
		}
		if !slices.EqualFunc(push(newSeparator(t, config), input, 61), push(newSeparator(t, config), input, 4096), slices.Equal) {
			t.Errorf("with %d microphones, the tracks depend on the length of blocks", mics)
		}
	}
}

func TestASilentReferenceChangesNothing(t *testing.T) {
	mics := roomtest.Render(t, room.Talkers(2, room.Pair(), 2)).Mix
	with := pushAligned(newSeparator(t, stream.Config{Engine: echoing(), Mics: 2, References: 2}), append(mics[:2:2], audio.NewBlock(2, mics.Frames())...))
	if without := pushAligned(newSeparator(t, stream.Config{Engine: echoing(), Mics: 2}), mics); !slices.EqualFunc(with, without, slices.Equal) {
		t.Error("the tracks differ from those without a reference")
	}
}

func TestASurveyCancelsTheEchoFromTheStart(t *testing.T) {
	rec := overPlayback(t, 8, 0, 2)
	input := slices.Concat(rec.Mix, rec.Reference)
	s := newSeparator(t, stream.Config{Engine: unseparated(), Mics: 2, References: 1, Offline: true})
	if err := s.Survey(t.Context(), feed(input, 5000)); err != nil {
		t.Fatal(err)
	}
	if db := clarity(rec, pushAligned(s, input)[0][:2*testRate], 0); !(db > 29) {
		t.Errorf("in the first two seconds, the person is %.1f dB over the rest", db)
	}
}

func TestProcessWithReferencesDoesNotAllocate(t *testing.T) {
	rec := overPlayback(t, 3, 1)
	input, tracks := slices.Concat(rec.Mix, rec.Reference), audio.NewBlock(2, rec.Mix.Frames())
	s := newSeparator(t, stream.Config{Engine: unseparated(), Mics: 2, References: 1})
	if n := alloctest.Count(func() {
		for range 2 {
			s.Process(tracks, input)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestImpossibleReferencesAreRefused(t *testing.T) {
	for _, c := range []stream.Config{{Mics: 2, References: -1}, {Mics: 2, References: 9}, {References: 1}, {Mics: 1, References: 1, Sources: 2}} {
		c.Engine, c.Rate = unseparated(), testRate
		if _, err := stream.New(c); err == nil {
			t.Errorf("%+v was taken", c)
		}
	}
}

func TestTheDevicesOwnVoiceIsNoTalker(t *testing.T) {
	scene := room.Gathering(room.Pair(), 14, room.Person(0, 10, 12), room.Loudspeaker(nil, 15))
	scene.Ventilation = 50 // What is left of the echo stands far above that.
	rec := roomtest.Render(t, scene)
	late := constant(engine.Shape{Taps: testRate/2 + 1, LookAhead: testRate / 2}, nil) // The verdict must wait for the tracks.
	s := newSeparator(t, stream.Config{Engine: late, Mics: 2, References: 1, Delay: time.Second / 2})
	pushAligned(s, slices.Concat(rec.Mix, rec.Reference))
	var seconds []float64
	for _, change := range s.Changes(nil) {
		if second := float64(change.Frame) / testRate; second > 4 { // It takes some seconds to learn the echo.
			seconds = append(seconds, second)
		}
	}
	if len(seconds) != 2 || math.Abs(seconds[0]-10) > 0.3 || math.Abs(seconds[1]-12.45) > 0.25 {
		t.Errorf("turns start and end at %.1f s, want 10, and 12 with its tail", seconds)
	}
}
