// Package timeline records who spoke when and what went wrong, as RTTM and as JSON lines.
package timeline

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
)

// A Turn is a spell of speech on one track.
type Turn struct {
	Track      int     // Counting from 0.
	Start, End float64 // Seconds, to the millisecond.
}

// A Timeline gathers the turns that a separator finds. It is an audio.Sink of the tracks, which only pace it.
type Timeline struct {
	rate    float64
	ask     func([]stream.Change) []stream.Change
	changes []stream.Change
	names   Names
	log     *Log
	starts  [stream.MaxSources]float64 // Of each track's latest turn.
	turns   []Turn
}

// New returns an empty Timeline, which learns from a separator's Changes method. It writes each start
// and end of a turn to log, unless that is nil.
func New(rate int, changes func([]stream.Change) []stream.Change, names Names, log *Log) *Timeline {
	return &Timeline{rate: float64(rate), ask: changes, names: names, log: log}
}

// Write takes in what has changed. It fails if the log has.
func (t *Timeline) Write(audio.Block) error {
	t.changes = t.ask(t.changes[:0])
	for _, c := range t.changes {
		t.note(c)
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

func (t *Timeline) note(c stream.Change) {
	at := toMillisecond(float64(c.Frame) / t.rate)
	if c.Speaking {
		t.starts[c.Track] = at
		t.log.write(event{Time: at, Event: "speech_start", Track: c.Track + 1, Name: t.names.Given(c.Track)})
		return
	}
	t.turns = append(t.turns, Turn{c.Track, t.starts[c.Track], at})
	t.log.write(event{Time: at, Event: "speech_end", Track: c.Track + 1, Name: t.names.Given(c.Track), Duration: at - t.starts[c.Track]})
}

func toMillisecond(seconds float64) float64 { return math.Round(1000*seconds) / 1000 }

// WriteRTTM writes a line for each turn.
func WriteRTTM(w io.Writer, recording string, turns []Turn, names Names) error {
	lines := bufio.NewWriter(w)
	for _, turn := range turns {
		_, _ = fmt.Fprintf(lines, "SPEAKER %s 1 %.3f %.3f <NA> <NA> %s <NA> <NA>\n", // Flush has the error.
			AsField(cmp.Or(recording, "_")), turn.Start, turn.End-turn.Start, AsField(names.Of(turn.Track)))
	}
	return lines.Flush()
}
