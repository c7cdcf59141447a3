package stream

import (
	"sync/atomic"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/stream/engine"
)

// Speech is judged in ticks of 10 ms.
const (
	ticksPerSecond = floor.TicksPerSecond
	onsetTicks     = 12  // Speech needed to start a turn. Clicks and stray leakage are shorter.
	onsetGapTicks  = 40  // A longer gap discards speech that has not yet started a turn.
	hangoverTicks  = 160 // A shorter pause is part of the turn.
	tailTicks      = 25  // A turn ends this long after its last speech, for the soft end of a word.

	// The speech model can take a moment of music for a word. So amid other sound, a track's first turn needs this much speech.
	sureTicks = 80
)

// A Change is the start or the end of a turn on one track.
type Change struct {
	Track    int // Counting from 0.
	Speaking bool

	// Talker is whose turn it is, or zero if the engine cannot tell. See [Separator.Merges].
	Talker engine.Talker

	// Frame is when it happened. It lies in the past, since a start takes about 0.1 s to confirm and an
	// end 1.6 s. A track's first start may take longer amid other sound, or offline. An Activity counts the
	// frames of the tracks, and a Separator those of the microphones.
	Frame int64
}

// turns joins the ticks in which each track speaks into turns, which include the pauses between words.
type turns struct {
	tick, lag int // Frames in a tick, and by which the tracks run behind the time that Changes give.
	ticks     int64
	tracks    []turn
}

type turn struct {
	voiced      int   // Ticks of speech since first.
	first, last int64 // Ticks: where this speech began, and just after it was last heard.
	needed      int   // The ticks of speech that start this turn.
	talker      engine.Talker

	// Set from outside, before a tick, where it is the speech model that decides.
	otherSound bool // The track has had it since it last spoke.
	patient    bool // There is time to hear whether that follows.

	speaking atomic.Bool
	active   atomic.Int64 // Ticks in all turns so far.
}

func newTurns(rate, tracks, lag int) *turns {
	return &turns{tick: rate / ticksPerSecond, lag: lag, tracks: make([]turn, tracks)}
}

// activeFrames returns the length of all of a track's turns so far.
func (ts *turns) activeFrames(track int) int64 {
	return ts.tracks[track].active.Load() * int64(ts.tick)
}

// next takes one tick, and calls report for each change. talkers and report may be nil.
func (ts *turns) next(speaking []bool, talkers []engine.Talker, report func(Change)) {
	ts.ticks++
	for k := range ts.tracks {
		t := &ts.tracks[k]
		switch quiet := ts.ticks - t.last; {
		case speaking[k]:
			if talkers != nil && talkers[k] != t.talker {
				ts.end(k, report)
				t.talker = talkers[k]
			}
			ts.hearSpeech(k, report)
		case quiet > hangoverTicks || quiet > onsetGapTicks && t.voiced < onsetTicks:
			ts.end(k, report)
		case quiet > onsetGapTicks && !t.otherSound && !t.speaking.Load():
			ts.start(k, report)
		}
	}
}

func (ts *turns) finish(report func(Change)) {
	for k := range ts.tracks {
		ts.end(k, report)
	}
}

func (ts *turns) hearSpeech(track int, report func(Change)) {
	t := &ts.tracks[track]
	if t.voiced == 0 {
		t.first, t.needed = ts.ticks-1, onsetTicks
		if t.active.Load() == 0 && (t.otherSound || t.patient) {
			t.needed = sureTicks
		}
	}
	if t.speaking.Load() {
		t.active.Add(ts.ticks - t.last)
	}
	t.voiced, t.last = t.voiced+1, ts.ticks
	if t.voiced == t.needed && !t.speaking.Load() {
		ts.start(track, report)
	}
}

func (ts *turns) start(track int, report func(Change)) {
	t := &ts.tracks[track]
	t.active.Add(t.last - t.first)
	ts.change(track, true, t.first, report)
}

func (ts *turns) end(track int, report func(Change)) {
	t := &ts.tracks[track]
	if t.speaking.Load() {
		end := min(t.last+tailTicks, ts.ticks)
		t.active.Add(end - t.last)
		ts.change(track, false, end, report)
	}
	t.voiced = 0
}

func (ts *turns) change(track int, speaking bool, tick int64, report func(Change)) {
	t := &ts.tracks[track]
	t.speaking.Store(speaking)
	if report != nil {
		report(Change{Track: track, Speaking: speaking, Talker: t.talker, Frame: max(0, tick*int64(ts.tick)-int64(ts.lag))})
	}
}
