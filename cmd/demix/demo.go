package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/internal/ui/report"
	"github.com/demix-audio/demix/internal/ui/timeline"
	"github.com/demix-audio/demix/stream"
)

// demoSeconds ends the demo before either voice repeats.
const demoSeconds = 25

var demoScoring = fmt.Sprintf("SDR is the voice against all else, at its best microphone and in its track, from %v on.", bench.WarmUp)

type demoFlags struct {
	dir   string
	force bool
}

func newDemoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Separate two built-in voices in a simulated room",
		Long: `Demo has two synthetic voices talk at once in a simulated office with two microphones. It
separates them as live would, writes the mix, the true sources and the tracks, and scores them.
It also writes report.html, a page that shows and plays the result.`,
		Example: `  demix demo
  demix demo -o listen --force`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return interruptedFails(f.run(cmd)) },
	}
	cmd.Flags().StringVarP(&f.dir, "out", "o", "demo", "`DIR` for the files")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace the output of an earlier run")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command) error {
	rec, err := room.Talkers(2, room.Pair(), demoSeconds).Render()
	if err != nil {
		return err
	}
	tracks, err := bench.Separate(cmd.Context(), stream.Config{Engine: engines[defaultEngine], Sources: len(rec.Images)}, rec)
	if err != nil {
		return err
	}
	truth := rec.Truth(bench.WarmUp.Seconds(), 0)
	before, err := truth.Unseparated(rec.Mix)
	if err != nil {
		return err
	}
	after, err := truth.SDR(tracks)
	if err != nil {
		return err
	}
	clips := sceneClips(f.dir, rec, audio.Int16)
	for k := range tracks {
		clips = append(clips, clip{numberedPath(f.dir, "track", k), tracks[k : k+1], rec.Rate, audio.Int16})
	}
	page := streamed(filepath.Join(f.dir, report.Name), func(w io.Writer) error { return writeDemoReport(w, rec, tracks, before, after) })
	if err := writeClips(clips, f.force, nil, page); err != nil {
		return err
	}

	out := cmd.OutOrStdout()
	printf(out, "Separated two voices that talk at once in a simulated room, with %v of delay.\n\n", stream.DefaultDelay)
	t := newTable(out, "Voice\tSDR before\tSDR after\tTrack")
	for i, score := range after {
		t.row("%d\t%5.1f dB\t%5.1f dB\t%s", i+1, before[i].SDR, score.SDR, numberedPath(f.dir, "track", score.Track))
	}
	t.row("Mean\t%5.1f dB\t%5.1f dB\t", before.Mean().SDR, after.Mean().SDR)
	t.row("\n%s", demoScoring)
	t.row("Listen to %s, then to each track: the other voice fades as demix learns the room.", clips[0].path)
	t.row("Or open %s in a browser, to see them and switch between them.", page.name)
	return t.Flush()
}

func writeDemoReport(w io.Writer, rec *room.Recording, tracks audio.Block, before, after metrics.Scores) error {
	r := report.Report{
		Title: "Two voices in a simulated room", Facts: reportFacts(rec.Rate, defaultEngine, stream.DefaultDelay),
		Mics: report.NewSketch(rec.Rate, len(rec.Mix)), Tracks: report.NewSketch(rec.Rate, len(tracks)),
		MixURL: "mix.wav", Scoring: demoScoring,
	}
	turns := timeline.New(rec.Rate, len(tracks), nil)
	if err := errors.Join(r.Mics.Write(rec.Mix), r.Tracks.Write(tracks), turns.Write(tracks), turns.Close()); err != nil {
		return err
	}
	r.Turns = turns.Turns()
	for k := range tracks {
		r.TrackURLs = append(r.TrackURLs, numberedPath("", "track", k))
	}
	for i, score := range after {
		r.Scores = append(r.Scores, report.Score{Source: i + 1, Track: score.Track + 1, Before: before[i].SDR, After: score.SDR})
	}
	return r.Write(w)
}
