package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/session/transcribe"
)

// textFlags name the tracks, and put them into words.
type textFlags struct {
	names, recogniser string
	options           transcribe.Options
}

func (f *textFlags) register(cmd *cobra.Command, c *session.Config) {
	flags := cmd.Flags()
	flags.StringVar(&f.names, "names", "", "`LIST` of the tracks' names, such as Anna,Ben, or auto for those of the files or a recorder's tracks")
	flags.StringVar(&f.recogniser, "transcribe", "", "write DIR/transcript.txt, .vtt, .srt and .json, by the `URL` of a server with OpenAI's transcription API (any key is in "+
		transcribe.KeyVariable+"), or by a command that prints the words in the WAV file {}")
	flags.StringVar(&f.options.Model, "transcribe-model", "", "`NAME` of the model that the server is to use (default: whisper-1)")
	flags.StringVar(&f.options.Language, "language", "", "`CODE` of the spoken language, such as en or de (default: the server's choice)")
	flags.DurationVar(&f.options.Timeout, "clip-timeout", 2*time.Minute, "how long the recogniser may take on a clip of up to 20 s")
	flags.BoolVar(&c.Clips, "clips", false, "keep each turn in DIR/clips, as a recogniser gets it")
}

// prepare needs the rest of the Config. Captions need no folder if they are shown.
func (f *textFlags) prepare(cmd *cobra.Command, c *session.Config, shown bool) (err error) {
	if f.names != "" {
		if c.Names, err = session.ParseNames(f.names); err != nil {
			return usagef("--names: %w", err)
		}
	}
	if cmd.Flags().Changed("transcribe") {
		f.options.Key = os.Getenv(transcribe.KeyVariable)
		if c.Recogniser, err = transcribe.New(f.recogniser, f.options); err != nil {
			return usagef("--transcribe: %w", err)
		}
	}
	switch {
	case c.Recogniser == nil && (f.options.Model != "" || f.options.Language != ""):
		return usagef("--transcribe-model and --language apply to a server: add --transcribe URL")
	case cmd.Flags().Changed("turns") && (c.Turns == "" || c.Turns == session.Piped):
		return usagef("--turns needs an RTTM file")
	case c.Names != nil && c.Voices != "":
		return usagef("--names names the tracks by their order, and --voices by their sound: give only one")
	case c.Turns != "" && (c.Names != nil || c.Voices != ""):
		return usagef("--turns takes the names from its file: leave out --names and --voices")
	case (c.Recogniser != nil && !shown || c.Clips) && !c.AllInFolder():
		return usagef("--transcribe and --clips need all the tracks in a folder: give -o DIR, without --track")
	}
	return within("clip-timeout", f.options.Timeout, time.Millisecond, 24*time.Hour)
}
