package stream

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/dsp/backdrop"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// A track is background if it has sounded, with its short pauses, for over backgroundShare of the last
	// backgroundSeconds, or of all time so far. It stays so until that falls under foregroundShare.
	backgroundSeconds                = 40
	backgroundShare, foregroundShare = 0.8, 0.5

	// patienceSeconds is the least time in turns that makes a track background. Commands are shorter.
	patienceSeconds = 5.5

	// A track with under faintShare of a background's energy, over faintSeconds, holds only that one's echoes.
	// Were it background too, the words of whoever stands there would be lost.
	faintSeconds = 1.0
	faintShare   = 0.1

	// openingTicks is how long an engine may take to find a source that sounds from the start.
	openingTicks = 2 * ticksPerSecond
)

// A foreground makes ForegroundSelection from all tracks but those that sound all the time. While there is
// just one of those, it filters that source off the microphones instead: the engine leaves a brief talker
// on its track until it has found them, which would lose their words.
type foreground struct {
	spells     *turns // In which a track has a voice, or any other source.
	sounding   []bool
	shares     []level.Mean
	levels     []level.Mean // Energy in a tick.
	background []bool
	faders     []fade.Fader // The tracks, unowned sound, and what is filtered.
	parts      audio.Block  // The same.

	filter   *backdrop.Filter // Nil offline, where the engine knows everyone, or if there is no time for it.
	mics     int              // How many of them it takes.
	mode     backdrop.Mode
	filtered []float32

	kept *conduit.Mailbox[background] // For SaveRoom.
}

// newForeground takes the frames by which the tracks run behind the engine's input.
func newForeground(spec engine.Spec, tracks, latency int) *foreground {
	f := &foreground{
		spells: newTurns(spec.Rate, tracks, 0), sounding: make([]bool, tracks),
		shares: make([]level.Mean, tracks), levels: make([]level.Mean, tracks), background: make([]bool, tracks), faders: fade.New(tracks+2, spec.Rate, fadeSeconds),
		parts: make(audio.Block, tracks+2), mics: min(spec.Mics, backdrop.MostMics), filtered: make([]float32, spec.Rate/ticksPerSecond),
	}
	for k := range tracks + 1 {
		f.faders[k].Jump(true)
	}
	if !spec.Offline && tracks > 1 && float64(latency) >= backdrop.LeastDelay*float64(spec.Rate) {
		f.filter = backdrop.New(spec.Rate, f.mics, latency)
	}
	f.kept = conduit.NewMailbox(f.newBackground)
	return f
}

// hear takes the engine's input, within one tick.
func (f *foreground) hear(mics audio.Block, c *engine.Conditions) {
	if f.filter != nil {
		f.filter.Prepare(f.mode, c.Usable, c.Hold)
		f.filter.Process(f.filtered[:mics.Frames()], mics[:f.mics])
	}
}

// mix follows hear.
func (f *foreground) mix(dst []float32, tracks audio.Block, unowned []float32) {
	fade.Mix(dst, f.faders, append(append(f.parts[:0], tracks...), unowned, f.filtered), 0)
}

// follow ends a tick. energy is each track's in it, and bypassed marks those that hold more than the engine's sound.
func (f *foreground) follow(v *engine.Voices, energy []float64, bypassed []bool) {
	for k, speaking := range v.Speaking {
		f.sounding[k] = speaking || v.Sounding[k]
	}
	ts := f.spells
	ts.next(f.sounding, nil, nil)

	var faint float64
	for k := range f.levels {
		f.levels[k].Add(energy[k], 1.0/ticksPerSecond, faintSeconds)
		if f.background[k] {
			faint = max(faint, faintShare*f.levels[k].Value)
		}
	}
	for k := range f.shares {
		share, sounds := &f.shares[k], 0.0
		if ts.tracks[k].speaking.Load() && f.levels[k].Value >= faint {
			sounds = 1
		}
		if sounds > 0 || ts.ticks > openingTicks {
			share.Add(sounds, 1.0/ticksPerSecond, backgroundSeconds)
		}
		f.background[k] = share.Value >= foregroundShare && f.background[k] || share.Value > backgroundShare && share.Value*share.Weight > patienceSeconds
	}
	f.choose(slices.Contains(bypassed, true))
	if ts.ticks%ticksPerSecond == 0 {
		f.remember(f.kept.Draft())
		f.kept.Post()
	}
}

// choose sets the mode and the faders.
func (f *foreground) choose(bypassing bool) {
	if len(f.shares) == 1 { // Everyone shares that track.
		return
	}
	constant, suspect := 0, false
	for k, share := range f.shares {
		suspect = suspect || share.Value >= foregroundShare
		if f.background[k] {
			constant++
		}
	}
	switch {
	case f.filter != nil && f.filter.Knows() && constant == 1 && !bypassing:
		f.mode = backdrop.Filtering
	case suspect:
		f.mode = backdrop.Learning
	default:
		f.mode = backdrop.Idle
	}
	filtering := f.mode == backdrop.Filtering
	for k, background := range f.background {
		f.faders[k].Open(!filtering && !background)
	}
	f.faders[len(f.background)].Open(!filtering)
	f.faders[len(f.background)+1].Open(filtering)
}
