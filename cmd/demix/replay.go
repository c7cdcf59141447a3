package main

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/stream"
)

func newReplayCommand() *cobra.Command {
	return withFileFlags(stream.Config{}, &cobra.Command{
		Use:   "replay FILE... -o DIR",
		Short: "Separate a recording or a pipe exactly as live would",
		Long: `Replay separates audio as it comes, looking no further ahead than --delay, so the tracks take a
few seconds to come apart. For a finished recording, 'demix separate' does better.

Give one WAV or FLAC file with a channel for each microphone, one file for each microphone, or -
for standard input. The tracks are aligned with the input, and have its length, rate and format.`,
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
	input    inputFlags
	realTime bool
}

// withFileFlags makes cmd separate the files that it is given, in the given mode.
func withFileFlags(mode stream.Config, cmd *cobra.Command) *cobra.Command {
	f := new(fileFlags)
	f.register(cmd)
	f.input.register(cmd)
	cmd.Flags().BoolVar(&f.realTime, "realtime", false, "go no faster than the audio would play, as --listen does")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return unlessInterrupted(f.run(cmd, paths, mode)) }
	return cmd
}

func (f *fileFlags) run(cmd *cobra.Command, paths []string, mode stream.Config) error {
	if err := f.prepare(); err != nil {
		return err
	}
	switch {
	case len(paths) == 0:
		return usagef("name a recording, or - for standard input")
	case cmp.Or(f.out, f.listen, f.events, f.rttm) == "":
		return usagef("say where the tracks go, with -o DIR, -o - or --listen N")
	}
	in, err := f.input.open(cmd.Context(), paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	defer func() { _ = in.close() }() // It was only read.
	for _, path := range paths {
		in.names = append(in.names, filepath.Base(path))
	}
	if paths[0] == "-" {
		in.names[0] = "stdin"
	}
	s, err := newSession(cmd, &f.sessionFlags, in.origin, mode)
	if err != nil {
		return err
	}
	s.files.Inputs = in.files
	if f.realTime || f.listen != "" {
		s.job.Pace = cmp.Or(f.buffer, device.DefaultBuffer)
	}
	if in.realTime || s.job.Pace > 0 {
		s.observers = append(s.observers, announce)
	} else if in.frames > 0 && isTerminal(s.stderr) {
		s.observers = append(s.observers, showProgress)
	}
	return s.run(cmd.Context())
}
