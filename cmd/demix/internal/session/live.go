package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/liveview"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/process"
)

// fileBuffer is the default buffer when nobody waits for the audio. It rides out a busy machine.
const fileBuffer = 40 * time.Millisecond

// waitPause is the time between attempts to open devices that are absent.
const waitPause = time.Second

// Live separates a device's microphones until ctx ends, or the user quits. c sets their Buffer.
func Live(ctx context.Context, c Config, microphones device.Config) error {
	if c.Voices != "" { // Before any wait for a device.
		if err := (job.Voices{Dir: c.Voices}).Check(); err != nil {
			return err
		}
	}
	if err := c.findRecogniser(ctx); err != nil {
		return unlessInterrupted(c.Stderr, err)
	}
	for told := ""; ; {
		err := live(ctx, c, microphones)
		if !c.Wait || !device.IsAbsent(err) {
			return unlessInterrupted(c.Stderr, err)
		}
		if why := console.Printable(err.Error()); why != told { // The attempt has left nothing behind.
			console.Printf(c.Stderr, "Waiting, since %s.\n", why)
			told = why
		}
		select {
		case <-ctx.Done():
			return unlessInterrupted(c.Stderr, ctx.Err())
		case <-time.After(waitPause):
		}
	}
}

func live(ctx context.Context, c Config, microphones device.Config) error {
	if c.Listen == job.NoTrack && c.Out != Piped && c.VirtualMic == "" {
		c.Buffer = cmp.Or(c.Buffer, fileBuffer)
	}
	c.Buffer = cmp.Or(c.Buffer, device.DefaultBuffer)
	microphones.Buffer, c.Separation.Live = c.Buffer, true
	mics, err := device.OpenInput(ctx, microphones)
	if err != nil {
		return err
	}
	defer mics.Close()
	in := input{Source: mics, device: mics, names: []string{mics.Name()}, live: true}
	var reference *device.Input
	if c.ReferenceInput != "" {
		if reference, err = device.OpenReference(ctx, c.ReferenceInput); err != nil {
			return fmt.Errorf("--reference-input: %w", err)
		}
		defer reference.Close()
		in.Source, c.References = device.Pair(mics, reference), referenceList(mics.Format().Channels, reference.Format().Channels)
	}
	s, err := newSession(c, in)
	if err != nil {
		return err
	}
	if err := s.settleNames(); err != nil {
		s.separator.Close()
		return err
	}
	s.reference, s.signalled = reference, ctx
	running, stop := context.WithCancel(ctx)
	defer stop()
	s.observers = append(s.observers, func(ctx context.Context) {
		if s.mayShowView() && s.showView(ctx, running, stop) == nil {
			return
		}
		console.Printf(s.Stderr, "Hearing %d channels of \"%s\" at %d Hz. Ctrl-C stops.\n", len(s.channels), mics.Name(), s.rate())
		s.announce(ctx)
	})
	return s.runAndSummarise(running)
}

// mayShowView reports whether the terminal is this run's alone. A program that reads its output
// would print there too.
func (s *session) mayShowView() bool {
	keys, _ := s.Stdin.(*os.File)
	return console.IsTerminal(s.Stdin) && console.IsTerminal(s.Stderr) && process.InForeground(keys) &&
		s.PipedOutputs() == 0 && os.Getenv("TERM") != "dumb"
}

// showView gives the terminal back when the session ends, or as soon as it is told to stop running.
func (s *session) showView(ctx, running context.Context, stop func()) error {
	shown, hide := context.WithCancel(running)
	defer hide()
	defer context.AfterFunc(ctx, hide)()
	return liveview.Run(shown, liveview.Session{
		Device: s.input.device.Name(), Delay: s.latency(), Buffer: s.Buffer, Playing: s.playing,
		Tracks: s.standingTracks(), Names: s.namesNow,
		Captions: func() []transcript.Line {
			recent, _ := s.recentCaptions()
			return recent
		},
		Status: s.status, Freeze: s.separator.Freeze, Relearn: s.separator.Relearn, Stop: stop,
		Listen: func(choice liveview.Choice) error { return s.listen(shown, choice) },
	}, s.Stdin, s.Stderr)
}
