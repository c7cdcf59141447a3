package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/bench/scenefile"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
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

func (f *scoreFlags) run(cmd *cobra.Command, args []string) error {
	if f.sources == nil {
		f.sources, args = args[:1], args[1:]
	}
	switch {
	case len(args) == 0:
		return usagef("name the tracks after the true sources")
	case f.from < 0 || f.to != 0 && f.to <= f.from:
		return usagef("the span from %v to %v is empty or negative", f.from, f.to)
	}
	result, err := scenefile.Score(cmd.Context(), f.sources, args, f.from, f.to)
	if err != nil {
		return err
	}
	console.Notes(cmd.ErrOrStderr(), result.Notes)
	if f.json {
		return console.WriteJSON(cmd.OutOrStdout(), result)
	}
	t := console.NewTable(cmd.OutOrStdout())
	t.Row("Source\tTrack\tSDR dB\tSIR dB\tSAR dB\tSNR dB")
	for _, r := range append(result.Sources, scenefile.Match{Source: "Mean", Ratios: result.Mean}) {
		t.Row("%s\t%s\t%6.2f\t%6.2f\t%6.2f\t%6.2f", r.Source, r.Track, r.SDR, r.SIR, r.SAR, r.SNR)
	}
	return t.Flush()
}
