package stream

import (
	"sync/atomic"

	"github.com/demix-audio/demix/stream/engine"
)

// A Merge says that two talkers have turned out to be one.
type Merge = engine.Merge

// A queue carries news from the audio path to one other goroutine. When it is full, which takes minutes
// of talk that nobody asks about, more is dropped.
type queue[T any] struct {
	ring          [1024]T
	written, read atomic.Int64
}

func (q *queue[T]) push(news T) {
	if n := q.written.Load(); n-q.read.Load() < int64(len(q.ring)) {
		q.ring[n%int64(len(q.ring))] = news
		q.written.Add(1)
	}
}

func (q *queue[T]) drain(dst []T) []T {
	for ; q.read.Load() < q.written.Load(); q.read.Add(1) {
		dst = append(dst, q.ring[q.read.Load()%int64(len(q.ring))])
	}
	return dst
}

// Changes appends to dst the starts and ends of turns since the last call. They come from the engine if it
// knows who speaks. One goroutine at a time may call it, and should at least once a minute of audio.
func (s *Separator) Changes(dst []Change) []Change { return s.changes.drain(dst) }

// BackgroundChanges is like Changes, for the sources that the ForegroundSelection leaves out.
func (s *Separator) BackgroundChanges(dst []BackgroundChange) []BackgroundChange {
	return s.voices.foreground.changes.drain(dst)
}

// Merges is like Changes, for talkers who were taken for newcomers. Their audio stays on the track that it
// went to, but their turns, also those that Changes is yet to end, are the known talker's.
func (s *Separator) Merges(dst []Merge) []Merge { return s.merges.drain(dst) }

// EndTurns ends those that are open, after the last call to Process and on its goroutine. Run does so itself.
func (s *Separator) EndTurns() { s.voices.turns.finish(s.report) }
