package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// Selections are channels that may follow a Separator's tracks. Each includes sound whose track is not
// yet known, so that it holds a newcomer's first syllable.
const (
	// LoudestSelection is whoever is speaking. Someone who speaks over them is left out.
	LoudestSelection = iota

	// ForegroundSelection is all but the sources that sound all the time, such as a television.
	ForegroundSelection

	// Selections is their number.
	Selections
)

// fadeSeconds is how long sound takes to move from one way through the pipeline to another.
const fadeSeconds = 0.005

// voices decides, once for all who ask, who is speaking. It makes the selections from that.
type voices struct {
	engine.Voices
	detector   *detector
	turns      *turns
	lead       *lead
	foreground *foreground
	energy     []float64    // [track]: in the last tick.
	homes      []fade.Fader // [track]: where unowned sound goes.
}

// newVoices takes the latency of the whole Separator, and that of its engine.
func newVoices(spec engine.Spec, tracks, latency, engineLatency int) *voices {
	rate := spec.Rate
	v := &voices{
		Voices: engine.NewVoices(tracks), detector: newDetector(rate, tracks), turns: newTurns(rate, tracks, latency),
		lead: newLead(rate, tracks), foreground: newForeground(spec, tracks, engineLatency),
		energy: make([]float64, tracks), homes: fade.New(tracks, rate, fadeSeconds),
	}
	v.homes[0].Jump(true)
	return v
}

// finish makes the selections, if there are any, and adds unowned sound to a track.
func (v *voices) finish(tracks, selections audio.Block, unowned []float32) {
	if len(selections) > 0 {
		fade.Mix(selections[LoudestSelection], v.lead.faders, tracks, 0)
		vec.MulAdd(selections[LoudestSelection], unowned, 1)
		v.foreground.mix(selections[ForegroundSelection], tracks, unowned)
	}
	for k := range v.homes {
		v.homes[k].Add(tracks[k], unowned)
	}
	v.detector.history.Add(tracks, 0, len(unowned))
}

// endTick follows the engine's EndTick. bypassed marks the tracks that hold more than the engine's sound,
// and home is where unowned sound must go, or -1. Nobody speaks if there was only the device's own echo.
func (v *voices) endTick(bypassed []bool, home int, onlyEcho bool, report func(Change)) {
	if !v.Known {
		v.detector.judge(v.Speaking)
		v.Nearest = v.lead.track
	}
	for k := range v.energy {
		v.energy[k] = v.detector.energy(k)
		if v.Known && bypassed[k] && v.detector.sounds(k) {
			v.Speaking[k] = true
		}
	}
	if onlyEcho {
		clear(v.Speaking)
		clear(v.Sounding)
	}
	v.turns.next(v.Speaking, v.Talkers, report)
	v.lead.follow(v.Speaking, v.energy)
	v.foreground.follow(&v.Voices, v.energy, bypassed)
	if home < 0 {
		home = v.Nearest
	}
	for k := range v.homes {
		v.homes[k].Open(k == home%len(v.homes))
	}
}
