package main

import (
	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/bench"
	"github.com/demix-audio/demix/bench/room"
	"github.com/demix-audio/demix/stream"
)

func init() { commands = append(commands, newDemoCommand) }

// demoSeconds ends the demo before either voice repeats.
const demoSeconds = 25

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
separates them as live would, writes the mix, the true sources and the tracks, and scores them.`,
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
	if err := writeClips(clips, f.force, nil); err != nil {
		return err
	}

	out := cmd.OutOrStdout()
	printf(out, "Separated two voices that talk at once in a simulated room, with %v of delay.\n\n", stream.DefaultDelay)
	t := newTable(out, "Voice\tSDR before\tSDR after\tTrack")
	for i, score := range after {
		t.row("%d\t%5.1f dB\t%5.1f dB\t%s", i+1, before[i].SDR, score.SDR, numberedPath(f.dir, "track", score.Track))
	}
	t.row("Mean\t%5.1f dB\t%5.1f dB\t", before.Mean().SDR, after.Mean().SDR)
	t.row("\nSDR is the voice against all else, at its best microphone and in its track, from %v on.", bench.WarmUp)
	t.row("Listen to %s, then to each track: the other voice fades as demix learns the room.", clips[0].path)
	return t.Flush()
}
