package analysis

import (
	"io"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
)

// A Heart is the beats that were found.
type Heart struct {
	ECG        *string `json:"ecg"` // The channel that timed them, or nil for their rhythm.
	Beats      int     `json:"beats"`
	PerMinute  float64 `json:"per_minute"`
	Subtracted bool    `json:"mean_beat_subtracted"` // From the components that stay.
}

// A summaryFile is a Summary for programs. Times are in seconds, numbers count from 1, and what is unknown is null.
type summaryFile struct {
	Input      string             `json:"input"`
	Samples    int                `json:"samples"`
	Rate       *float64           `json:"rate"`
	Duration   *float64           `json:"duration"`
	Channels   []string           `json:"channels"`
	Carried    []string           `json:"carried"`
	Method     string             `json:"method"`
	Components []componentSummary `json:"components"`
	Removed    []int              `json:"removed"`
	Heart      *Heart             `json:"heart"`
	Facts      []string           `json:"facts"`
	Notes      []string           `json:"notes"`
	Warnings   []string           `json:"warnings"`
}

type componentSummary struct {
	Component  int     `json:"component"`
	TakenFor   *Kind   `json:"taken_for"`
	Removed    bool    `json:"removed"`
	Reason     string  `json:"reason"`
	Strongest  string  `json:"strongest_at"`
	Share      float64 `json:"variance_share"`
	Kurtosis   float64 `json:"kurtosis"`
	Negentropy float64 `json:"negentropy"`
	Ambiguous  bool    `json:"ambiguous"`
}

// WriteJSON writes the summary for programs.
func (s Summary) WriteJSON(w io.Writer) error {
	list := func(items []string) []string { return append([]string{}, items...) }
	f := summaryFile{
		Input: s.Input, Samples: s.Samples, Channels: s.Channels, Carried: list(s.Carried), Method: methodNames[s.Method],
		Removed: []int{}, Heart: s.Heart, Facts: list(s.Facts), Notes: list(s.Notes), Warnings: list(s.Warnings),
	}
	if s.Rate > 0 {
		f.Rate, f.Duration = &s.Rate, new(float64(s.Samples)/s.Rate)
	}
	for k, c := range s.Components {
		next := componentSummary{k + 1, nil, c.Removed, c.Reason, c.Strongest, c.Share, c.Kurtosis, c.Negentropy, c.Ambiguous}
		if c.Kind != "" {
			next.TakenFor = &c.Kind
		}
		if c.Removed {
			f.Removed = append(f.Removed, k+1)
		}
		f.Components = append(f.Components, next)
	}
	return console.WriteJSON(w, f)
}
