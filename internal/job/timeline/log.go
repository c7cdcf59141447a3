package timeline

import (
	"encoding/json"
	"io"
	"sync"
)

// An Event is one line of a Log. Times are in seconds, and tracks and channels count from 1.
type Event struct {
	Time     float64  `json:"time"`
	Kind     string   `json:"event"`
	Track    int      `json:"track,omitempty"`
	Into     int      `json:"into,omitempty"`
	Name     string   `json:"name,omitempty"`
	Channel  int      `json:"channel,omitempty"`
	Fault    string   `json:"fault,omitempty"`
	Where    string   `json:"where,omitempty"`
	Duration float64  `json:"duration,omitempty"`
	Azimuth  *float64 `json:"azimuth,omitempty"`
	Text     string   `json:"text,omitempty"`
}

// A Log passes events on, one at a time, from any goroutine.
// A nil Log discards them.
type Log struct {
	mu   sync.Mutex
	take func(Event) error
	err  error // The first.
}

// NewLog returns a Log that writes JSON lines to w, each at once and whole.
func NewLog(w io.Writer) *Log {
	encoder := json.NewEncoder(w)
	return LogTo(func(e Event) error { return encoder.Encode(e) })
}

// LogTo returns a Log that calls take, until that fails.
func LogTo(take func(Event) error) *Log { return &Log{take: take} }

// Caption logs what was said in a turn.
func (l *Log) Caption(turn Turn, text string, names Names) {
	l.write(Event{Time: turn.Start, Kind: "caption", Track: turn.Track + 1, Name: names.Given(turn.Track), Duration: turn.End - turn.Start, Text: text})
}

func (l *Log) write(e Event) {
	if l == nil {
		return
	}
	e.Time, e.Duration = toMillisecond(e.Time), toMillisecond(e.Duration)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = l.take(e)
	}
}

func (l *Log) failure() error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
