package benchreport

import (
	"fmt"
	"io"
	"time"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
)

// Latency holds a run for each block size.
type Latency struct {
	Setup
	Runs     []bench.Latency     `json:"runs"`
	Smallest *bench.Milliseconds `json:"smallest_held_block_ms"`
}

// latencyRows are the lines of the table, which has a column for each run.
var latencyRows = []struct {
	name string
	cell func(bench.Latency) string
}{
	{"Block and deadline, ms", func(l bench.Latency) string { return fmt.Sprintf("%.3g", l.Deadline) }},
	{"Block, frames", func(l bench.Latency) string { return fmt.Sprint(l.Frames) }},
	{"Measured delay, ms", func(l bench.Latency) string { return formatOr("%.2f", l.Delay, "unclear") }},
	{"Time per block p50, ms", func(l bench.Latency) string { return fmt.Sprintf("%.3f", l.Time.P50) }},
	{"  p99", func(l bench.Latency) string { return fmt.Sprintf("%.3f", l.Time.P99) }},
	{"  p99.9", func(l bench.Latency) string { return fmt.Sprintf("%.3f", l.Time.P999) }},
	{"  max", func(l bench.Latency) string { return fmt.Sprintf("%.3f", l.Time.Max) }},
	{"Blocks", func(l bench.Latency) string { return fmt.Sprint(l.Blocks) }},
	{"  missed the deadline", func(l bench.Latency) string { return fmt.Sprint(l.Missed) }},
	{"  took too long in demix", func(l bench.Latency) string { return fmt.Sprint(l.Slow) }},
	{"Filter due after, ms", func(l bench.Latency) string { return fmt.Sprintf("%.0f", l.Learner.Step) }},
	{"  mean time to learn", func(l bench.Latency) string { return fmt.Sprintf("%.1f", l.Learner.Mean) }},
	{"  longest", func(l bench.Latency) string { return fmt.Sprintf("%.1f", l.Learner.Longest) }},
	{"Late filters", func(l bench.Latency) string { return fmt.Sprint(l.Learner.Late) }},
	{"GC cycles", func(l bench.Latency) string { return fmt.Sprint(l.GC.Cycles) }},
	{"  longest pause, ms", func(l bench.Latency) string { return fmt.Sprintf("%.3f", l.GC.Longest) }},
}

// Print writes the table.
func (r Latency) Print(w io.Writer) error {
	t := console.NewTable(w)
	t.Row("%s\n", r.describe())
	for _, line := range latencyRows {
		row(t, line.name, r.Runs, line.cell)
	}
	r.printSettling(t)
	switch {
	case r.Smallest == nil:
		t.Row("\nThis machine fell behind. For missed deadlines, raise --buffer or close other programs.")
		t.Row("For late filters, raise --step or lower --rate.")
	case len(r.Runs) > 1:
		t.Row("\nThe smallest block that this machine held is --buffer %.3gms.", *r.Smallest)
	default:
		t.Row("\nThis machine held every deadline. --sweep looks for a smaller block.")
	}
	return t.Flush()
}

func (r Latency) printSettling(t console.Table) {
	if r.Runs[0].Settling == nil {
		t.Row("\nThe run was too short to judge quality: that takes --duration %v.", time.Duration(r.Talkers)*bench.ScoredPerTalker)
		return
	}
	row(t, "Settled after, s", r.Runs, func(l bench.Latency) string { return formatOr("%.1f", l.Settling.Seconds, "never") })
	row(t, "  final SDR, dB", r.Runs, func(l bench.Latency) string { return fmt.Sprintf("%.1f", l.Settling.FinalSDR) })
	row(t, "  at the best microphone", r.Runs, func(l bench.Latency) string { return fmt.Sprintf("%.1f", l.Settling.MicSDR) })
}

func formatOr[T any](format string, value *T, absent string) string {
	if value == nil {
		return absent
	}
	return fmt.Sprintf(format, *value)
}
