package stream

import "github.com/demix-audio/demix/audio"

// Activity finds the turns in any tracks, by listening to them. A turn includes the pauses between its
// words. Steady noise and the leakage of another track do not count.
//
// A Separator knows the turns of its own tracks better: see [Separator.Changes].
type Activity struct {
	clock    clock
	detector *detector
	turns    *turns
	speaking []bool
}

// NewActivity returns a detector for the given number of tracks.
func NewActivity(rate, tracks int) *Activity {
	return &Activity{clock{tick: rate / ticksPerSecond}, newDetector(rate, tracks), newTurns(rate, tracks, 0), make([]bool, tracks)}
}

// Speaking reports whether a track is in a turn.
func (a *Activity) Speaking(track int) bool { return a.turns.tracks[track].speaking.Load() }

// Process hears the next frames of the tracks, and calls report, unless it is nil, for each change.
func (a *Activity) Process(tracks audio.Block, report func(Change)) {
	for done := 0; done < tracks.Frames(); {
		n := min(tracks.Frames()-done, a.clock.room())
		a.detector.history.Add(tracks, done, n)
		if a.clock.advance(n) {
			a.detector.judge(a.speaking)
			a.turns.next(a.speaking, nil, report)
		}
		done += n
	}
}

// Finish ends the open turns, after the last call to Process and on its goroutine.
func (a *Activity) Finish(report func(Change)) { a.turns.finish(report) }
