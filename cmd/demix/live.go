package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/system/process"
	"github.com/demix-audio/demix/internal/ui/liveview"
	"github.com/demix-audio/demix/stream"
)

// fileBuffer is the default --buffer when nobody waits for the audio. It rides out a busy machine.
const fileBuffer = 40 * time.Millisecond

type liveFlags struct {
	sessionFlags
	input       string
	mics, rate  int
	record, raw string
	duration    time.Duration
}

func newLiveCommand() *cobra.Command {
	f := new(liveFlags)
	cmd := &cobra.Command{
		Use:   "live",
		Short: "Separate microphones as they are heard",
		Long: `Live separates the channels of one input device until Ctrl-C, which finishes every file.
If the device goes away, the files get silence until it returns.

On a terminal it shows meters and who is speaking, and takes keys: 1 to 8 play a track, l the
loudest, b the raw microphone and 0 nothing; f freezes learning, r relearns and q quits.

Nothing plays without a key or --listen. Use headphones: through a loudspeaker, the volume is turned
down until the microphones no longer feed back.`,
		Example: `  demix live -o tracks --record microphones.wav
  demix live --input ReSpeaker --channels 2-5 --listen loudest
  demix live --mics 4 --rate 16000 --track loudest --raw s16le -o - | recogniser`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return unlessInterrupted(f.run(cmd)) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.input, "input", "", "`DEVICE` to capture: its number or part of its name in 'demix devices' (default: the system's)")
	flags.IntVar(&f.mics, "mics", 0, "channels to capture (default: all, or 2 if the device claims 32 or more)")
	flags.IntVar(&f.rate, "rate", 0, "sample rate in `HZ` (default: 48000, or the device's own)")
	flags.DurationVar(&f.duration, "duration", 0, "stop after this long, such as 30s")
	flags.StringVar(&f.record, "record", "", "save the untouched microphones in a WAV `FILE`")
	f.register(cmd)
	flags.StringVar(&f.raw, "raw", "", "make -o - write samples without a header, in a `FORM` such as s16le")
	cmd.MarkFlagsMutuallyExclusive("raw", "format")
	return cmd
}

func (f *liveFlags) run(cmd *cobra.Command) error {
	if err := f.prepare(); err != nil {
		return err
	}
	switch {
	case f.duration < 0 || f.mics < 0 || f.rate < 0:
		return usagef("--duration, --mics and --rate cannot be negative")
	case f.record == "-":
		return usagef("--record needs a file; only the tracks can go to standard output, with -o -")
	case f.raw != "" && f.out != "-":
		return usagef("--raw applies to standard output: add -o -")
	}
	from := origin{frames: -1, realTime: true}
	if f.raw != "" {
		encoding, order, err := pcm.ParseRaw(f.raw)
		if err != nil {
			return usageError{err}
		}
		f.format, from.raw = pcm.Name(encoding), order
	}
	mics, err := f.openMicrophones(cmd.Context())
	if err != nil {
		return err
	}
	defer mics.Close()
	from.Source, from.device, from.names = mics, mics, []string{mics.Name()}

	s, err := newSession(cmd, &f.sessionFlags, from, stream.Config{Live: true})
	if err != nil {
		return err
	}
	s.recordPath, s.job.Duration = f.record, f.duration
	running, stop := context.WithCancel(cmd.Context())
	defer stop()
	s.observers = append(s.observers, func(ctx context.Context, s *session) {
		if s.mayShowView(cmd.InOrStdin()) && s.showView(ctx, running, stop, cmd.InOrStdin()) == nil {
			return
		}
		printf(s.stderr, "Hearing %d channels of %q at %d Hz. Ctrl-C stops.\n", len(s.channels), mics.Name(), s.rate())
		announce(ctx, s)
	})
	return s.run(running)
}

// mayShowView reports whether the terminal is this run's alone. A program that reads its output
// would print there too.
func (s *session) mayShowView(stdin io.Reader) bool {
	keys, _ := stdin.(*os.File)
	return isTerminal(stdin) && isTerminal(s.stderr) && process.InForeground(keys) && s.flags.piped() == 0 && os.Getenv("TERM") != "dumb"
}

// showView gives the terminal back when the session ends, or as soon as it is told to stop running.
func (s *session) showView(ctx, running context.Context, stop func(), keys io.Reader) error {
	shown, hide := context.WithCancel(running)
	defer hide()
	defer context.AfterFunc(ctx, hide)()
	return liveview.Run(shown, liveview.Session{
		Device: s.origin.device.Name(), Delay: s.latency(), Buffer: s.flags.buffer, Playing: s.playing,
		Status: s.status, Freeze: s.separator.Freeze, Relearn: s.separator.Relearn, Stop: stop,
		Listen: func(choice liveview.Choice) error { return s.listen(shown, choice) },
	}, keys, s.stderr)
}

func (f *liveFlags) openMicrophones(ctx context.Context) (*device.Input, error) {
	if f.listen == "" && f.out != "-" {
		f.buffer = cmp.Or(f.buffer, fileBuffer)
	}
	f.buffer = cmp.Or(f.buffer, device.DefaultBuffer)
	config := device.Config{Device: f.input, Rate: f.rate, Channels: f.mics, Buffer: f.buffer}
	if f.channels != "" {
		channels, err := recording.ParseChannels(f.channels, cmp.Or(f.mics, pcm.MaxChannels))
		if err != nil {
			return nil, usageError{err}
		}
		config.MinChannels = slices.Max(channels) + 1
	}
	return device.OpenInput(ctx, config)
}
