// Package benchreport holds what the bench commands measured, and prints it as tables.
package benchreport

import (
	"fmt"
	"io"
	"strings"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
)

// A Report is also fit to be written as JSON.
type Report interface {
	Print(w io.Writer) error
}

// A Setup says what a run separated, and where.
type Setup struct {
	Machine    bench.Machine `json:"machine"`
	Engine     string        `json:"engine"`
	Mics       int           `json:"mics"`
	Talkers    int           `json:"talkers"`
	References int           `json:"references"`
	Rate       int           `json:"rate_hz"`
	Delay      float64       `json:"delay_setting_ms"`
}

func (s Setup) describe() string {
	return fmt.Sprintf("Job: %s engine, %d microphones, %d talkers%s, %d Hz, --delay %gms",
		s.Engine, s.Mics, s.Talkers, playback(s.References), s.Rate, s.Delay)
}

func playback(references int) string {
	if references == 0 {
		return ""
	}
	return ", a loudspeaker with its reference"
}

// row adds a label and a cell for each item.
func row[T any](t console.Table, label string, items []T, cell func(T) string) {
	cells := []any{label}
	for _, item := range items {
		cells = append(cells, cell(item))
	}
	t.Row("%s"+strings.Repeat("\t%s", len(items)), cells...)
}
