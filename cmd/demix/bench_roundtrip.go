package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/internal/ui/status"
)

type roundTripReport struct {
	benchSetup
	Input     string          `json:"input"`
	Output    string          `json:"output"`
	Buffer    float64         `json:"buffer_ms"`
	RoundTrip bench.RoundTrip `json:"round_trip"`
	Dropouts  int             `json:"dropouts"`
}

func (f *latencyFlags) measureRoundTrip(cmd *cobra.Command, job bench.Job, setup benchSetup) (benchReport, error) {
	if !f.verbose {
		device.Quiet()
	}
	loopback, err := bench.NewLoopback(job)
	if err != nil {
		return nil, err
	}
	out, err := device.OpenOutput(cmd.Context(), device.Config{Device: f.output, Rate: f.rate, Buffer: f.buffer})
	if err != nil {
		return nil, err
	}
	defer out.Close()
	in, err := device.OpenInput(cmd.Context(), device.Config{Device: f.input, Rate: f.rate, Buffer: f.buffer, MinChannels: 1})
	if err != nil {
		return nil, err
	}
	defer in.Close()

	printf(cmd.ErrOrStderr(), "Playing a test signal on %q for %v: speech, 20 dB below full scale.\n", out.Name(), 2*job.Length)
	report := roundTripReport{benchSetup: setup, Input: in.Name(), Output: out.Name(), Buffer: 1000 * f.buffer.Seconds()}
	report.RoundTrip, err = loopback.Measure(cmd.Context(), in, out)
	for _, health := range []device.Health{in.Health(), out.Health()} {
		report.Dropouts += health.Glitches + health.Outages
	}
	return report, err
}

func (r roundTripReport) print(w io.Writer) error {
	t := newTable(w, r.describe())
	t.row("Devices: from %q to %q, --buffer %gms\n", r.Output, r.Input, r.Buffer)
	t.row("Round trip of a bare pass-through\t%6.1f ms", r.RoundTrip.PassThrough)
	t.row("Round trip through demix\t%6.1f ms", r.RoundTrip.Separated)
	t.row("Added by demix\t%6.1f ms", r.RoundTrip.Added)
	if r.Dropouts > 0 {
		t.row("\nThe audio broke up %s, which changes the delay. Raise --buffer and measure again.", status.Times(r.Dropouts))
	}
	return t.Flush()
}
