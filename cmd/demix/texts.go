package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
)

// textFlags name the tracks of replay and separate, and put them into words.
type textFlags struct {
	session.Texts
	names, command string
	timeout        time.Duration
}

func (f *textFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.names, "names", "", "`LIST` of the tracks' names, such as Anna,Ben, or auto for those of the files or a recorder's tracks")
	flags.StringVar(&f.command, "transcribe", "", "write DIR/transcript.vtt and .txt, by a `COMMAND` that prints the words in the WAV file {}")
	flags.DurationVar(&f.timeout, "clip-timeout", 2*time.Minute, "how long that command may take on a clip of up to 20 s")
	flags.BoolVar(&f.Clips, "clips", false, "keep each turn in DIR/clips, as a recogniser gets it")
	flags.StringVar(&f.Summary, "summary", "", "write the inputs, tracks, talk time, alignment and notes to `FILE` or -, as JSON")
}

func (f *textFlags) prepare(cmd *cobra.Command, c *session.Config) (err error) {
	if f.names != "" {
		if c.Names, err = session.ParseNames(f.names); err != nil {
			return usagef("--names: %w", err)
		}
	}
	if cmd.Flags().Changed("transcribe") {
		if f.Recogniser, err = transcribe.NewRecogniser(f.command, f.timeout); err != nil {
			return usagef("--transcribe: %w", err)
		}
	}
	switch {
	case cmd.Flags().Changed("turns") && (c.Turns == "" || c.Turns == session.Piped):
		return usagef("--turns needs an RTTM file")
	case c.Names != nil && c.Voices != "":
		return usagef("--names names the tracks by their order, and --voices by their sound: give only one")
	case c.Turns != "" && (c.Names != nil || c.Voices != ""):
		return usagef("--turns takes the names from its file: leave out --names and --voices")
	case (f.Recogniser != nil || f.Clips) && (c.Out == "" || c.Out == session.Piped || c.Track != session.NoTrack):
		return usagef("--transcribe and --clips need all the tracks in a folder: give -o DIR, without --track")
	case f.Summary == session.Piped && c.PipedOutputs() > 0:
		return usagef("only one output can go to standard output: give --summary a path")
	}
	return within("clip-timeout", f.timeout, time.Millisecond, 24*time.Hour)
}
