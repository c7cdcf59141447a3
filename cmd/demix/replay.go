package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
)

const inputHelp = `Give one file with a channel for each microphone, one file for each microphone, or - for standard
input. Files other than WAV and FLAC need ffmpeg. The tracks are aligned with the input, and have
its length, rate and format.`

func newReplayCommand() *cobra.Command {
	return withFileFlags(false, &cobra.Command{
		Use:   "replay FILE... -o DIR",
		Short: "Separate a recording or a pipe exactly as live would",
		Long: `Replay separates audio as it comes, looking no further ahead than --delay, so the tracks take a
few seconds to come apart. For a finished recording, 'demix separate' does better.

` + inputHelp,
		Example: `  demix replay meeting.wav -o tracks
  demix replay respeaker.wav --channels 2-5 --sources 2 -o tracks
  demix replay meeting.wav --listen loudest
  arecord -f S16_LE -r 16000 -c 4 -t raw |
    demix replay - --raw s16le --rate 16000 --mics 4 --track loudest -o - | recogniser`,
	})
}

// fileFlags are those of replay and separate.
type fileFlags struct {
	sessionFlags
	files session.Files
	raw   string
}

// withFileFlags makes cmd separate the files that it is given, listening ahead if it is offline.
func withFileFlags(offline bool, cmd *cobra.Command) *cobra.Command {
	f := new(fileFlags)
	f.register(cmd)
	flags := cmd.Flags()
	if offline {
		flags.StringVar(&f.Turns, "turns", "", "RTTM `FILE` that says who speaks when, such as a corrected --rttm or pyannote's; the tracks take its names")
	}
	flags.StringVar(&f.Summary, "summary", "", "write the inputs, tracks, talk time, alignment and notes to `FILE` or -, as JSON")
	flags.StringVar(&f.raw, "raw", "", "read samples without a header, in a `FORM` such as s16le or f32le")
	flags.IntVar(&f.files.Format.Rate, "rate", 0, "sample rate of --raw input, in `HZ`")
	flags.IntVar(&f.files.Format.Channels, "mics", 0, "number of channels in --raw input")
	flags.BoolVar(&f.files.Align, "align", true, "line several files up by the sound that they share; --align=false takes them as simultaneous")
	flags.BoolVar(&f.RealTime, "realtime", false, "go no faster than the audio would play, as --listen does")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := cmp.Or(f.prepare(cmd), f.prepareFiles(paths), f.texts.prepare(cmd, &f.Config, false)); err != nil {
			return err
		}
		f.Separation.Offline = offline
		return session.Replay(cmd.Context(), f.Config, f.files)
	}
	return cmd
}

func (f *fileFlags) prepareFiles(paths []string) (err error) {
	f.files.Paths = paths
	format := &f.files.Format
	switch {
	case len(paths) == 0:
		return usagef("name a recording, or - for standard input")
	case cmp.Or(f.Out, f.listen, f.Events, f.RTTM, f.Summary) == "":
		return usagef("say where the tracks go, with -o DIR, -o - or --listen N")
	case f.Summary == session.Piped && f.PipedOutputs() > 0:
		return usagef("only one output can go to standard output: give --summary a path")
	case len(paths) > 1 && (f.raw != "" || slices.Contains(paths, session.Piped)):
		return usagef("standard input and --raw take one input that holds all the microphones")
	case (f.raw != "") != (format.Rate != 0) || (f.raw != "") != (format.Channels != 0):
		return usagef("--raw, --rate and --mics go together, to describe input that has no header")
	case paths[0] == session.Piped && console.IsTerminal(f.Stdin):
		return usagef("- reads audio from standard input: pipe a recording into demix")
	case f.raw != "":
		if format.Encoding, f.files.Raw, err = pcm.ParseRaw(f.raw); err != nil {
			return usageError{err}
		}
	}
	_, err = f.checkInput(format.Channels, format.Rate)
	return err
}
