package fca

import (
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/speech"
	"github.com/demix-audio/demix/internal/model/voice"
	"github.com/demix-audio/demix/stream/engine"
)

// leastClip is the seconds of speech that a clip needs. Less would name people little better than chance.
const leastClip = 3

// A namer puts names to the people that a store knows.
type namer struct {
	store  *store
	survey *firstPass // Nil unless the job is offline.
	names  []string
	clips  []voice.Evidence // One for each name.
}

// Enrol is that of engine.Identifier.
func (n *namer) Enrol(name string, clip []float32, rate int) error {
	analyser, detector, encoder := mel.NewAnalyser(rate), speech.New(), voice.NewEncoder()
	var stats voice.Stats
	for frame, rest := analyser.Next(clip); frame != nil; frame, rest = analyser.Next(rest) {
		if detector.Step(frame) > leastSpeech {
			encoder.Step(&stats, frame, 1)
		}
	}
	if stats.Seconds < leastClip {
		return fmt.Errorf("it has %g s of speech, and a voice needs at least %d s", math.Floor(10*float64(stats.Seconds))/10, leastClip)
	}
	vector := stats.Vector()
	n.names, n.clips = append(n.names, name), append(n.clips, vector.Evidence())
	return nil
}

// Follow is that of engine.Identifier.
func (n *namer) Follow(name string) error {
	switch i := slices.Index(n.names, name); {
	case i >= 0:
		n.store.followed = &followed{name, n.clips[i]}
	case n.survey != nil && n.survey.given != nil && slices.Contains(n.survey.given.names, name):
		n.store.followed = &followed{name: name}
	default:
		return fmt.Errorf("nobody is named %q", name)
	}
	return nil
}

// People is that of engine.Identifier.
func (n *namer) People() (found []engine.Person) {
	var known cast
	n.store.kept.Show(func(latest **snapshot) { known = (*latest).cast })
	var voices []voice.Evidence
	for _, m := range known {
		track := m.track
		if track == noTrack {
			track = m.heardOn
		}
		if track != noTrack {
			found, voices = append(found, engine.Person{Talker: m.talker, Track: track, Name: m.name, MayBe: m.mayBe}), append(voices, m.Voice)
		}
	}
	for i, match := range people.Recognise(voices, n.clips) {
		if match.Clip != people.Nobody {
			found[i].Name = n.names[match.Clip]
		}
		if match.Rival != people.Nobody {
			found[i].Doubt = n.names[match.Rival]
		}
	}
	return found
}
