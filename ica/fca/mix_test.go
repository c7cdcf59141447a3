package fca_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/stream"
)

func TestAnyMixOfFourSourcesGivesFourCleanTracks(t *testing.T) {
	roomtest.SkipUnderRace(t)
	const sources = 4
	for seed := range uint64(3) {
		random, matrix := rand.New(rand.NewPCG(seed, 1)), make([][]float64, sources)
		for m := range matrix {
			for range sources {
				matrix[m] = append(matrix[m], 0.2+random.Float64())
			}
			matrix[m][m] += 0.5
		}
		rec := roomtest.Render(t, room.Instantaneous(matrix, 15))
		for _, config := range []stream.Config{live, {Sources: sources}, offline} {
			tracks, _ := separate(t, config, rec.Mix)
			if got := rec.SDR(tracks[:sources], 12, 0); got < 30 {
				t.Errorf("seed %d, %d sources given, offline %v: %.1f dB", seed, config.Sources, config.Offline, got)
			}
		}
	}
}

func TestThreePannedPeopleGetThreeTracks(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Instantaneous([][]float64{{0.97, 0.7, 0.25}, {0.25, 0.7, 0.97}}, 24)
	for i := range scene.Sources {
		start := 0.3 + 3.5*float64(i)
		scene.Sources[i].Turns = []room.Turn{{Start: start, Stop: start + 3.2}, {Start: start + 11, Stop: start + 15.5}}
	}
	rec := roomtest.Render(t, scene)
	for _, config := range []stream.Config{live, offline} {
		tracks, _ := separate(t, config, rec.Mix)
		if got := rec.SDR(tracks[:3], 0, 0); got < 10 {
			t.Errorf("offline %v: %.1f dB", config.Offline, got)
		}
	}
}

// Held chords have no onsets, so no place is found for them.
func TestAVoiceOverMusicThatNeverPausesIsSeparated(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for _, seconds := range []float64{7, 16} {
		scene := room.Talkers(2, room.Pair(), seconds)
		scene.Sources[1].Sound = room.Chords(seconds, scene.Rate, 1)
		rec := roomtest.Render(t, scene)
		tracks, _ := separate(t, offline, rec.Mix)
		if got := rec.SDR(tracks[:2], 0, 0); got < 10 {
			t.Errorf("%g s: %.1f dB", seconds, got)
		}
	}
}

// Neither sways, and only one is a voice, so a first pass finds one person at most.
func TestAStillVoiceBesideClatterDoesAsWellAsWithTheLinearEngine(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Talkers(2, room.Pair(), 20)
	scene.Sources[1].Sound = keyClicks(20)
	for i := range scene.Sources { // Sound that never pauses would give them away too.
		scene.Sources[i].Turns = []room.Turn{{Stop: 6, Place: room.Seat(i)}, {Start: 7.5, Stop: 13, Place: room.Seat(i)}, {Start: 14.5, Place: room.Seat(i)}}
	}
	rec := roomtest.Render(t, scene)
	tracks, _ := separate(t, offline, rec.Mix)
	linear, _ := separate(t, stream.Config{Engine: iva.Engine, Sources: 2, Offline: true}, rec.Mix)
	roomtest.AtLeast(t, "SDR", rec.SDR(tracks[:2], 0, 0), max(8, rec.SDR(linear, 0, 0)-1))
}

func TestMusicFromOneLoudspeakerStaysOnOneTrack(t *testing.T) {
	roomtest.SkipUnderRace(t)
	for seed, mics := range [][]room.Point{room.Pair(), room.Puck(), room.Ring(6, 0.046)} {
		scene := room.Talkers(1, mics, 14)
		scene.Sources[0].Sound = room.Chords(14, scene.Rate, uint64(seed))
		tracks, _ := separate(t, offline, roomtest.Render(t, scene).Mix)
		var levels []float64
		for _, track := range tracks {
			levels = append(levels, level(track, 0, 14))
		}
		if slices.Sort(levels); levels[len(levels)-2] > slices.Max(levels)-20 {
			t.Errorf("%d microphones: tracks at %.0f dB", len(mics), levels)
		}
	}
}
