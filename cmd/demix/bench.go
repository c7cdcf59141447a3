package main

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/bench"
)

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure latency, speed and quality on this machine",
		Example: `  demix bench latency --sweep
  demix bench speed --mics 4 --rate 16000
  demix bench quality --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newLatencyCommand(), newSpeedCommand(), newQualityCommand())
	return cmd
}

// benchFlags are shared by the instruments.
type benchFlags struct {
	separationFlags
	json bool
}

// attach gives cmd the shared flags, and has it print the report that measure returns.
func (f *benchFlags) attach(cmd *cobra.Command, measure func(*cobra.Command) (benchReport, error)) {
	f.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report, err := measure(cmd)
		if err != nil {
			return interruptedFails(err)
		}
		if f.json {
			return writeJSON(cmd.OutOrStdout(), report)
		}
		printf(cmd.OutOrStdout(), "Machine: %v\n", bench.ThisMachine())
		return report.print(cmd.OutOrStdout())
	}
}

// A benchReport is also fit to be written as JSON.
type benchReport interface {
	print(w io.Writer) error
}

// job returns a checked job, on audio of the kind that the engine is for.
func (f *benchFlags) job(rate, mics int, length time.Duration) (bench.Job, error) {
	config, err := f.config(rate, mics)
	if err != nil {
		return bench.Job{}, err
	}
	job := bench.Job{Config: config, Length: length, Instantaneous: f.engine == "fastica"}
	if err := job.Check(); err != nil {
		return bench.Job{}, usageError{err}
	}
	return job, nil
}

// interruptedFails words Ctrl-C for commands that have no result until they end.
func interruptedFails(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted before there was a result")
	}
	return err
}
