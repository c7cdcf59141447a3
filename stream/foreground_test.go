package stream_test

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/fca"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

// foregroundOf returns a recording's foreground, in time with it.
func foregroundOf(t *testing.T, rec roomtest.Recording) []float32 {
	t.Helper()
	s := newSeparator(t, stream.Config{Engine: fca.Engine, Mics: len(rec.Mix), ExtraTracks: true, ForegroundOnly: true})
	out := audio.NewBlock(s.Tracks()+stream.Selections, rec.Mix.Frames())
	s.Process(out, rec.Mix)
	return append(out[s.Tracks()+stream.ForegroundSelection][s.Latency():], make([]float32, s.Latency())...)
}

func TestCommandsFromNewPlacesAreHeardOverATelevision(t *testing.T) {
	roomtest.SkipUnderRace(t)
	user := room.Person(0)
	user.Turns = []room.Turn{{Start: 15, Stop: 17.5, Place: room.Seat(0)}, {Start: 21, Stop: 23.5, Place: room.At(215, 1.1)}} // Then before the television.
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 24, user, room.Source{Voice: 3, Turns: []room.Turn{{Place: room.At(200, 1.8)}}}))
	foreground := foregroundOf(t, rec)
	if lost := rec.Turns(audio.Block{foreground}, 14, 0).Lost; lost > 10 {
		t.Errorf("%.0f%% of the commands is lost", lost)
	}
	rec.Images = rec.Images[:1]
	for _, turn := range user.Turns {
		if before, after := rec.MicSDR(turn.Start, turn.Stop), rec.SDR(audio.Block{foreground}, turn.Start, turn.Stop); !(after > before+3) {
			t.Errorf("the command at %g s went from %.1f to %.1f dB", turn.Start, before, after)
		}
	}
	between, mic := foreground[19*testRate:21*testRate], rec.Mix[0][19*testRate:21*testRate]
	if left := 10 * math.Log10(float64(vec.Dot(between, between)/vec.Dot(mic, mic))); left > -10 {
		t.Errorf("between commands, the television is at %.1f dB", left)
	}
}

func TestPeopleWhoTakeTurnsAreAllForeground(t *testing.T) {
	roomtest.SkipUnderRace(t)
	rec := roomtest.Render(t, room.Gathering(room.Puck(), 18, room.Person(0, 0, 3, 9, 12), room.Person(1, 3, 6, 12, 15), room.Person(2, 6, 9, 15)))
	if scores := rec.Turns(audio.Block{foregroundOf(t, rec)}, 0, 0); scores.Lost > 2 || scores.Turn < 15.3 {
		t.Errorf("%.0f%% is lost, and turns are at %.1f dB", scores.Lost, scores.Turn)
	}
}

func TestARememberedTelevisionIsLeftOutFromTheStart(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const restart = 16 * testRate
	mix := roomtest.Render(t, room.Gathering(room.Puck(), 21, room.Person(0, 17, 19), room.Source{Voice: 3, Turns: []room.Turn{{Place: room.At(200, 1.8)}}})).Mix
	config := stream.Config{Engine: fca.Engine, Mics: len(mix), ExtraTracks: true, ForegroundOnly: true}
	foreground := func(s *stream.Separator, from, to int) []float32 {
		out := audio.NewBlock(s.Tracks()+stream.Selections, to-from)
		s.Process(out, mix.Slice(nil, from, to))
		return out[s.Tracks()+stream.ForegroundSelection]
	}
	unbroken, restarted := newSeparator(t, config), newSeparator(t, config)
	foreground(unbroken, 0, restart)
	var file bytes.Buffer
	if err := errors.Join(unbroken.SaveRoom(&file), restarted.LoadRoom(&file)); err != nil {
		t.Fatal(err)
	}
	want, miss := foreground(unbroken, restart, mix.Frames()), foreground(restarted, restart, mix.Frames())
	vec.MulAdd(miss, want, -1)
	if under := 10 * math.Log10(float64(vec.Dot(want, want)/vec.Dot(miss, miss))); !(under > 16) {
		t.Errorf("the runs differ by only %.1f dB less than the signal", under)
	}
}
