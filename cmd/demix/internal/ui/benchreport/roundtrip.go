package benchreport

import (
	"io"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job/status"
)

// RoundTrip holds the delay through a loop-back.
type RoundTrip struct {
	Setup
	Input     string          `json:"input"`
	Output    string          `json:"output"`
	Buffer    float64         `json:"buffer_ms"`
	RoundTrip bench.RoundTrip `json:"round_trip"`
	Dropouts  int             `json:"dropouts"`
}

// Print writes the table.
func (r RoundTrip) Print(w io.Writer) error {
	t := console.NewTable(w)
	t.Row("%s", r.describe())
	t.Row("Devices: from %q to %q, --buffer %gms\n", r.Output, r.Input, r.Buffer)
	t.Row("Round trip of a bare pass-through\t%6.1f ms", r.RoundTrip.PassThrough)
	t.Row("Round trip through demix\t%6.1f ms", r.RoundTrip.Separated)
	t.Row("Added by demix\t%6.1f ms", r.RoundTrip.Added)
	if r.Dropouts > 0 {
		t.Row("\nThe audio broke up %s, which changes the delay. Raise --buffer and measure again.", status.Times(r.Dropouts))
	}
	return t.Flush()
}
