package iva_test

import (
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/stream"
)

// withAndWithoutSources runs a check with the number of talkers given, and with it counted.
func withAndWithoutSources(t *testing.T, scene room.Scene, check func(*testing.T, result), spoil ...func(audio.Block)) {
	for name, sources := range map[string]int{"given": len(scene.Sources), "counted": 0} {
		t.Run(name, func(t *testing.T) { check(t, run(t, scene, stream.Config{Sources: sources}, spoil...)) })
	}
}

func expectSameTrack(t *testing.T, before, after int) {
	t.Helper()
	if before != after {
		t.Errorf("a talker went from track %d to track %d", before+1, after+1)
	}
}

func TestATalkerIsRememberedThroughAMonologue(t *testing.T) {
	scene := room.Talkers(2, room.Pair(), 124)
	speaks(scene, 0, 0, 0, 15, 120, 124)
	withAndWithoutSources(t, scene, func(t *testing.T, r result) {
		r.expectSDR(120, 122, 14)
		expectSameTrack(t, r.trackOf(0, 10, 15), r.trackOf(0, 120, 124))
	})
}

func TestALateArrivalGetsTheNextTrack(t *testing.T) {
	scene := room.Talkers(3, room.Puck(), 30)
	speaks(scene, 2, 2, 20, 30)
	withAndWithoutSources(t, scene, func(t *testing.T, r result) {
		r.expectSDR(25, 30, 12)
		for source := range 2 {
			expectSameTrack(t, r.trackOf(source, 15, 20), r.trackOf(source, 25, 30))
		}
		if spare := r.level(2, 10, 20) - r.level(0, 10, 20); spare > -20 {
			t.Errorf("before the arrival, track 3 is at %.0f dB", spare)
		}
	})
}

func TestAChangeOfSeatIsRelearned(t *testing.T) {
	scene := room.Talkers(2, room.Pair(), 30)
	scene.Sources[1].Turns = []room.Turn{{Stop: 20, Place: room.Seat(1)}, {Start: 20, Place: room.Seat(2)}}
	withAndWithoutSources(t, scene, func(t *testing.T, r result) {
		r.expectSDR(25, 30, 11)
		expectSameTrack(t, r.trackOf(0, 15, 20), r.trackOf(0, 25, 30))
	})
}

func TestAPassingNoiseCostsNoMemory(t *testing.T) {
	scene := room.Talkers(2, room.Pair(), 30)
	calm := run(t, scene, stream.Config{Sources: 2}).expectSDR(26, 30, 14)
	run(t, scene, stream.Config{Sources: 2}, func(mix audio.Block) {
		random := rand.New(rand.NewPCG(1, 1))
		for i := 20 * scene.Rate; i < 21*scene.Rate; i++ {
			v := 0.1 * float32(random.NormFloat64())
			mix[0][i] += v
			mix[1][i+3] -= v
		}
	}).expectSDR(26, 30, calm-1.5)
}

func TestTalkAfterALongSilenceIsLearnedAsFastAsAtTheStart(t *testing.T) {
	scene := room.Talkers(2, room.Puck(), 48)
	speaks(scene, 0, 0, 40, 48)
	speaks(scene, 1, 1, 40, 48)
	withAndWithoutSources(t, scene, func(_ *testing.T, r result) { r.expectSDR(44, 48, 13) })
}

func TestCountingFillsTracksFromOneAndLeavesTheRestSilent(t *testing.T) {
	for talkers := 1; talkers <= 3; talkers++ {
		scene := room.Talkers(talkers, room.Puck(), 20)
		given := run(t, scene, stream.Config{Sources: talkers}).expectSDR(10, 20, 16)
		r := run(t, scene, stream.Config{})
		r.expectSDR(10, 20, given-1)
		for track := talkers; track < len(r.tracks); track++ {
			if spare := r.level(track, 0, 20) - r.level(0, 0, 20); spare > -20 {
				t.Errorf("%d talkers: track %d is at %.0f dB", talkers, track+1, spare)
			}
		}
	}
}

func TestACloseMicrophoneGivesItsNumberToItsTalker(t *testing.T) {
	scene := room.Talkers(3, room.CloseMics(3), 36)
	speaks(scene, 2, 2, 0, 9, 26, 36)
	speaks(scene, 0, 0, 8, 18, 26, 36)
	speaks(scene, 1, 1, 17, 36)
	withAndWithoutSources(t, scene, func(t *testing.T, r result) {
		r.expectSDR(26, 36, 28)
		expectSameTrack(t, 2, r.trackOf(2, 1, 8))
		for source := range scene.Sources {
			expectSameTrack(t, source, r.trackOf(source, 26, 36))
		}
	})
}

func TestMicrophonesThatReturnGetRows(t *testing.T) {
	scene := room.Talkers(5, room.CloseMics(5), 14)
	run(t, scene, stream.Config{Sources: 5}, func(mix audio.Block) {
		for _, mic := range mix[:3] {
			clear(mic[scene.Rate/4 : scene.Rate])
		}
	}).expectSDR(10, 14, 15)
}
