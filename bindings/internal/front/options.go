package front

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/stream"
)

// options are the command's flags, as far as they apply to samples in memory.
type options struct {
	config               stream.Config // But for what the input decides.
	channels, references string
	voices, room         string
	array                *geometry.Array
	trackText            string // A person's name, if that is what it means.
	track                job.Track
	background           bool // What denoising has taken out follows the tracks.

	// Only offline.
	outRate int
	turns   []timeline.Record
}

// parseOptions takes items such as "sources=2" and "postfilter".
func parseOptions(items []string, offline bool) (*options, error) {
	o := &options{config: stream.Config{Offline: offline}}
	flags := o.flags()
	for _, item := range append([]string{"engine=" + job.DefaultEngine}, items...) {
		name, value, hasValue := strings.Cut(strings.TrimLeft(item, "-"), "=")
		if flags.Lookup(name) == nil {
			var names []string
			flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
			return nil, fmt.Errorf("there is no option %.40q here: choose from %s", name, strings.Join(names, ", "))
		}
		_, isSwitch := flags.Lookup(name).Value.(interface{ IsBoolFlag() bool })
		if isSwitch && !hasValue {
			value = "true"
		}
		if value == "" {
			return nil, fmt.Errorf("the option %s has no value", name)
		}
		err := flags.Set(name, value)
		if usage := flags.Lookup(name).Usage; err != nil && usage != "" {
			return nil, fmt.Errorf("%s is %.40q: give %s", name, value, usage)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return o, o.check()
}

func (o *options) check() (err error) {
	switch {
	case o.voices != "" && o.turns != nil:
		return errors.New("voices and turns both name the tracks: give one of them")
	case o.background && o.config.Denoise == 0:
		return errors.New("there is a background only with denoise")
	}
	o.track, err = job.ParseTrack(o.trackText, o.named(), "voices")
	return err
}

// named reports whether people have names.
func (o *options) named() bool { return o.voices != "" || o.turns != nil }

// selects reports whether the separator must make its selections.
func (o *options) selects() bool { return o.track.IsSelection() || o.background }

// beside counts what follows the separated tracks.
func (o *options) beside() int {
	if o.background {
		return 1
	}
	return 0
}

// flags have a usage unless their errors say what to give.
func (o *options) flags() *flag.FlagSet {
	const duration = "a time such as 10ms or 2s"
	flags, c := flag.NewFlagSet("", flag.ContinueOnError), &o.config
	flags.IntVar(&c.Sources, "sources", 0, "a whole number")
	flags.DurationVar(&c.Delay, "delay", 0, duration)
	flags.DurationVar(&c.Window, "window", 0, duration)
	flags.DurationVar(&c.Step, "step", 0, duration)
	flags.BoolVar(&c.Postfilter, "postfilter", false, "true or false")
	flags.StringVar(&o.channels, "channels", "", "")
	flags.StringVar(&o.references, "reference", "", "")
	flags.StringVar(&o.voices, "voices", "", "")
	flags.Func("room", "", func(path string) (err error) {
		o.room, err = filepath.Abs(path) // The caller may change folders before it is saved.
		return err
	})
	flags.BoolFunc("denoise", "true, false or the most decibels to take out", o.setDenoise)
	flags.BoolVar(&o.background, "background", false, "true or false")
	flags.StringVar(&o.trackText, "track", "", "")
	flags.Func("geometry", "", o.setGeometry)
	flags.Func("engine", "", func(name string) (err error) {
		c.Engine, err = job.Engine(name)
		return err
	})
	if !c.Offline {
		flags.BoolVar(&c.Live, "live", false, "true or false")
		return flags
	}
	flags.Func("out-rate", fmt.Sprintf("%d to %d Hz", stream.MinRate, stream.MaxRate), o.setOutRate)
	flags.Func("turns", "", o.setTurns)
	return flags
}

func (o *options) setDenoise(value string) (err error) {
	switch strings.ToLower(value) {
	case "true":
		o.config.Denoise = stream.MaxDenoise
	case "false":
		o.config.Denoise = 0
	default:
		o.config.Denoise, err = strconv.ParseFloat(value, 64)
	}
	return err
}

func (o *options) setOutRate(hertz string) (err error) {
	o.outRate, err = strconv.Atoi(hertz)
	if o.outRate < stream.MinRate || o.outRate > stream.MaxRate {
		return strconv.ErrRange
	}
	return err
}

// isContent tells a file's text from its path.
func isContent(value string) bool { return strings.Contains(value, "\n") }

func (o *options) setGeometry(value string) (err error) {
	o.array = new(geometry.Array)
	if isContent(value) {
		*o.array, err = geometry.Parse(strings.NewReader(value))
	} else {
		*o.array, err = geometry.Load(value)
	}
	return err
}

func (o *options) setTurns(value string) (err error) {
	if isContent(value) {
		o.turns, err = timeline.ReadRTTM(strings.NewReader(value))
	} else {
		o.turns, err = job.ReadTurns(value, []string{"the samples"})
	}
	if err == nil && o.turns == nil {
		return errors.New("there are none")
	}
	return err
}
