package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/internal/job"
)

type liveFlags struct {
	sessionFlags
	microphones device.Config
	raw         string
}

func newLiveCommand() *cobra.Command {
	f := new(liveFlags)
	cmd := &cobra.Command{
		Use:   "live",
		Short: "Separate microphones as they are heard",
		Long: `Live separates the channels of one input device until Ctrl-C, which finishes every file.
If the device goes away, the files get silence until it returns.

On a terminal it shows meters and who is speaking, and takes keys: 1 to 8 play a track, l the
loudest, g the foreground, b the raw microphone and 0 nothing; f freezes learning, r relearns and
q quits.

Nothing plays without a key or --listen. Use headphones: through a loudspeaker, the volume is turned
down until the microphones no longer feed back.`,
		Example: `  demix live -o tracks --record microphones.wav
  demix live -o stems --voices clips
  demix live -o minutes --transcribe http://localhost:8080/v1/audio/transcriptions
  demix live --input ReSpeaker --channels 2-5 --listen loudest
  demix live --input ReSpeaker --channels 2-5 --geometry respeaker-usb --events -
  demix live --mics 4 --rate 16000 --track loudest --raw s16le -o - | recogniser
  demix live --input ReSpeaker --channels 2-5 --reference 6 --virtual-mic voice --wait`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.microphones.Device, "input", "", "`DEVICE` to capture: its number or part of its name in 'demix devices' (default: the system's)")
	flags.IntVar(&f.microphones.Channels, "mics", 0, "channels to capture (default: all, or 2 if the device claims 32 or more)")
	flags.IntVar(&f.microphones.Rate, "rate", 0, "sample rate in `HZ` (default: 48000, or the device's own)")
	flags.StringVar(&f.ReferenceInput, "reference-input", "", "`DEVICE` that captures what is played, such as a sink's monitor, to cancel its echo")
	flags.BoolVar(&f.Wait, "wait", false, "wait for devices that are absent or busy at the start")
	flags.StringVar(&f.VirtualMic, "virtual-mic", "", "offer --track, or else the foreground, as the PulseAudio or PipeWire source `NAME`")
	flags.DurationVar(&f.Duration, "duration", 0, "stop after this long, such as 30s")
	flags.StringVar(&f.Record, "record", "", "save the untouched microphones in a WAV or FLAC `FILE`")
	f.register(cmd)
	flags.StringVar(&f.raw, "raw", "", "make -o - write samples without a header, in a `FORM` such as s16le")
	cmd.MarkFlagsMutuallyExclusive("raw", "format")
	cmd.MarkFlagsMutuallyExclusive("reference", "reference-input")
	return cmd
}

func (f *liveFlags) run(cmd *cobra.Command) (err error) {
	if err := cmp.Or(f.prepare(cmd), f.texts.prepare(cmd, &f.Config, true)); err != nil {
		return err
	}
	switch {
	case f.Duration < 0:
		return usagef("--duration cannot be negative")
	case f.Record == session.Piped:
		return usagef("--record needs a file; only the tracks can go to standard output, with -o -")
	case slices.Contains(job.AudioEndings, f.RecordEnding()) && f.RecordEnding() != ".wav" && f.RecordEnding() != ".flac":
		return usagef("--record writes only WAV and FLAC: end its name in .wav or .flac")
	case f.raw != "" && f.Out != session.Piped:
		return usagef("--raw applies to standard output: add -o -")
	case f.raw != "":
		f.Encoding = new(audio.Encoding)
		if *f.Encoding, f.Raw, err = pcm.ParseRaw(f.raw); err != nil {
			return usageError{err}
		}
	}
	if cmd.Flags().Changed("virtual-mic") {
		if err := device.CheckVirtualName(f.VirtualMic); err != nil {
			return usageError{err}
		}
	}
	if f.microphones.MinChannels, err = f.checkInput(f.microphones.Channels, f.microphones.Rate); err != nil {
		return err
	}
	return session.Live(cmd.Context(), f.Config, f.microphones)
}
