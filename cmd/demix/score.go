package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench/metrics"
)

type scoreFlags struct {
	sources  []string
	from, to time.Duration
	json     bool
}

func newScoreCommand() *cobra.Command {
	var f scoreFlags
	cmd := &cobra.Command{
		Use:   "score SOURCES TRACKS...",
		Short: "Measure SDR, SIR and SAR of tracks against the true sources",
		Long: `Score pairs each true source with a track, and prints how well that track holds it, in dB:

  SDR  the source against everything else in the track
  SIR  the source against the other sources
  SAR  all sources against noise and artefacts
  SNR  like SDR, but any change of level, tone or timing counts as error

SOURCES is a folder with source-1.wav and so on, as 'demix mix' writes; or name each file with
--source instead. TRACKS is a folder with track-1.wav and so on, or files with a track per channel.`,
		Example: `  demix score scene tracks
  demix score scene tracks --from 10s --json
  demix score --source ann.wav --source bob.wav left.wav right.wav`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sources, "source", nil, "a true source, in place of SOURCES; repeat for each")
	flags.DurationVar(&f.from, "from", 0, "start of the span to score")
	flags.DurationVar(&f.to, "to", 0, "end of the span to score (default the end)")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

type scoreReport struct {
	Sources []scoreRow     `json:"sources"`
	Mean    metrics.Ratios `json:"mean"`
}

type scoreRow struct {
	Source string `json:"source"`
	Track  string `json:"track"`
	Mic    int    `json:"mic"`
	metrics.Ratios
}

func (f *scoreFlags) run(cmd *cobra.Command, args []string) error {
	if f.sources == nil {
		f.sources, args = args[:1], args[1:]
	}
	if len(args) == 0 {
		return usagef("name the tracks after the true sources")
	}
	notes := cmd.ErrOrStderr()
	sources, err := readNumbered(f.sources, "source", notes)
	if err != nil {
		return err
	}
	trackFiles, err := readNumbered(args, "track", notes)
	if err != nil {
		return err
	}
	frames, err := commonLength(slices.Concat(sources, trackFiles), notes)
	if err != nil {
		return err
	}

	truth := metrics.Truth{Rate: sources[0].rate, From: f.from.Seconds(), To: f.to.Seconds()}
	for _, source := range sources {
		truth.Images = append(truth.Images, source.samples.Slice(nil, 0, frames))
	}
	tracks, trackNames := splitChannels(trackFiles)
	scores, err := truth.Evaluate(tracks.Slice(nil, 0, frames))
	if err != nil {
		return err
	}
	if silent := len(sources) - len(scores); silent > 0 {
		printf(notes, "Left out %d of the sources, for being silent throughout the span.\n", silent)
	}

	report := scoreReport{Mean: scores.Mean()}
	for _, s := range scores {
		report.Sources = append(report.Sources, scoreRow{sources[s.Source].path, trackNames[s.Track], s.Mic + 1, s.Ratios})
	}
	if f.json {
		return writeJSON(cmd.OutOrStdout(), report)
	}
	t := newTable(cmd.OutOrStdout(), "Source\tTrack\tSDR dB\tSIR dB\tSAR dB\tSNR dB")
	for _, r := range append(report.Sources, scoreRow{Source: "Mean", Ratios: report.Mean}) {
		t.row("%s\t%s\t%6.2f\t%6.2f\t%6.2f\t%6.2f", r.Source, r.Track, r.SDR, r.SIR, r.SAR, r.SNR)
	}
	return t.Flush()
}

// readNumbered reads the named files. A folder stands for its kind-1.wav, kind-2.wav and so on.
func readNumbered(args []string, kind string, notes io.Writer) ([]clip, error) {
	var paths []string
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		for i := 0; ; i++ {
			path := numberedPath(arg, kind, i)
			if _, err := os.Stat(path); err != nil && i > 0 {
				break
			}
			paths = append(paths, path)
		}
	}
	return readClips(paths, notes)
}

// commonLength returns the frames in the shortest clip. The clips must share a rate.
func commonLength(clips []clip, notes io.Writer) (int, error) {
	byLength := func(a, b clip) int { return a.samples.Frames() - b.samples.Frames() }
	shortest, longest := slices.MinFunc(clips, byLength), slices.MaxFunc(clips, byLength)
	for _, c := range clips {
		if first := clips[0]; c.rate != first.rate {
			return 0, fmt.Errorf("%s is at %d Hz and %s at %d Hz: resample one to match", first.path, first.rate, c.path, c.rate)
		}
	}
	if short := byLength(longest, shortest); short > 0 {
		printf(notes, "%s is %d frames shorter than %s, so scoring stops at its end.\n", shortest.path, short, longest.path)
	}
	return shortest.samples.Frames(), nil
}

// splitChannels returns every channel of the clips, and a name for each.
func splitChannels(clips []clip) (channels audio.Block, names []string) {
	for _, c := range clips {
		for i, channel := range c.samples {
			name := c.path
			if len(c.samples) > 1 {
				name = fmt.Sprintf("%s, channel %d", c.path, i+1)
			}
			channels, names = append(channels, channel), append(names, name)
		}
	}
	return channels, names
}
