package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/benchreport"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
	"github.com/demix-audio/demix/testdata"
)

type qualityFlags struct {
	benchFlags
	delays []time.Duration
	rooms  []string
	plot   string
	force  bool
}

func newQualityCommand() *cobra.Command {
	f := new(qualityFlags)
	cmd := &cobra.Command{
		Use:   "quality",
		Short: "Measure SDR on built-in simulated rooms, over engines and delays",
		Long: `Quality separates synthetic voices in simulated rooms as live would, and scores the tracks once
the engine has had 8 s to learn. In meeting and laptop people take turns and move; in the other rooms they
stand still and talk at once. It tries every engine and several delays, unless --engine or --delay
picks one. To measure your own audio, use 'demix mix' and 'demix score'.`,
		Example: `  demix bench quality
  demix bench quality --engine iva --delay 20ms --postfilter
  demix bench quality --delays 5ms,10ms,50ms --plot quality.svg`,
	}
	const ms = time.Millisecond
	flags := cmd.Flags()
	flags.DurationSliceVar(&f.delays, "delays", []time.Duration{2 * ms, 5 * ms, 10 * ms, 20 * ms, 50 * ms, 100 * ms}, "`LIST` of delays to try")
	var names []string
	for _, room := range bench.Rooms() {
		names = append(names, room.Name)
	}
	flags.StringSliceVar(&f.rooms, "rooms", names, "`LIST` of rooms to try")
	flags.StringVar(&f.plot, "plot", "", "draw the --engine's SDR against delay in a .svg, .png or .pdf `FILE`")
	flags.BoolVar(&f.force, "force", false, "replace an existing plot")
	f.attach(cmd, f.measure)
	flags.Lookup("sources").Usage = "number of tracks (default: each room's number of talkers)"
	cmd.MarkFlagsMutuallyExclusive("delay", "delays")
	return cmd
}

func (f *qualityFlags) measure(cmd *cobra.Command) (benchreport.Report, error) {
	contenders, err := f.contenders(cmd)
	if err != nil {
		return nil, err
	}
	rooms, err := f.chooseRooms()
	if err != nil {
		return nil, err
	}
	plan, format := output.Plan{Force: f.force}, strings.ToLower(strings.TrimPrefix(filepath.Ext(f.plot), "."))
	if f.plot != "" {
		if !slices.Contains([]string{"svg", "png", "pdf"}, format) {
			return nil, usagef("--plot %q must end in .svg, .png or .pdf", f.plot)
		}
		plan.Files = []output.File{{Path: f.plot, Kind: output.KindOf(f.plot)}}
	}
	report := benchreport.Quality{Machine: bench.ThisMachine(), From: bench.WarmUp.Seconds()}
	_, err = output.Write(cmd.Context(), plan, func(files *output.Set) error {
		for i, room := range rooms {
			printf(cmd.ErrOrStderr(), "Measuring room %d of %d.\n", i+1, len(rooms))
			quality, err := bench.MeasureQuality(cmd.Context(), room, contenders)
			if err != nil {
				return err
			}
			report.Rooms = append(report.Rooms, quality)
		}
		if f.plot == "" {
			return nil
		}
		return report.Plot(files, f.plot, f.engine, format)
	})
	return report, err
}

func (f *qualityFlags) contenders(cmd *cobra.Command) (contenders []bench.Contender, err error) {
	names, delays := slices.Sorted(maps.Keys(job.Engines)), slices.Compact(slices.Sorted(slices.Values(f.delays)))
	if cmd.Flags().Changed("engine") {
		names = []string{f.engine}
	}
	if cmd.Flags().Changed("delay") {
		delays = []time.Duration{f.delay}
	}
	for _, name := range names {
		for _, delay := range delays {
			flags := f.benchFlags
			flags.engine, flags.delay = name, delay
			job, err := flags.job(testdata.Rate, max(stream.MinMics, f.sources), bench.MinLength) // Only to check the flags.
			if err != nil {
				return nil, err
			}
			contenders = append(contenders, bench.Contender{Engine: name, Config: job.Config})
		}
	}
	return contenders, nil
}

// chooseRooms returns those of --rooms that suit --sources.
func (f *qualityFlags) chooseRooms() (chosen []bench.Room, err error) {
	all := bench.Rooms()
	for _, name := range f.rooms {
		i := slices.IndexFunc(all, func(room bench.Room) bool { return room.Name == name })
		if i < 0 {
			return nil, usagef("there is no room %q", name)
		}
		if room := all[i]; f.sources == 0 || f.sources >= len(room.Sources) && f.sources <= len(room.Mics)+len(room.Matrix) {
			chosen = append(chosen, room)
		}
	}
	if chosen == nil {
		return nil, usagef("none of --rooms suits --sources %d: leave one of them out", f.sources)
	}
	return chosen, nil
}
