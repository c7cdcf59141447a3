package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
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
	json, reference bool
}

// attach gives cmd the shared flags, and has it print the report that measure returns.
func (f *benchFlags) attach(cmd *cobra.Command, measure func(*cobra.Command) (benchreport.Report, error)) {
	f.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report, err := measure(cmd)
		if err != nil {
			return err
		}
		if f.json {
			return console.WriteJSON(cmd.OutOrStdout(), report)
		}
		printf(cmd.OutOrStdout(), "Machine: %v\n", bench.ThisMachine())
		return report.Print(cmd.OutOrStdout())
	}
}

func (f *benchFlags) offerReference(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.reference, "reference", false, "add a loudspeaker that plays music, and cancel its echo")
}

// job returns a checked job, on audio of the kind that the engine is for.
func (f *benchFlags) job(rate, mics int, length time.Duration) (bench.Job, error) {
	config, err := f.config()
	if err != nil {
		return bench.Job{}, err
	}
	config.Rate, config.Mics, config.ExtraTracks = rate, mics, true
	if f.reference {
		config.References = 1
	}
	job := bench.Job{Config: config, Length: length, Instantaneous: f.engine == "fastica"}
	if err := job.Check(); err != nil {
		return bench.Job{}, usageError{err}
	}
	return job, nil
}
