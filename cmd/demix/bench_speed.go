package main

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
)

type speedFlags struct {
	benchFlags
	mics, rates []int
	duration    time.Duration
}

func newSpeedCommand() *cobra.Command {
	f := new(speedFlags)
	cmd := &cobra.Command{
		Use:   "speed",
		Short: "Measure CPU time and memory, on vector and plain kernels",
		Long: `Speed separates a simulated conversation as fast as it can, for each number of microphones and each
rate. Without --sources it tries 2 talkers, and 4 from four microphones up, and lets the engine count them.

CPU is processor seconds per second of audio, over all threads: 0.25 is a quarter of one core.
Memory is the heap that the separator holds.`,
		Example: `  demix bench speed
  demix bench speed --mics 4,6 --rate 16000 --sources 3 --json`,
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&f.mics, "mics", []int{2, 4, 8}, "`LIST` of numbers of microphones")
	flags.IntSliceVar(&f.rates, "rate", []int{16000, 48000}, "`LIST` of sample rates in Hz")
	flags.DurationVar(&f.duration, "duration", 20*time.Second, "audio in each run")
	f.offerReference(cmd)
	f.attach(cmd, f.measure)
	flags.Lookup("sources").Usage = "number of talkers and tracks (default: 2 and 4)"
	return cmd
}

func (f *speedFlags) measure(cmd *cobra.Command) (benchreport.Report, error) {
	jobs, err := f.jobs(cmd.Flags().Changed("mics"))
	if err != nil {
		return nil, err
	}
	report := benchreport.Speed{Machine: bench.ThisMachine(), Engine: f.engine, Seconds: f.duration.Seconds()}
	for i, job := range jobs {
		printf(cmd.ErrOrStderr(), "Measuring %d of %d.\n", i+1, len(jobs))
		runs, err := bench.MeasureSpeed(cmd.Context(), job)
		if err != nil {
			return nil, err
		}
		report.Runs = append(report.Runs, runs...)
	}
	return report, nil
}

// jobs returns the grid. It skips numbers of microphones that are too few, unless the user chose them.
func (f *speedFlags) jobs(micsChosen bool) (jobs []bench.Job, err error) {
	for _, rate := range f.rates {
		for _, mics := range f.mics {
			talkers := []int{f.sources}
			switch {
			case f.sources > mics && !micsChosen && mics != slices.Max(f.mics):
				continue
			case f.sources == 0 && mics < 4:
				talkers = []int{2}
			case f.sources == 0:
				talkers = []int{2, 4}
			}
			job, err := f.job(rate, mics, f.duration)
			if err != nil {
				return nil, err
			}
			for _, job.People = range talkers {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, nil
}
