package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/system/replace"
	"github.com/demix-audio/demix/internal/ui/liveview"
	"github.com/demix-audio/demix/internal/ui/status"
	"github.com/demix-audio/demix/stream"
)

// sessionFlags are shared by replay, separate and live.
type sessionFlags struct {
	separationFlags
	channels string

	out, track, format string
	force              bool

	events, rttm string
	report       bool

	listen, speaker string
	buffer          time.Duration
	verbose         bool
}

func (f *sessionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.out, "out", "o", "", "`DIR` for track-1.wav and so on, or - for standard output")
	flags.StringVar(&f.track, "track", "", "write only one track: `N` or loudest")
	flags.StringVar(&f.format, "format", "", "sample format of the tracks: s16, s24, s32, f32 or f64 (default: the input's)")
	flags.BoolVar(&f.report, "report", false, "also write DIR/report.html, a page that shows and plays the result")
	flags.StringVar(&f.events, "events", "", "write speech, faults and lost audio to `FILE` or - as they happen, as JSON lines")
	flags.StringVar(&f.rttm, "rttm", "", "write who spoke when to `FILE` or -, for diarisation tools")
	flags.BoolVar(&f.force, "force", false, "replace the output of an earlier run")
	flags.StringVar(&f.channels, "channels", "", "`LIST` of the channels that are microphones, such as 2-5 or 1,3 (default: all)")
	f.separationFlags.register(cmd)
	flags.StringVar(&f.listen, "listen", "", "play one track: `N` or loudest")
	flags.StringVar(&f.speaker, "output", "", "`DEVICE` that --listen plays on (default: the system's)")
	flags.DurationVar(&f.buffer, "buffer", 0, "audio that a device moves at once (default 10ms, or 40ms if it only goes to files)")
	flags.BoolVar(&f.verbose, "verbose", false, "show the sound drivers' own messages")
}

// prepare refuses flags that would do nothing, and applies --verbose.
func (f *sessionFlags) prepare() error {
	if !f.verbose {
		device.Quiet()
	}
	switch {
	case f.buffer != 0 && (f.buffer < device.MinBuffer || f.buffer > device.MaxBuffer):
		return usagef("the buffer is %v: choose %v to %v", f.buffer, device.MinBuffer, device.MaxBuffer)
	case f.speaker != "" && f.listen == "":
		return usagef("--output names the device for --listen; to choose a folder for the tracks, use -o")
	case f.out == "" && (f.track != "" || f.format != ""):
		return usagef("--track and --format apply to written tracks: add -o DIR or -o -")
	case f.report && (f.out == "" || f.out == "-"):
		return usagef("--report goes in the folder of the tracks: add -o DIR")
	case f.piped() > 1:
		return usagef("only one of -o, --events and --rttm can go to standard output: give the others a path")
	}
	return nil
}

// piped counts the outputs that go to standard output.
func (f *sessionFlags) piped() int {
	return len(slices.DeleteFunc([]string{f.out, f.events, f.rttm}, func(path string) bool { return path != "-" }))
}

// An origin is the source of a session's audio.
type origin struct {
	audio.Source
	names    []string        // Of the files or the device.
	frames   int64           // -1 if unknown.
	realTime bool            // The audio may come from microphones that are listening now.
	device   *device.Input   // Nil for files and pipes.
	raw      rawForm         // How -o - writes.
	notes    func() []string // Remarks on the files. It may be nil, and must not overlap a Read.
}

// An observer follows a session from a goroutine of its own, until ctx ends.
type observer func(ctx context.Context, s *session)

// A session is one run of replay, separate or live. Outputs attach to it as sinks of the job, and
// displays as observers.
type session struct {
	flags          *sessionFlags
	stdout, stderr io.Writer
	origin         origin
	channels       []int // For each microphone, its channel in the origin, counting from 0.

	separator *stream.Separator
	offline   bool
	job       stream.Job
	listener  atomic.Pointer[listener] // Nil until something is played.
	playing   liveview.Choice          // At the start.
	observers []observer

	files       replace.Set
	finishers   []func() error // They write what is known only at the end, in this order.
	closers     []func() error // Of the new files.
	trackPaths  []string
	trackFormat audio.Format
	recordPath  string

	saved      []string // Where the files other than the tracks are, for the summary.
	inputNotes []string
}

// newSession makes the separator. mode holds the fields of its Config that no flag sets.
func newSession(cmd *cobra.Command, f *sessionFlags, from origin, mode stream.Config) (*session, error) {
	s := &session{flags: f, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), origin: from, offline: mode.Offline}
	s.files.Force = f.force
	width := from.Format().Channels
	var err error
	if s.channels, err = recording.ParseChannels(cmp.Or(f.channels, fmt.Sprint("1-", width)), width); err != nil {
		return nil, err
	}
	s.job.Source = recording.Pick(from, s.channels)
	config, err := f.config(from.Format().Rate, len(s.channels))
	if err != nil {
		return nil, err
	}
	config.Live, config.Offline = mode.Live, mode.Offline
	s.separator, err = stream.New(config)
	return s, err
}

// run opens the outputs, separates until the audio or ctx ends, and sums up.
func (s *session) run(ctx context.Context) error {
	defer s.separator.Close()
	defer s.closeListener()
	if err := s.attachListener(ctx); err != nil {
		return err
	}
	err := s.openOutputs(ctx)
	if err == nil {
		err = s.separate(ctx)
	}
	quiet := errors.Is(err, errReaderGone)
	if err = s.closeFiles(unlessReaderLeft(err)); err == nil && !quiet {
		s.summarise(ctx.Err() != nil)
	}
	return err
}

func (s *session) separate(ctx context.Context) error {
	watching, done := context.WithCancel(context.WithoutCancel(ctx))
	var observers sync.WaitGroup
	for _, observe := range s.observers {
		observers.Go(func() { observe(watching, s) })
	}
	err := stream.Run(ctx, s.separator, &s.job)
	done()
	observers.Wait()
	if s.origin.notes != nil && err == nil && ctx.Err() == nil { // A run that was cut short may have left a Read behind.
		s.inputNotes = s.origin.notes()
	}
	switch {
	case err != nil || ctx.Err() != nil || s.origin.device != nil:
		return err
	case s.job.Done() == 0:
		return errors.New("the input holds no audio")
	case s.separator.Stats().Identical:
		return errors.New(status.Identical)
	}
	return nil
}

// status may be called from any goroutine, and never holds up the audio.
func (s *session) status() status.Status {
	now := status.Status{Stats: s.separator.Stats(), Rate: s.rate(), Channels: s.channels}
	now.Done, now.Unwritten = now.Duration(s.job.Done()), now.Duration(s.job.Lost())
	if s.origin.device != nil {
		now.Input = status.Device(s.origin.device.Health())
	}
	if l := s.listener.Load(); l != nil {
		now.Speaker = status.Device(l.speaker.Health())
		if l.guard != nil {
			now.TurnedDown = l.guard.Reduction()
		}
	}
	return now
}

func (s *session) rate() int { return s.origin.Format().Rate }

func (s *session) latency() time.Duration {
	return time.Duration(s.separator.Latency()) * time.Second / time.Duration(s.rate())
}

// parseTrack reads the value of --track or --listen as a choice for stream.Selector.
func (s *session) parseTrack(flag, value string) (int, error) {
	if value == "loudest" {
		return stream.Loudest, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > s.separator.Tracks() {
		return 0, usagef("%s %q is no track: choose 1 to %d, or loudest", flag, value, s.separator.Tracks())
	}
	return n - 1, nil
}

// unlessInterrupted makes Ctrl-C before a run as ordinary an end as Ctrl-C during one.
func unlessInterrupted(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
