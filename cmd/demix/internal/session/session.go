package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/liveview"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// A session is one run. Outputs attach to it as sinks of the job, and displays as observers.
type session struct {
	Config
	input    input
	channels []int // For each microphone, its channel in the input, counting from 0.
	length   int64 // Frames in the input, or -1 if that is unknown.

	separator  *stream.Separator
	job        stream.Job               // Until route, its sinks take exactly the tracks, or exactly the microphones.
	chosen     []audio.Sink             // Of only Config.Track.
	recorders  []audio.Sink             // Of the microphones and then the references.
	noise      audio.Sink               // Of the NoiseSelection, or nil.
	listener   atomic.Pointer[listener] // Nil until something is played.
	playing    liveview.Choice          // At the start.
	virtualMic *device.Output           // Nil without Config.VirtualMic.
	reference  *device.Input            // Nil without Config.ReferenceInput.
	feed       *feed                    // Nil unless the events go to a stream.
	room       *roomFile                // Nil without Config.Room.
	observers  []observer

	compass       *timeline.Compass // Nil unless an output follows the directions.
	transcription *transcription    // Nil without Config.Recogniser and Config.Clips.
	signalled     context.Context   // It ends at Ctrl-C, but not when the view is quit. Nil without a view.

	plan      output.Plan
	openers   []func(*output.Set) error // They start the outputs, once all of the plan is claimed.
	finishers []func() error            // They write what is known only at the end, in this order.

	candidates []string          // The names that the engine may give, from Config.Voices or Config.Turns.
	givenTurns []timeline.Record // Those of Config.Turns.
	surveyed   bool              // The engine has heard all of the input before the run.

	stems       [stream.MaxSources]bool // The tracks that get a file under their name.
	trackPaths  []string
	trackFormat audio.Format
	clipping    *clipMeter // Nil unless tracks are written as integers.
	levelling   *levelling // Nil without Config.Loudness.

	quickTracks, quickMics tee // Sinks that only take notes.

	sounded soundDetector // Nil without extra tracks.
	origins *origins      // Nil unless the tracks are traced to their microphones.
	results results

	// For the summary.
	saved      []string // Where the files other than the tracks are.
	inputNotes []string
	fileNotes  []string
}

// results are what a run leaves beside its tracks.
type results struct {
	complete   bool // All of the input was separated.
	transcript []transcript.Line
	notes      []string
	failure    error // Of something that is no reason to take the tracks back.
}

// An observer follows a session from a goroutine of its own, until ctx ends.
type observer func(ctx context.Context)

// newSession makes the separator, which run closes.
func newSession(c Config, in input) (*session, error) {
	s := &session{Config: c, input: in}
	s.results.notes = in.layout.Notes()
	s.plan = output.Plan{Inputs: in.files, Force: c.Force, Live: in.live}
	s.job.Duration = c.Duration
	picked, mics, err := c.PickChannels(in.Format().Channels)
	if err != nil {
		return nil, err
	}
	s.channels, s.job.Source = picked[:mics], recording.Pick(in, picked)
	s.Separation.Rate, s.Separation.Mics, s.Separation.References = s.rate(), mics, len(picked)-mics
	s.Separation.ExtraTracks = c.Out != Piped || c.Track != job.NoTrack // A pipe of all tracks keeps a channel for each microphone.
	s.Separation.ForegroundOnly = c.foregroundOnly()
	if err := s.placeMics(picked[mics:]); err != nil {
		return nil, err
	}
	s.separator, err = stream.New(s.Separation)
	return s, err
}

// run separates until the audio or ctx ends. attach plans the outputs. Everything that can be refused
// is refused before the input's slow preparation.
func (s *session) run(ctx context.Context, attach func(context.Context)) (ending, error) {
	defer s.separator.Close()
	defer s.closeListener()
	defer s.closeVirtualMic()
	defer s.closeRoom()
	defer func() {
		s.levelling.close()
		s.transcription.close()
	}()
	if err := cmp.Or(s.checkTrack("--track", s.Track), s.checkTrack("--listen", s.Listen), s.checkRecord()); err != nil {
		return failed, err
	}
	if err := s.openRoom(); err != nil {
		return failed, err
	}
	if err := s.introducePeople(ctx); err != nil {
		return failed, err
	}
	attach(ctx)
	files, err := output.Claim(s.plan)
	if err != nil {
		return failed, err
	}
	if err := s.start(ctx, files); errors.Is(err, errReaderGone) {
		return unread, files.Undo()
	} else if err != nil {
		return failed, errors.Join(err, files.Undo())
	}
	err = s.separate(ctx)
	roomErr := s.saveRoom() // Its failure costs no other file.
	end, err := s.finish(files, ctx.Err() != nil, err)
	missed, feedErr := s.feed.finish() // Last, so that no file waits for its reader.
	s.fileNotes = append(s.fileNotes, missed...)
	return end, cmp.Or(err, roomErr, feedErr)
}

func (s *session) checkTrack(flag string, track job.Track) error {
	if tracks := s.separator.Tracks(); int(track) > tracks {
		return UsageError{fmt.Errorf("%s %d is no track: choose 1 to %d, or loudest or foreground", flag, track, tracks)}
	}
	return nil
}

func (s *session) start(ctx context.Context, files *output.Set) error {
	if err := s.input.prepare(ctx); err != nil {
		return err
	}
	s.length = s.input.frames()
	if err := s.attachListener(ctx); err != nil {
		return err
	}
	if err := s.attachVirtualMic(ctx); err != nil {
		return err
	}
	for _, open := range s.openers {
		if err := open(files); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) separate(ctx context.Context) error {
	watching, done := context.WithCancel(context.WithoutCancel(ctx))
	var observers sync.WaitGroup
	for _, observe := range s.observers {
		observers.Go(func() { observe(watching) })
	}
	s.route()
	KeepHeapTight()
	err := stream.Run(ctx, s.separator, &s.job)
	done()
	observers.Wait()
	if err != nil || ctx.Err() != nil || s.input.device != nil {
		return err
	}
	s.inputNotes = s.input.notes() // Only now, since a run that was cut short may have left a Read behind.
	switch {
	case s.job.Done() == 0:
		return errors.New("the input holds no audio")
	case s.status().Identical:
		return errors.New(status.Identical)
	}
	return nil
}

// status may be called from any goroutine, and never holds up the audio.
func (s *session) status() status.Status {
	now := status.Status{Stats: s.separator.Stats(), Rate: s.rate(), Channels: s.channels}
	now.Done, now.Unwritten = now.Duration(s.job.Done()), now.Duration(s.job.Lost())
	now.Faults, now.Unsaved = s.withoutPadding(now.Stats), s.room.trouble()
	now.Identical = now.Identical && s.Separation.Denoise == 0 // Mono can be denoised.
	now.Uncaptioned = s.transcription.trouble()
	if s.input.device != nil {
		now.Input = status.Device(s.input.device.Health())
	}
	if s.reference != nil {
		now.Reference = status.Device(s.reference.Health())
	}
	if s.virtualMic != nil {
		now.VirtualMic = status.Device(s.virtualMic.Health())
	}
	if l := s.listener.Load(); l != nil {
		now.Speaker = status.Device(l.speaker.Health())
		if l.guard != nil {
			now.TurnedDown = l.guard.Reduction()
		}
	}
	return now
}

// withoutPadding returns the faults, less the silence that stands in where one of several files has no audio.
func (s *session) withoutPadding(stats stream.Stats) (faults []stream.Fault) {
	for _, fault := range stats.Faults {
		if fault.Kind == stream.FaultSilent && s.input.recording != nil {
			from, to := s.input.recording.Span(s.channels[fault.Mic])
			fault.Frames -= min(stats.Frames, from) + max(0, stats.Frames-to)
		}
		if fault.Frames > 0 {
			faults = append(faults, fault)
		}
	}
	return faults
}

// note adds a remark to the summary.
func (s *session) note(format string, args ...any) {
	s.results.notes = append(s.results.notes, fmt.Sprintf(format, args...))
}

func (s *session) rate() int { return s.input.Format().Rate }

// outRate is that of the tracks that are written.
func (s *session) outRate() int { return cmp.Or(s.OutRate, s.rate()) }

func (s *session) latency() time.Duration {
	return time.Duration(s.separator.Latency()) * time.Second / time.Duration(s.rate())
}
