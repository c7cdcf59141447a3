package fca_test

import (
	"slices"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream"
)

func TestSomeoneWhoseMicrophoneIsTurnedFarDownKeepsTheirStem(t *testing.T) {
	roomtest.SkipUnderRace(t)
	scene := room.Gathering(room.CloseMics(2), 18, room.Person(0, 0.5, 4.5, 9.5, 13), room.Person(1, 5, 9, 13.5, 17.5))
	scene.SNR, scene.Ventilation = 50, 45
	rec := roomtest.Render(t, scene)
	for low := range rec.Mix {
		mix := changed(rec.Mix, func(x float32) float32 { return x })
		vec.Scale(mix[low], mix[low], 0.08)
		for _, config := range []stream.Config{live, offline} {
			tracks, s := separate(t, config, mix)
			if got := speakers(s); !slices.Equal(got, []int{0, 1}) {
				t.Errorf("microphone %d, offline %v: turns on tracks %v", low+1, config.Offline, got)
			}
			turns := [2][2]float64{{10, 13}, {14, 17.5}}
			own, other := turns[low], turns[1-low]
			lost := level(mix[low], own[0], own[1]) - level(tracks[low], own[0], own[1])
			removed := level(mix[low], other[0], other[1]) - level(tracks[low], other[0], other[1])
			if max(lost, -lost) > 2 || removed < 10 {
				t.Errorf("microphone %d, offline %v: its owner is %.1f dB down, and the bleed %.1f dB", low+1, config.Offline, lost, removed)
			}
		}
	}
}
