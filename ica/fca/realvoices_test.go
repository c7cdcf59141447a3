package fca_test

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/bench/room/roomtest"
)

// recorded returns a woman and two men, at least 24 s of each, from Debian's packages. No model has learned from them.
func recorded(t *testing.T) (voices [3][]float32) {
	t.Helper()
	roomtest.SkipUnderRace(t)
	for i, source := range []struct{ debian, pattern string }{
		{"asterisk-core-sounds-en-g722", "/usr/share/asterisk/sounds/en_US_f_Allison/demo-congrats.g722"},
		{"asterisk-core-sounds-it-g722", "/usr/share/asterisk/sounds/it_IT_m_Carlo/demo-congrats.g722"},
		{"pocketsphinx-testdata", "/usr/share/pocketsphinx/test/data/librivox/*.wav"},
	} {
		paths, _ := filepath.Glob(source.pattern)
		if _, err := exec.LookPath("ffmpeg"); err != nil || len(paths) == 0 {
			t.Skipf("needs ffmpeg and %s", source.debian)
		}
		for _, path := range paths {
			ffmpeg := exec.CommandContext(t.Context(), "ffmpeg", "-v", "error", "-i", path, "-ar", "16000", "-f", "f32le", "-")
			ffmpeg.Stderr = os.Stderr
			raw, err := ffmpeg.Output()
			if err != nil {
				t.Fatal(err)
			}
			samples := make([]float32, len(raw)/4)
			if _, err := binary.Decode(raw, binary.LittleEndian, samples); err != nil {
				t.Fatal(err)
			}
			voices[i] = append(voices[i], samples...)
		}
	}
	return voices
}

func still(person room.Source) room.Source {
	person.Head = &room.Head{}
	return person
}

// threeInTurn returns people who speak twice each in 27 s, and overlap a little.
func threeInTurn() []room.Source {
	return []room.Source{room.Person(0, 0.3, 5.3, 15, 19.3), room.Person(1, 5, 10.3, 23, 27), room.Person(2, 10, 15.3, 19, 23.3)}
}

func stillPeople() room.Scene {
	people := threeInTurn()
	scene := room.Gathering(room.Ring(4, 0.05), 27, still(people[0]), still(people[1]), still(people[2]))
	scene.Room.RT60 = 0.6
	return scene
}

// restless has one person go to a whiteboard, and one return to another seat.
func restless() room.Scene {
	people := threeInTurn()
	people[0].Turns[1].Walk = []room.Point{room.At(350, 1.5)}
	people[1].Turns[1].Place, people[1].Turns[1].Stop = room.Seat(4), 30
	return room.Gathering(room.Ring(4, 0.05), 30, people...)
}

// handheld has a recorder that is swung towards whoever speaks, amid babble.
func handheld() room.Scene {
	return room.Gathering(room.Ring(2, 0.03), 22,
		from(room.Person(0, 0.3, 6, 12.3, 17), room.At(70, 0.5), room.At(80, 0.55)),
		from(room.Person(1, 6.3, 12, 17.3, 22), room.At(110, 0.6), room.At(100, 0.5)),
		room.Source{Voice: 2, Level: -22, Turns: []room.Turn{{Place: room.At(200, 1.8)}}},
		room.Source{Voice: 3, Level: -22, Turns: []room.Turn{{Place: room.At(330, 1.8)}}})
}

func TestEachKindOfSceneWithRealVoices(t *testing.T) {
	voices := recorded(t)
	for _, c := range []struct {
		name          string
		scene         room.Scene
		people        int
		live, offline float64 // Floors of the SDR, with one track for each source throughout.
		liveExtra     int     // People too many, since a newcomer is known again only after some seconds.
	}{
		{"still people", stillPeople(), 3, 12.5, 18, 0},
		{"walker", room.Gathering(room.Puck(), 16, room.Walker(0, 0.3, 16), room.Person(1, 5, 9, 12, 16)), 2, 4, 8, 0},
		{"lone walker", room.Gathering(room.Pair(), 16, room.Walker(0, 0.3, 16)), 1, 22, 22.6, 0},
		{"loudspeakers", room.Talkers(2, room.Pair(), 14), 2, 13.5, 17.5, 0},
		{"seated", room.Gathering(room.Ring(6, 0.05), 27, threeInTurn()...), 3, 13.2, 16.6, 0},
		{"restless", restless(), 3, 5.4, 17, 1},
		{"laptop pair", room.Gathering(room.Pair(), 27, threeInTurn()...), 3, 10.6, 16.9, 0},
		{"handheld", handheld(), 2, 14.3, 17.2, 0},
	} {
		for i := range c.people {
			c.scene.Sources[i].Sound = voices[i]
		}
		rec := roomtest.Render(t, c.scene)
		for mode, floor := range map[string]float64{"live": c.live, "offline": c.offline} {
			t.Run(c.name+" "+mode, func(t *testing.T) {
				tracks, s := separate(t, modes[mode], rec.Mix)
				if got := s.People(); len(got) < c.people || len(got) > c.people+c.liveExtra || mode == "offline" && len(got) != c.people {
					t.Errorf("the people are %+v", got)
				}
				if rec.People == nil {
					roomtest.AtLeast(t, "the SDR", rec.SDR(tracks, 8, 0), floor)
				} else {
					roomtest.AtLeast(t, "the SDR", rec.Turns(tracks, 0, 0).SDR, floor)
				}
			})
		}
	}
}
