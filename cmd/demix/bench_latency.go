package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/bench"
)

// sweepBuffers are the block durations of --sweep. Go's timers are too coarse to pace shorter ones.
var sweepBuffers = []time.Duration{
	2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond, 40 * time.Millisecond,
}

type latencyFlags struct {
	benchFlags
	mics, rate       int
	duration, buffer time.Duration
	sweep            bool
	input, output    string
	verbose          bool
}

func newLatencyCommand() *cobra.Command {
	f := new(latencyFlags)
	cmd := &cobra.Command{
		Use:   "latency",
		Short: "Time the pipeline against a clock, or the round trip through a loop-back",
		Long: `Latency feeds simulated talkers to the live pipeline in real time, and needs no device. It finds
the delay from the signal, and reports the time per block, missed deadlines, late filters, garbage
collection and how soon separation settles.

With --input and --output it instead times the round trip through those devices, beside a bare
pass-through. Connect the output to the input first. It then plays speech, 20 dB below full scale.`,
		Example: `  demix bench latency
  demix bench latency --sweep --mics 4 --rate 16000
  demix bench latency --input USB --output USB --buffer 5ms`,
	}
	flags := cmd.Flags()
	flags.IntVar(&f.mics, "mics", 2, "simulated microphones")
	flags.IntVar(&f.rate, "rate", 48000, "sample rate in `HZ`")
	flags.DurationVar(&f.duration, "duration", 10*time.Second, "length of each run")
	flags.DurationVar(&f.buffer, "buffer", device.DefaultBuffer, "audio in one block")
	flags.BoolVar(&f.sweep, "sweep", false, "try blocks of 2 to 40 ms, and name the smallest that this machine holds")
	flags.StringVar(&f.input, "input", "", "`DEVICE` that hears the loop-back, as in 'demix devices'")
	flags.StringVar(&f.output, "output", "", "`DEVICE` that plays the test signal")
	flags.BoolVar(&f.verbose, "verbose", false, "show the sound drivers' own messages")
	cmd.MarkFlagsRequiredTogether("input", "output")
	cmd.MarkFlagsMutuallyExclusive("sweep", "buffer")
	cmd.MarkFlagsMutuallyExclusive("sweep", "input")
	f.attach(cmd, f.measure)
	return cmd
}

// A benchSetup says what a run separated, and where.
type benchSetup struct {
	Machine bench.Machine `json:"machine"`
	Engine  string        `json:"engine"`
	Mics    int           `json:"mics"`
	Talkers int           `json:"talkers"`
	Rate    int           `json:"rate_hz"`
	Delay   float64       `json:"delay_setting_ms"`
}

func (s benchSetup) describe() string {
	return fmt.Sprintf("Job: %s engine, %d microphones, %d talkers, %d Hz, --delay %gms", s.Engine, s.Mics, s.Talkers, s.Rate, s.Delay)
}

func (f *latencyFlags) measure(cmd *cobra.Command) (benchReport, error) {
	if f.buffer < device.MinBuffer || f.buffer > device.MaxBuffer {
		return nil, usagef("the buffer is %v: choose %v to %v", f.buffer, device.MinBuffer, device.MaxBuffer)
	}
	job, err := f.job(f.rate, f.mics, f.duration)
	if err != nil {
		return nil, err
	}
	setup := benchSetup{bench.ThisMachine(), f.engine, f.mics, job.Talkers(), f.rate, float64(f.delay) / float64(time.Millisecond)}
	if cmd.Flags().Changed("input") {
		return f.measureRoundTrip(cmd, job, setup)
	}
	buffers := []time.Duration{f.buffer}
	if f.sweep {
		buffers = sweepBuffers
	}
	printf(cmd.ErrOrStderr(), "Running in real time for %v.\n", time.Duration(len(buffers))*f.duration)
	report := latencyReport{benchSetup: setup}
	for _, buffer := range buffers {
		run, err := bench.MeasureLatency(cmd.Context(), job, buffer)
		if err != nil {
			return nil, err
		}
		report.Runs = append(report.Runs, run)
		if report.Smallest == nil && run.Held() {
			report.Smallest = &run.Deadline
		}
	}
	return report, nil
}

type latencyReport struct {
	benchSetup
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
	{"Settled after, s", func(l bench.Latency) string { return formatOr("%.1f", l.Settling.Seconds, "never") }},
	{"  final SDR, dB", func(l bench.Latency) string { return fmt.Sprintf("%.1f", l.Settling.FinalSDR) }},
}

func (r latencyReport) print(w io.Writer) error {
	t := newTable(w, r.describe()+"\n")
	for _, row := range latencyRows {
		line := row.name
		for _, run := range r.Runs {
			line += "\t" + row.cell(run)
		}
		t.row("%s", line)
	}
	switch {
	case r.Smallest == nil:
		t.row("\nThis machine fell behind. For missed deadlines, raise --buffer or close other programs.")
		t.row("For late filters, raise --step or lower --rate.")
	case len(r.Runs) > 1:
		t.row("\nThe smallest block that this machine held is --buffer %.3gms.", *r.Smallest)
	default:
		t.row("\nThis machine held every deadline. --sweep looks for a smaller block.")
	}
	return t.Flush()
}

func formatOr[T any](format string, value *T, absent string) string {
	if value == nil {
		return absent
	}
	return fmt.Sprintf(format, *value)
}
