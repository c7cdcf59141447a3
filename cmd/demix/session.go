package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/cmd/demix/internal/session"
	"github.com/demix-audio/demix/cmd/demix/internal/session/loudness"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/stream"
)

// sessionFlags are shared by replay, separate and live. Most are fields of the Config as they stand.
type sessionFlags struct {
	session.Config
	separation            separationFlags
	texts                 textFlags
	track, listen, format string
	verbose               bool
}

func (f *sessionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.Out, "out", "o", "", "`DIR` for track-1.wav and so on, or - for standard output")
	flags.StringVar(&f.track, "track", "", "write only one track: `N`, loudest, foreground, or a name from --voices")
	flags.StringVar(&f.format, "format", "", "format of the tracks: flac, or WAV of s16, s24, s32, f32 or f64 (default: WAV like the input)")
	flags.Float64Var(&f.Loudness, "loudness", 0, "even out each track's speech at this many `LUFS`, such as -16, and also write DIR/mix.wav")
	flags.IntVar(&f.OutRate, "out-rate", 0, "sample rate of the tracks, in `HZ` (default: the input's)")
	flags.BoolVar(&f.Report, "report", false, "also write DIR/report.html, a page that shows and plays the result")
	flags.StringVar(&f.Events, "events", "", "write speech, directions, captions, faults and lost audio as JSON lines to `FILE`, -, a named pipe or /dev/fd/N")
	flags.StringVar(&f.RTTM, "rttm", "", "write who spoke when to `FILE` or -, for diarisation tools")
	flags.BoolVar(&f.Force, "force", false, "replace the output of an earlier run")
	flags.StringVar(&f.Channels, "channels", "", "`LIST` of the channels that are microphones, such as 2-5 or 1,3 (default: all)")
	flags.StringVar(&f.References, "reference", "", "`LIST` of the channels that carry what the device plays, whose echo is cancelled")
	flags.StringVar(&f.Geometry, "geometry", "", "say where each talker is, by a `FILE` with a line of x y z in metres for each microphone, or by one of "+
		strings.Join(geometry.Names(), ", "))
	flags.StringVar(&f.Voices, "voices", "", "`DIR` of clips such as Anna.wav, each with 3 s of speech or more, that name the people and their tracks")
	flags.StringVar(&f.Room, "room", "", "`FILE` that remembers people's places and voices, so it can identify them: loaded if it exists, saved every minute and at the end")
	f.texts.register(cmd, &f.Config)
	f.separation.register(cmd)
	flags.StringVar(&f.listen, "listen", "", "play one track: `N`, loudest, foreground, or a name from --voices")
	flags.StringVar(&f.Speaker, "output", "", "`DEVICE` that --listen plays on (default: the system's)")
	flags.DurationVar(&f.Buffer, "buffer", 0, "audio that a device moves at once (default 10ms, or 40ms if it only goes to files)")
	flags.BoolVar(&f.verbose, "verbose", false, "show the sound drivers' own messages")
}

// prepare completes the Config and applies --verbose. It refuses flags that would do nothing, or that
// no input could suit.
func (f *sessionFlags) prepare(cmd *cobra.Command) (err error) {
	if !f.verbose {
		device.Quiet()
	}
	f.Command = commandLine(cmd)
	f.Engine, f.Stdin, f.Stdout, f.Stderr = f.separation.engine, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	if f.Separation, err = f.separation.config(); err != nil {
		return err
	}
	switch {
	case cmd.Flags().Changed("denoise") && slices.ContainsFunc(cmd.Flags().Args(), isStrayNumber):
		return usagef("--denoise takes its decibels after an equals sign, as in --denoise=12")
	case f.Speaker != "" && f.listen == "":
		return usagef("--output names the device for --listen; to choose a folder for the tracks, use -o")
	case f.Out == "" && (f.format != "" || f.VirtualMic == "" && (f.track != "" || f.OutRate != 0)):
		return usagef("--out-rate, --track and --format apply to written tracks: add -o DIR or -o -")
	case cmd.Flags().Changed("loudness") && (f.Out == "" || f.Out == session.Piped):
		return usagef("--loudness needs the whole of each track in a file: add -o DIR")
	case f.Report && (f.Out == "" || f.Out == session.Piped):
		return usagef("--report goes in the folder of the tracks: add -o DIR")
	case cmd.Flags().Changed("voices") && (f.Voices == "" || f.Voices == session.Piped):
		return usagef("--voices needs a folder of clips such as Anna.wav")
	case f.Voices != "" && f.Engine != job.DefaultEngine:
		return usagef("--voices: %w", stream.ErrNoVoices)
	case cmd.Flags().Changed("geometry") && (f.Geometry == "" || f.Geometry == session.Piped):
		return usagef("--geometry needs a file, or the name of an array")
	case f.Room == session.Piped:
		return usagef("--room needs a file")
	case f.PipedOutputs() > 1:
		return usagef("only one of -o, --events and --rttm can go to standard output: give the others a path")
	case f.Out == session.Piped && console.IsTerminal(f.Stdout):
		return usagef("-o - writes audio to standard output: pipe it into a program or a file")
	}
	if f.Geometry != "" {
		if f.Array, err = geometry.Load(f.Geometry); err != nil {
			return fmt.Errorf("--geometry: %w", err)
		}
	}
	if cmd.Flags().Changed("loudness") {
		if err := within("loudness", f.Loudness, loudness.Quietest, loudness.Loudest); err != nil {
			return err
		}
	}
	return cmp.Or(f.parseTrack(&f.Track, "track", f.track), f.parseTrack(&f.Listen, "listen", f.listen), f.parseFormat(),
		zeroOrWithin("out-rate", f.OutRate, stream.MinRate, stream.MaxRate),
		zeroOrWithin("buffer", f.Buffer, device.MinBuffer, device.MaxBuffer))
}

// isStrayNumber reports whether an argument is a number, and no file.
func isStrayNumber(arg string) bool {
	_, notNumber := strconv.ParseFloat(arg, 64)
	_, noFile := os.Stat(arg)
	return notNumber == nil && noFile != nil
}

// parseFormat settles the tracks' format, from --format and from the name of a single file.
func (f *sessionFlags) parseFormat() error {
	f.FLAC = strings.EqualFold(f.format, "flac")
	if f.format != "" && !f.FLAC {
		encoding, err := pcm.ParseEncoding(f.format)
		if err != nil {
			return usagef("%w; --format also takes flac", err)
		}
		f.Encoding = &encoding
	}
	switch ending := f.OutEnding(); {
	case !f.OutIsFile():
	case f.Report:
		return usagef("--report goes in the folder of the tracks: give -o DIR")
	case ending == ".flac" && f.Encoding != nil && *f.Encoding != audio.Int16 && *f.Encoding != audio.Int24:
		return usagef("FLAC holds s16 or s24: for --format %s, name a .wav file", f.format)
	case ending == ".flac":
		f.FLAC = true
	case ending != ".wav":
		return usagef("demix writes WAV and FLAC, not %s: name a .wav or .flac file, and convert that with ffmpeg", ending)
	case f.FLAC:
		return usagef("--format flac needs a name that ends in .flac")
	}
	return nil
}

func (f *sessionFlags) parseTrack(track *job.Track, flag, value string) (err error) {
	switch *track, err = job.ParseTrack(value, f.Voices != "" || f.Turns != "", "--voices"); {
	case err != nil:
		return usagef("--%s %w", flag, err)
	case *track != job.Person:
	case f.Person != "" && !strings.EqualFold(f.Person, value):
		return usagef("--track and --listen can follow only one person, not %q and %q", f.Person, value)
	default:
		f.Person = value
	}
	return nil
}

// checkInput holds --mics and --rate, which are zero if not given, --channels and --reference to their
// limits. It returns how many channels the input needs for those two.
func (f *sessionFlags) checkInput(width, rate int) (int, error) {
	leastMics := stream.MinMics
	if f.References != "" || f.ReferenceInput != "" || f.Separation.Denoise > 0 {
		leastMics = 1 // There is still an echo or noise to take out.
	}
	if err := cmp.Or(zeroOrWithin("rate", rate, stream.MinRate, stream.MaxRate), zeroOrWithin("mics", width, leastMics, pcm.MaxChannels)); err != nil {
		return 0, err
	}
	picked, mics, err := f.PickChannels(cmp.Or(width, pcm.MaxChannels))
	switch {
	case err != nil:
		return 0, usageError{err}
	case len(picked)-mics > stream.MaxReferences:
		return 0, usagef("--reference lists %d channels: choose at most %d", len(picked)-mics, stream.MaxReferences)
	case f.Channels == "" && width > 0 && mics > stream.MaxMics:
		return 0, usagef("--mics is %d: choose at most %d of them with --channels", width, stream.MaxMics)
	case f.Channels == "":
		picked = append(picked[mics:], picked[leastMics-1])
	case mics < leastMics || mics > stream.MaxMics:
		return 0, usagef("--channels lists %d: choose %d to %d microphones", mics, leastMics, stream.MaxMics)
	}
	return slices.Max(picked) + 1, nil
}
