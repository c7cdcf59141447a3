package stream

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// speechSeconds is the longest that speech goes without a dip, and so how long noise takes to be steady.
	speechSeconds = 2

	// A track that starts with gatedTicks of digital silence, while others have sound, is gated. It then starts
	// with a word, which its meter would take for noise for firstWordSeconds.
	gatedTicks, firstWordSeconds = 2 * ticksPerSecond, 0.5

	// A track's own sound is at least this share of any other track's recent peak, and so is its own speech.
	overLeakage = 0.3

	// leakSeconds is how long that peak takes to fall by e. It is slower than an echo dies.
	leakSeconds = 0.08
)

var leakDecay = level.Decay(1.0/ticksPerSecond, leakSeconds)

// A detector hears which tracks sound and which speak, where an engine cannot say. Steady noise and the
// leakage of another track are neither.
type detector struct {
	tick    int
	history *stft.History
	tracks  []detectedTrack
	view    audio.Block

	energy []float64 // [track]: in the last tick.

	// maybeSpeech marks the tracks that speak, and those whose sound is too new to tell.
	maybeSpeech []bool
}

type detectedTrack struct {
	bypassPeak  float32 // In this tick, of the sound on it that the engine has not heard.
	independent bool    // It is a channel that shares no sound, so nothing leaks into it or out of it.

	meter  *floor.Meter
	model  *speechModel
	judged bool // In this tick, the engine's word is not enough.
	sounds bool // It has more than steady noise, which may be leakage.

	recent                level.Mean // Energy in a tick, beyond the noise.
	soundPeak, speechPeak level.Peak // Of that, and of the part that may be speech.

	waited          int // Ticks for which only others had sound, before its first, up to gatedTicks.
	unspoken, quiet int // Ticks: of its own sound since it last spoke or was long silent, and since that sound.
}

func newDetector(rate, tracks int) *detector {
	d := &detector{
		tick: rate / ticksPerSecond, tracks: make([]detectedTrack, tracks), view: make(audio.Block, 1),
		energy: make([]float64, tracks), maybeSpeech: make([]bool, tracks),
	}
	for k := range d.tracks {
		d.tracks[k] = detectedTrack{meter: floor.NewMeter(rate, 1, speechSeconds, false), model: newSpeechModel(rate)}
	}
	d.history = stft.NewSparseHistory(tracks, catchUpTicks*d.tick)
	return d
}

// judge ends a tick. If v is Known, it only adds what has passed the engine by.
func (d *detector) judge(v *engine.Voices) {
	if !v.Known {
		clear(v.Speaking)
		clear(v.Sounding)
	}
	for k := range d.tracks {
		d.measure(k, v)
	}
	for k := range d.tracks {
		t := &d.tracks[k]
		var leakedSound, leakedSpeech float64
		if t.sounds {
			leakedSound, leakedSpeech = d.leakage(k)
		}
		v.Sounding[k] = v.Sounding[k] || t.sounds && t.recent.Value >= leakedSound
		wanted := t.sounds && t.recent.Value >= leakedSpeech // Speech counts even under another track's music.
		t.model.next(d.history.Last(k, catchUpTicks*d.tick), wanted)
		v.Speaking[k] = v.Speaking[k] || wanted && t.model.speaks && t.recent.Value*t.model.share >= leakedSpeech
		t.count(v.Sounding[k], v.Speaking[k])
		d.maybeSpeech[k] = v.Speaking[k] || v.Sounding[k] && !t.otherSound()
	}
}

// warn tells the turns where the model's verdicts need more proof. It precedes judge, since speech ends other sound.
func (d *detector) warn(ts *turns, offline bool) {
	for k := range d.tracks {
		t := &d.tracks[k]
		ts.tracks[k].otherSound, ts.tracks[k].patient = t.judged && t.otherSound(), t.judged && offline
	}
}

// measure updates the levels of one track. It costs little where the engine's word is enough.
func (d *detector) measure(track int, v *engine.Voices) {
	t, x := &d.tracks[track], d.history.Last(track, d.tick)
	var energy float64
	if !d.history.Silent(track) {
		energy = float64(vec.Dot(x, x))
	}
	d.energy[track] = energy
	t.judged, t.sounds = !v.Known || t.mostlyBypassed(x), false
	if t.judged && energy > 0 {
		d.view[0] = d.history.Last(track, t.meter.Frames())
		t.meter.Hear(d.view)
		t.sounds = true
		if firstWord := t.waited >= gatedTicks && t.meter.Heard() < firstWordSeconds; !firstWord {
			t.sounds, energy = t.meter.Sounds, energy*t.meter.Share
		}
	} else if energy == 0 && t.waited < gatedTicks && t.meter.Heard() == 0 && slices.Max(d.energy) > 0 {
		t.waited++
	}
	const smoothTicks = 3
	t.recent.Add(energy, 1, smoothTicks)

	speech := t.recent.Value
	switch {
	case t.model.speaks:
		speech *= t.model.share
	case t.otherSound():
		speech = 0
	}
	t.soundPeak.Follow(t.recent.Value, leakDecay)
	t.speechPeak.Follow(speech, leakDecay)
}

// leakage returns the most energy that the other tracks' sound, and their speech, may have put on one.
func (d *detector) leakage(track int) (sound, speech float64) {
	for k := range d.tracks {
		if other := &d.tracks[k]; k != track && !other.independent && !d.tracks[track].independent {
			sound, speech = max(sound, float64(other.soundPeak)), max(speech, float64(other.speechPeak))
		}
	}
	return overLeakage * sound, overLeakage * speech
}

// mostlyBypassed takes the track's last tick. A silent line leaves its track to the engine, which knows what it put there.
func (t *detectedTrack) mostlyBypassed(x []float32) bool {
	return t.bypassPeak > 0 && 2*t.bypassPeak > vec.Peak(x)
}

func (t *detectedTrack) count(sounding, speaking bool) {
	t.quiet++
	if sounding {
		t.unspoken, t.quiet = t.unspoken+1, 0
	}
	if speaking || t.quiet > hangoverTicks {
		t.unspoken = 0
	}
}

// otherSound reports whether the track has sounded for too long without speech to be starting a word.
func (t *detectedTrack) otherSound() bool { return t.unspoken > recogniseTicks }

// A clock cuts a stream into ticks.
type clock struct{ tick, phase int }

func (c *clock) room() int { return c.tick - c.phase }

// advance reports whether n frames, at most room, have ended a tick.
func (c *clock) advance(n int) bool {
	c.phase = (c.phase + n) % c.tick
	return c.phase == 0
}
