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
	// LoudestSelection is whoever is speaking. Someone who speaks over them is left out. While nobody
	// speaks, it holds any other sound.
	LoudestSelection = iota

	// ForegroundSelection is all but the sources that hardly pause and never sway, such as a television.
	ForegroundSelection

	// PersonSelection is the foreground without those who are not the person of [Separator.Follow].
	PersonSelection

	// NoiseSelection is what Config.Denoise has taken out of the tracks.
	NoiseSelection

	// Selections is their number.
	Selections
)

// fadeSeconds is how long sound takes to move from one way through the pipeline to another.
const fadeSeconds = 0.005

// voices decides, once for all who ask, who is speaking. It makes the selections from that.
type voices struct {
	engine.Voices
	offline    bool
	detector   *detector
	turns      *turns
	otherSound *turns // Spells of it, outside the turns.
	lead       *lead
	foreground *foreground
	unspoken   []bool       // [track]: it has other sound in this tick.
	homes      []fade.Fader // [track]: where unowned sound goes.
}

// newVoices takes the latency of the whole Separator.
func newVoices(spec engine.Spec, tracks, latency int) *voices {
	rate := spec.Rate
	v := &voices{
		Voices: engine.NewVoices(tracks), offline: spec.Offline, detector: newDetector(rate, tracks), turns: newTurns(rate, tracks, latency),
		lead: newLead(rate, tracks), foreground: newForeground(rate, tracks),
		otherSound: newTurns(rate, tracks, 0), unspoken: make([]bool, tracks), homes: fade.New(tracks, rate, fadeSeconds),
	}
	v.homes[0].Jump(true)
	return v
}

// finish makes the selections, if there are any, and adds unowned sound to a track.
func (v *voices) finish(s *stage, tracks, selections audio.Block, unowned []float32) {
	if len(selections) > 0 {
		fade.Mix(selections[LoudestSelection], v.lead.faders, tracks, 0)
		vec.MulAdd(selections[LoudestSelection], unowned, 1)
		v.foreground.mix(selections, s, tracks, unowned)
		copy(selections[NoiseSelection], s.made.Aside)
	}
	for k := range v.homes {
		v.homes[k].Add(tracks[k], unowned)
	}
	v.detector.history.Add(tracks, 0, len(unowned))
}

// endTick follows the engine's EndTick. home is where unowned sound must go, or -1. Nothing sounds if there
// was only the device's own echo.
func (v *voices) endTick(s *stage, home int, onlyEcho bool, report func(Change)) {
	d := v.detector
	for k := range d.tracks {
		d.tracks[k].bypassPeak, d.tracks[k].independent = s.bypass.peaks[k], s.conditions.Reserved[k]
	}
	d.warn(v.turns, v.offline)
	d.judge(&v.Voices)
	if !v.Known {
		v.Nearest = v.lead.track
	}
	if onlyEcho {
		clear(v.Speaking)
		clear(v.Sounding)
		clear(d.maybeSpeech)
	}
	v.turns.next(v.Speaking, v.Talkers, report)
	for k := range v.unspoken {
		v.unspoken[k] = v.Sounding[k] && !d.maybeSpeech[k] && !v.turns.tracks[k].speaking.Load()
	}
	v.otherSound.next(v.unspoken, nil, nil)
	v.lead.follow(d.maybeSpeech, v.Sounding, d.energy)
	v.foreground.follow(&v.Voices, d, v.turns.ticks*int64(v.turns.tick)-int64(v.turns.lag))
	if home < 0 {
		home = v.Nearest
	}
	for k := range v.homes {
		v.homes[k].Open(k == home%len(v.homes))
	}
}
