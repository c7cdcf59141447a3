package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream/engine"
)

// Activity finds the turns in any tracks, by listening to them. A turn includes the pauses between its
// words. Only speech counts: not music, noise, or the leakage of another track.
//
// A Separator knows the turns of its own tracks better: see [Separator.Changes].
type Activity struct {
	clock    clock
	detector *detector
	turns    *turns
	voices   engine.Voices
}

// NewActivity returns a detector for the given number of tracks.
func NewActivity(rate, tracks int) *Activity {
	return &Activity{clock{tick: rate / ticksPerSecond}, newDetector(rate, tracks), newTurns(rate, tracks, 0), engine.NewVoices(tracks)}
}

// Speaking reports whether a track is in a turn.
func (a *Activity) Speaking(track int) bool { return a.turns.tracks[track].speaking.Load() }

// Process hears the next frames of the tracks, and calls report, unless it is nil, for each change.
func (a *Activity) Process(tracks audio.Block, report func(Change)) {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, a.clock.room())
		a.detector.history.Add(tracks, done, n)
		if a.clock.advance(n) {
			a.detector.warn(a.turns, false)
			a.detector.judge(&a.voices)
			a.turns.next(a.voices.Speaking, nil, report)
		}
		done += n
	}
}

// Finish ends the open turns, after the last call to Process and on its goroutine.
func (a *Activity) Finish(report func(Change)) { a.turns.finish(report) }
