// Package timeline records who spoke when and what went wrong, as RTTM and as JSON lines.
package timeline

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream"
)

const (
	// learningSeconds bounds the time from a new talker's first word to their own track.
	learningSeconds = 3

	never = -1 // As a time.
)

// A Turn is a spell of speech on one track.
type Turn struct {
	Track      int     // Counting from 0.
	Start, End float64 // Seconds, to the millisecond.
}

// A Timeline is an audio.Sink of all tracks that finds their turns.
type Timeline struct {
	// Offline says that the separator listened ahead, so that its tracks hold each talker's first words.
	Offline bool

	rate     float64
	activity *stream.Activity
	log      *Log
	starts   []float64 // Of each track's latest turn.
	turns    []Turn

	frames int64
	opened []float64 // When each track's first sound came.
}

// New returns an empty Timeline. It writes each start and end of a turn to log, unless that is nil.
func New(rate, tracks int, log *Log) *Timeline {
	return &Timeline{
		rate: float64(rate), activity: stream.NewActivity(rate, tracks), log: log,
		starts: slices.Repeat([]float64{never}, tracks), opened: slices.Repeat([]float64{never}, tracks),
	}
}

// Write hears the next frames of the tracks. It fails if the log has.
func (t *Timeline) Write(tracks audio.Block) error {
	for k, samples := range tracks {
		if t.opened[k] != never {
			continue
		}
		if i := slices.IndexFunc(samples, func(v float32) bool { return v != 0 }); i >= 0 {
			t.opened[k] = float64(t.frames+int64(i)) / t.rate
		}
	}
	t.frames += int64(tracks.Frames())
	t.activity.Process(tracks, t.note)
	return t.log.failure()
}

// Close ends the open turns.
func (t *Timeline) Close() error {
	t.activity.Finish(t.note)
	slices.SortStableFunc(t.turns, func(a, b Turn) int { return cmp.Compare(a.Start, b.Start) })
	return t.log.failure()
}

// Turns returns, after Close, every turn in the order of their starts.
func (t *Timeline) Turns() []Turn { return t.turns }

func (t *Timeline) note(c stream.Change) {
	at := toMillisecond(float64(c.Frame) / t.rate)
	if c.Speaking {
		if t.starts[c.Track] == never && !t.Offline {
			at = t.arrival(c.Track, at)
		}
		t.starts[c.Track] = at
		t.log.write(event{Time: at, Event: "speech_start", Track: c.Track + 1})
		return
	}
	t.turns = append(t.turns, Turn{c.Track, t.starts[c.Track], at})
	t.log.write(event{Time: at, Event: "speech_end", Track: c.Track + 1, Duration: at - t.starts[c.Track]})
}

// arrival returns when the talker began whose track first speaks at the given time. A spare track
// opens only once they have been learned. Until then they come out of the others, where they start
// a turn.
func (t *Timeline) arrival(track int, heard float64) float64 {
	if latest := slices.Max(t.starts); latest != never && latest < t.opened[track] && heard-latest < learningSeconds {
		return latest
	}
	return heard
}

func toMillisecond(seconds float64) float64 { return math.Round(1000*seconds) / 1000 }

// WriteRTTM writes a line for each turn. White space separates RTTM's fields, and there is no way
// to quote it, so underscores take its place in the recording's name.
func WriteRTTM(w io.Writer, recording string, turns []Turn) error {
	id := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, cmp.Or(recording, "_"))
	lines := bufio.NewWriter(w)
	for _, turn := range turns {
		_, _ = fmt.Fprintf(lines, "SPEAKER %s 1 %.3f %.3f <NA> <NA> track-%d <NA> <NA>\n", // Flush has the error.
			id, turn.Start, turn.End-turn.Start, turn.Track+1)
	}
	return lines.Flush()
}
