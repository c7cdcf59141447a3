package timeline

import (
	"encoding/json"
	"io"
	"sync"
)

// An event is one line of a Log. Times are in seconds, and tracks and channels count from 1.
type event struct {
	Time     float64  `json:"time"`
	Event    string   `json:"event"`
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

// A Log writes events as JSON lines, each at once and whole, from any goroutine.
// A nil Log discards them.
type Log struct {
	mu      sync.Mutex
	encoder *json.Encoder
	err     error // The first.
}

// NewLog returns a Log that writes to w.
func NewLog(w io.Writer) *Log { return &Log{encoder: json.NewEncoder(w)} }

// Caption logs what was said in a turn.
func (l *Log) Caption(turn Turn, text string, names Names) {
	l.write(event{Time: turn.Start, Event: "caption", Track: turn.Track + 1, Name: names.Given(turn.Track), Duration: turn.End - turn.Start, Text: text})
}

func (l *Log) write(e event) {
	if l == nil {
		return
	}
	e.Time, e.Duration = toMillisecond(e.Time), toMillisecond(e.Duration)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = l.encoder.Encode(e)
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
