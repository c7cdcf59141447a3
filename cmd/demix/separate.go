package main

import "github.com/spf13/cobra"

func newSeparateCommand() *cobra.Command {
	return withFileFlags(true, &cobra.Command{
		Use:   "separate FILE... -o DIR",
		Short: "Separate a finished recording as well as possible",
		Long: `Separate hears all of a recording before it decides who is who, so the tracks are clean from the
first second. It ignores --delay, and its memory grows only slightly with the length of the recording.

To correct who spoke when, save it with --rttm, edit that file, and give it to --turns.

` + inputHelp,
		Example: `  demix separate meeting.wav -o tracks
  demix separate meeting.wav -o tracks --report --rttm meeting.rttm
  demix separate meeting.wav -o stems --voices last-week
  demix separate meeting.wav -o stems --turns meeting.rttm --force
  demix separate anna.wav ben.m4a -o stems --names auto
  demix separate desk.wav -o episode --loudness -16 --format flac
  demix separate meeting.wav -o minutes --transcribe http://localhost:8080/v1/audio/transcriptions
  demix separate meeting.wav -o minutes --transcribe 'pocketsphinx_continuous -logfn /dev/null -infile {}'
  demix separate interview.flac --sources 2 --postfilter -o tracks`,
	})
}
