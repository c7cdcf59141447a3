package main

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

// separationFlags are shared by every command that runs a separator.
type separationFlags struct {
	sources             int
	engine              string
	delay, window, step time.Duration
	postfilter          bool
	denoise             float64
}

func (f *separationFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.sources, "sources", 0, "number of people or other sources, up to 8, each with a track (default: they are counted, with at least a track per microphone)")
	flags.StringVar(&f.engine, "engine", job.DefaultEngine, "fca for people, iva for a linear filter, or fastica for mixes without delays or echoes")
	flags.DurationVar(&f.delay, "delay", stream.DefaultDelay, "the whole algorithmic delay; more separates better")
	flags.DurationVar(&f.window, "window", 0, "how much audio the engine learns from (default: the engine's choice)")
	flags.DurationVar(&f.step, "step", 0, "least time between updates of the filter (default 125ms, or 250ms for big jobs)")
	flags.BoolVar(&f.postfilter, "postfilter", false, "suppress other talkers further; for listeners, not for speech recognisers")
	flags.Float64Var(&f.denoise, "denoise", 0, "keep only voices, and move other sound to DIR/background.wav; --denoise=12 turns it down by at most 12 `dB`")
	flags.Lookup("denoise").NoOptDefVal = strconv.Itoa(stream.MaxDenoise)
}

// config returns all settings but those of the input.
func (f *separationFlags) config() (stream.Config, error) {
	chosen, err := job.Engine(f.engine)
	if err != nil {
		return stream.Config{}, usageError{err}
	}
	config := stream.Config{Engine: chosen, Sources: f.sources, Delay: f.delay, Window: f.window, Step: f.step, Postfilter: f.postfilter, Denoise: f.denoise}
	return config, cmp.Or(
		zeroOrWithin("sources", f.sources, 1, stream.MaxSources),
		within("denoise", f.denoise, 0, stream.MaxDenoise),
		within("delay", f.delay, stream.MinDelay, stream.MaxDelay),
		zeroOrWithin("window", f.window, stream.MinWindow, stream.MaxWindow),
		zeroOrWithin("step", f.step, stream.MinStep, min(stream.MaxStep, cmp.Or(f.window, stream.MaxStep))))
}

// within refuses a flag that is out of range.
func within[T cmp.Ordered](flag string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return usagef("--%s is %v: choose %v to %v", flag, value, least, most)
}

// zeroOrWithin is within for a flag whose zero stands for the default.
func zeroOrWithin[T cmp.Ordered](flag string, value, least, most T) error {
	return within(flag, cmp.Or(value, least), least, most)
}
