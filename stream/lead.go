package stream

import (
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/level"
)

// In ticks.
const (
	// The lead keeps the floor, even while others speak, until they have paused for yieldTicks.
	yieldTicks = 40

	// Someone who has been silent that long takes it after a pause of only handTicks, if they started
	// at most earlyTicks before that pause. So does a voice that the engine moves to another track.
	handTicks, earlyTicks = 4, 8

	// After a pause of waitTicks, the silent are let through in case one of them starts.
	waitTicks = 12

	// startTicks is how long their start lasts. If the last lead goes on meanwhile, both are heard.
	startTicks = 60
)

// A track that is this far under another's recent peak is not what there is to hear.
const drownedRatio = 0.01

// A lead chooses the tracks that make up Loudest: one, apart from moments. It stays put between words.
// While the lead pauses, everyone who is silent is let through, so that no turn loses its first sound.
// Other sound, such as music, waits for a longer pause, or it would come and go between words.
type lead struct {
	track, last int
	since       int   // Ticks for which it has led.
	quiet, busy []int // Ticks since each track spoke, and since it began to.
	otherQuiet  []int // Ticks since it had other sound.
	peaks       []level.Peak
	faders      []fade.Fader
}

func newLead(rate, tracks int) *lead {
	l := &lead{
		since: startTicks, quiet: make([]int, tracks), busy: make([]int, tracks), otherQuiet: make([]int, tracks),
		peaks: make([]level.Peak, tracks), faders: fade.New(tracks, rate, fadeSeconds),
	}
	for k := range l.quiet {
		l.quiet[k], l.otherQuiet[k] = yieldTicks, yieldTicks
	}
	l.faders[0].Jump(true)
	return l
}

// follow ends a tick. energy is that of each track in it.
func (l *lead) follow(speaking, sounding []bool, energy []float64) {
	l.since++
	rival, loudest := -1, l.track
	for k, speaks := range speaking {
		l.peaks[k].Follow(energy[k], leakDecay)
		l.quiet[k]++
		l.busy[k]++
		l.otherQuiet[k]++
		if sounding[k] && !speaks {
			l.otherQuiet[k] = 0
		}
		if speaks {
			if l.quiet[k] > yieldTicks {
				l.busy[k] = 0
			}
			l.quiet[k] = 0
		}
		if k != l.track && speaks && (rival < 0 || energy[k] > energy[rival]) {
			rival = k
		}
		if l.peaks[k] > l.peaks[loudest] {
			loudest = k
		}
	}
	pause := l.quiet[l.track]
	switch {
	case rival >= 0 && (pause >= yieldTicks || pause >= handTicks && (l.busy[rival] < pause+earlyTicks || l.returning(rival))):
		l.give(rival)
	case pause >= yieldTicks && l.peaks[l.track] < drownedRatio*l.peaks[loudest]: // By other sound.
		l.give(loudest)
	}
	for k := range l.faders {
		wait := waitTicks
		if l.otherQuiet[k] < yieldTicks {
			wait = yieldTicks
		}
		waiting := l.quiet[l.track] >= wait && l.quiet[k] >= yieldTicks
		l.faders[k].Open(k == l.track || l.returning(k) || waiting)
	}
}

func (l *lead) returning(track int) bool {
	return track == l.last && l.since < startTicks && l.quiet[track] < yieldTicks
}

func (l *lead) give(track int) { l.last, l.track, l.since = l.track, track, 0 }
