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
)

// A Change is the start or the end of a turn on one track.
type Change struct {
	Track    int // Counting from 0.
	Speaking bool

	// Talker is whose turn it is, or zero if the engine cannot tell. See [Separator.Merges].
	Talker engine.Talker

	// Frame is when it happened. It lies in the past, since a start takes about 0.1 s to confirm and an
	// end 1.6 s. An Activity counts the frames of the tracks, and a Separator those of the microphones.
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
	talker      engine.Talker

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
		t.first = ts.ticks - 1
	}
	t.voiced++
	switch {
	case t.voiced == onsetTicks:
		t.active.Add(ts.ticks - t.first)
		ts.change(track, true, t.first, report)
	case t.voiced > onsetTicks:
		t.active.Add(ts.ticks - t.last)
	}
	t.last = ts.ticks
}

func (ts *turns) end(track int, report func(Change)) {
	t := &ts.tracks[track]
	if t.voiced >= onsetTicks {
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
