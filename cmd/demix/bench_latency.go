package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
)

// sweepBuffers are the block durations of --sweep. Go's timers are too coarse to pace shorter ones.
var sweepBuffers = []time.Duration{
	2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond, 40 * time.Millisecond,
}

type latencyFlags struct {
	benchFlags
	mics, rate       int
	duration, buffer time.Duration
	sweep, check     bool
	behind           bool // No block size was held.
	input, output    string
	verbose          bool
}

func newLatencyCommand() *cobra.Command {
	f := new(latencyFlags)
	cmd := &cobra.Command{
		Use:   "latency",
		Short: "Time the pipeline against a clock, or the round trip through a loop-back",
		Long: `Latency feeds a simulated conversation to the live pipeline in real time, and needs no device. It
finds the delay from the signal, and reports the time per block, missed deadlines, late filters,
garbage collection and how soon separation settles.

With --input and --output it instead times the round trip through those devices, beside a bare
pass-through. Connect the output to the input first. It then plays speech, 20 dB below full scale.`,
		Example: `  demix bench latency
  demix bench latency --sweep --mics 4 --rate 16000
  demix bench latency --mics 4 --reference --duration 1m --check
  demix bench latency --input USB --output USB --buffer 5ms`,
	}
	flags := cmd.Flags()
	flags.IntVar(&f.mics, "mics", 2, "simulated microphones")
	flags.IntVar(&f.rate, "rate", 48000, "sample rate in `HZ`")
	flags.DurationVar(&f.duration, "duration", 10*time.Second, "length of each run")
	flags.DurationVar(&f.buffer, "buffer", device.DefaultBuffer, "audio in one block")
	flags.BoolVar(&f.sweep, "sweep", false, "try blocks of 2 to 40 ms, and name the smallest that this machine holds")
	flags.BoolVar(&f.check, "check", false, "exit with 1 if this machine falls behind")
	f.offerReference(cmd)
	flags.StringVar(&f.input, "input", "", "`DEVICE` that hears the loop-back, as in 'demix devices'")
	flags.StringVar(&f.output, "output", "", "`DEVICE` that plays the test signal")
	flags.BoolVar(&f.verbose, "verbose", false, "show the sound drivers' own messages")
	cmd.MarkFlagsRequiredTogether("input", "output")
	cmd.MarkFlagsMutuallyExclusive("sweep", "buffer")
	for _, simulated := range []string{"sweep", "check", "reference"} {
		cmd.MarkFlagsMutuallyExclusive(simulated, "input")
	}
	f.attach(cmd, f.measure)
	cmd.PostRunE = func(*cobra.Command, []string) error {
		if f.check && f.behind {
			return errors.New("this machine fell behind")
		}
		return nil
	}
	return cmd
}

func (f *latencyFlags) measure(cmd *cobra.Command) (benchreport.Report, error) {
	if err := within("buffer", f.buffer, device.MinBuffer, device.MaxBuffer); err != nil {
		return nil, err
	}
	job, err := f.job(f.rate, f.mics, f.duration)
	if err != nil {
		return nil, err
	}
	setup := benchreport.Setup{
		Machine: bench.ThisMachine(), Engine: f.engine, Mics: f.mics, Talkers: job.Talkers(), References: job.Config.References,
		Rate: f.rate, Delay: float64(f.delay) / float64(time.Millisecond),
	}
	if cmd.Flags().Changed("input") {
		return f.measureRoundTrip(cmd, job, setup)
	}
	session.KeepHeapTight() // As live does.
	buffers := []time.Duration{f.buffer}
	if f.sweep {
		buffers = sweepBuffers
	}
	printf(cmd.ErrOrStderr(), "Running in real time for %v.\n", time.Duration(len(buffers))*f.duration)
	report := benchreport.Latency{Setup: setup}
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
	f.behind = report.Smallest == nil
	return report, nil
}
