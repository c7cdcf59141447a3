package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// patienceTicks is how much sound without a word makes a track background, where the engine cannot tell.
const patienceTicks = 5 * ticksPerSecond

// A BackgroundChange says that a source, such as a television, has become background or has stopped being so.
type BackgroundChange struct {
	Track      int // Counting from 0. The source's sound stays there.
	Background bool
	Frame      int64 // Of the microphones.
}

// A foreground makes the selections that leave sources out. It takes an engine's word for what that has heard. Of other
// sound it leaves out only what is not speech, since it cannot tell a television from a person.
type foreground struct {
	passed     []fade.Fader // [track]
	background []bool       // [track]
	changes    queue[BackgroundChange]
}

func newForeground(rate, tracks int) *foreground {
	f := &foreground{passed: fade.New(tracks, rate, fadeSeconds), background: make([]bool, tracks)}
	for k := range f.passed {
		f.passed[k].Jump(true)
	}
	return f
}

// mix follows the stage. unowned is not yet in the tracks.
func (f *foreground) mix(selections audio.Block, s *stage, tracks audio.Block, unowned []float32) {
	all, person := selections[ForegroundSelection], selections[PersonSelection]
	if !s.selects {
		fade.Mix(all, f.passed, tracks, 0)
		vec.MulAdd(all, unowned, 1)
		clear(person)
		return
	}
	fade.Mix(all, f.passed, s.bypass.given, 0)
	vec.MulAdd(all, s.rescued, 1)
	clear(person)
	if s.following {
		vec.MulAdd(person, all, 1)
		vec.MulAdd(person, s.made.Person, 1)
	}
	vec.MulAdd(all, s.made.Foreground, 1)
}

// follow ends the tick before a frame of the microphones.
func (f *foreground) follow(v *engine.Voices, d *detector, frame int64) {
	for k, was := range f.background {
		wordless := d.tracks[k].unspoken > patienceTicks
		f.passed[k].Open(!wordless)
		if now := v.Background[k] || wordless && (!v.Known || d.tracks[k].independent); now != was {
			f.background[k] = now
			f.changes.push(BackgroundChange{k, now, max(0, frame)})
		}
	}
}
