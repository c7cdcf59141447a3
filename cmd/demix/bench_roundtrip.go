package main

import (
	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
)

func (f *latencyFlags) measureRoundTrip(cmd *cobra.Command, job bench.Job, setup benchreport.Setup) (benchreport.Report, error) {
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
	report := benchreport.RoundTrip{Setup: setup, Input: in.Name(), Output: out.Name(), Buffer: 1000 * f.buffer.Seconds()}
	report.RoundTrip, err = loopback.Measure(cmd.Context(), in, out)
	for _, health := range []device.Health{in.Health(), out.Health()} {
		report.Dropouts += health.Glitches + health.Outages
	}
	return report, err
}
