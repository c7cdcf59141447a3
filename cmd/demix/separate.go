package main

import "github.com/spf13/cobra"

func newSeparateCommand() *cobra.Command {
	return withFileFlags(true, &cobra.Command{
		Use:   "separate FILE... -o DIR",
		Short: "Separate a finished recording as well as possible",
		Long: `Separate listens far ahead of what it writes, so the tracks are clean from the first second.
It ignores --delay, and its memory does not grow with the length of the recording.

Give one WAV or FLAC file with a channel for each microphone, one file for each microphone, or -
for standard input. The tracks are aligned with the input, and have its length, rate and format.`,
		Example: `  demix separate meeting.wav -o tracks
  demix separate meeting.wav -o tracks --report --rttm meeting.rttm
  demix separate host.wav guest.wav -o clean --format s24
  demix separate interview.flac --sources 2 --postfilter -o tracks`,
	})
}
