package stream

import (
	"sync/atomic"

	"github.com/demix-audio/demix/internal/dsp/floor"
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

// next takes one tick, and calls report, unless it is nil, for each change.
func (ts *turns) next(speaking []bool, report func(Change)) {
	ts.ticks++
	for k := range ts.tracks {
		t := &ts.tracks[k]
		switch quiet := ts.ticks - t.last; {
		case speaking[k]:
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
	switch t.voiced++; {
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
	if ts.tracks[track].speaking.Store(speaking); report != nil {
		report(Change{Track: track, Speaking: speaking, Frame: max(0, tick*int64(ts.tick)-int64(ts.lag))})
	}
}

// A changeQueue carries Changes from the audio path to one other goroutine. When it is full, which takes
// minutes of talk that nobody asks about, new ones are dropped.
type changeQueue struct {
	ring          [1024]Change
	written, read atomic.Int64
}

func (q *changeQueue) push(c Change) {
	if n := q.written.Load(); n-q.read.Load() < int64(len(q.ring)) {
		q.ring[n%int64(len(q.ring))] = c
		q.written.Add(1)
	}
}

// Changes appends to dst the starts and ends of turns since the last call. They come from the engine if it
// knows who speaks. One goroutine at a time may call it, and should at least once a minute of audio.
func (s *Separator) Changes(dst []Change) []Change {
	q := &s.changes
	for ; q.read.Load() < q.written.Load(); q.read.Add(1) {
		dst = append(dst, q.ring[q.read.Load()%int64(len(q.ring))])
	}
	return dst
}
