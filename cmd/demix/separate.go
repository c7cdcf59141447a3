package main

import "github.com/spf13/cobra"

func newSeparateCommand() *cobra.Command {
	return withFileFlags(true, &cobra.Command{
		Use:   "separate FILE... -o DIR",
		Short: "Separate a finished recording as well as possible",
		Long: `Separate listens far ahead of what it writes, so the tracks are clean from the first second.
It ignores --delay, and its memory does not grow with the length of the recording.

` + inputHelp,
		Example: `  demix separate meeting.wav -o tracks
  demix separate meeting.wav -o tracks --report --rttm meeting.rttm
  demix separate anna.wav ben.m4a -o stems --names auto
  demix separate meeting.wav -o minutes --transcribe 'pocketsphinx_continuous -logfn /dev/null -infile {}'
  demix separate interview.flac --sources 2 --postfilter -o tracks`,
	})
}
