// Package timeline records who spoke when and what went wrong, as RTTM and as JSON lines.
package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/stream/engine"
)

// A Turn is a spell of speech on one track.
type Turn struct {
	Track      int     // Counting from 0.
	Start, End float64 // Seconds, to the millisecond.
	Talker     engine.Talker
}

// A Timeline gathers the turns that a separator finds. It is an audio.Sink of the tracks, which only pace it.
type Timeline struct {
	rate    float64
	news    News
	changes []stream.Change
	merges  []stream.Merge
	tracks  map[engine.Talker]int // That of each talker's latest turn.
	latest  float64               // The time of the latest change.
	merged  map[engine.Talker]stream.Merge
	names   func() Names
	log     *Log
	starts  [stream.MaxSources]float64 // Of each track's latest turn.
	turns   []Turn
	tell    func(Turn)
}

// News is what a stream.Separator tells of its turns.
type News interface {
	Changes([]stream.Change) []stream.Change
	Merges([]stream.Merge) []stream.Merge
}

// New returns an empty Timeline. It writes each start and end of a turn, and each merge, to log, unless that is nil.
// It asks for the names at each of those.
func New(rate int, news News, names func() Names, log *Log) *Timeline {
	return &Timeline{rate: float64(rate), news: news, tracks: make(map[engine.Talker]int), merged: make(map[engine.Talker]stream.Merge), names: names, log: log, tell: func(Turn) {}}
}

// Tell has Write and Close call a function with each turn when it starts, with an infinite end, and again when it ends.
func (t *Timeline) Tell(of func(Turn)) { t.tell = of }

// Write takes in what has changed. It fails if the log has.
func (t *Timeline) Write(audio.Block) error {
	t.changes = t.news.Changes(t.changes[:0])
	for _, c := range t.changes {
		t.note(c)
	}
	t.merges = t.news.Merges(t.merges[:0])
	for _, m := range t.merges {
		t.merged[m.Talker] = m
		if from, spoke := t.tracks[m.Talker]; spoke && from != m.Track {
			t.log.write(Event{Time: t.latest, Kind: "same_talker", Track: from + 1, Into: m.Track + 1, Name: t.name(m.Track)})
		}
	}
	return t.log.failure()
}

// Close takes in the last changes, once the run has ended.
func (t *Timeline) Close() error {
	err := t.Write(nil)
	slices.SortStableFunc(t.turns, func(a, b Turn) int { return cmp.Compare(a.Start, b.Start) })
	return err
}

// Turns returns, after Close, every turn in the order of their starts.
func (t *Timeline) Turns() []Turn { return t.turns }

// WhoSpoke is like Turns, but gives the turns of someone who was taken for a newcomer the track that they
// turned out to have. That is not where their audio went.
func (t *Timeline) WhoSpoke() (turns []Turn) {
	last := make(map[int]int) // By track: the index of its latest turn.
	for _, turn := range t.turns {
		turn = t.Corrected(turn)
		if i, found := last[turn.Track]; found && turn.Start <= turns[i].End && turn.Talker == turns[i].Talker {
			turns[i].End = max(turns[i].End, turn.End)
			continue
		}
		last[turn.Track], turns = len(turns), append(turns, turn)
	}
	return turns
}

// Corrected returns a turn, or part of one, with the track and the talker that WhoSpoke gives it.
func (t *Timeline) Corrected(turn Turn) Turn {
	for m, found := t.merged[turn.Talker]; found; m, found = t.merged[m.Into] {
		turn.Track, turn.Talker = m.Track, m.Into
	}
	return turn
}

func (t *Timeline) note(c stream.Change) {
	at := toMillisecond(float64(c.Frame) / t.rate)
	t.tracks[c.Talker], t.latest = c.Track, max(t.latest, at)
	if c.Speaking {
		t.starts[c.Track] = at
		t.tell(Turn{c.Track, at, math.Inf(1), c.Talker})
		t.log.write(Event{Time: at, Kind: "speech_start", Track: c.Track + 1, Name: t.name(c.Track)})
		return
	}
	t.turns = append(t.turns, Turn{c.Track, t.starts[c.Track], at, c.Talker})
	t.tell(t.turns[len(t.turns)-1])
	t.log.write(Event{Time: at, Kind: "speech_end", Track: c.Track + 1, Name: t.name(c.Track), Duration: at - t.starts[c.Track]})
}

// name returns that of a track, for the log.
func (t *Timeline) name(track int) string {
	if t.log == nil || t.names == nil {
		return ""
	}
	return t.names().Given(track)
}

func toMillisecond(seconds float64) float64 { return math.Round(1000*seconds) / 1000 }
