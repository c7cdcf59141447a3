package fca_test

import (
	"math/rand/v2"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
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
