package session

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/output"
)

// prepareRecording does all that reads real files before the run does. Unless they are finished, their sound
// stays as live would hear it.
func (s *session) prepareRecording(ctx context.Context, finished bool) error {
	progress, r := console.StartProgress(s.Stderr), s.input.recording
	defer progress.Stop()
	if err := s.input.align(ctx, progress); err != nil {
		return err
	}
	if s.Separation.Offline {
		references, _ := job.ReferenceChannels(s.References, r.Format().Channels) // newSession has read them.
		r.TimeReferences(references, s.channels)
	}
	if finished {
		s.cancelCalls()
	}
	if !s.separator.Surveys() {
		return nil
	}
	if err := s.survey(ctx, progress); err != nil {
		return err
	}
	return r.Rewind()
}

// align does nothing the second time.
func (in input) align(ctx context.Context, progress *console.Progress) error {
	err := in.recording.Align(ctx, func(done float64) { progress.Set("Aligning the files", done) })
	if len(in.paths) > 1 {
		debug.FreeOSMemory() // Or what aligning has left would stay resident beside the engine's buffers.
	}
	return err
}

func (s *session) cancelCalls() {
	for _, call := range s.input.recording.CancelCalls(s.channels) {
		var mics []string
		for _, channel := range call.Heard {
			mics = append(mics, s.input.describe(channel))
		}
		s.results.notes = append(s.results.notes, fmt.Sprintf("%s was heard through loudspeakers, and its echo was taken off %s",
			s.input.describe(call.Channel), output.List(mics)))
	}
}

// survey lets the engine hear what it will then separate.
func (s *session) survey(ctx context.Context, progress *console.Progress) error {
	length := s.input.frames()
	source := &surveySource{Source: s.job.Source, start: s.surveyStart(), tell: func(frames int64) {
		if length > 0 {
			progress.Set("Finding the talkers", float64(frames)/float64(length))
		}
	}}
	if err := s.separator.Survey(ctx, source); err != nil {
		return err
	}
	s.takeSurveyedNames()
	return s.checkTurnsFit(source.frames)
}

// surveyStart returns the frame at which the last recorder has joined, unless that leaves little. A talker
// who is first heard without their own microphone would be given another's track.
func (s *session) surveyStart() (start int64) {
	for _, channel := range s.channels {
		from, _ := s.input.recording.Span(channel)
		if left := s.input.frames() - from; from > int64(s.rate()) && left > s.input.frames()/4 {
			start = max(start, from)
		}
	}
	return start
}

// A surveySource is silent up to a frame, and tells how many frames it has yielded in all after each Read.
type surveySource struct {
	audio.Source
	start, frames int64
	tell          func(frames int64)
}

func (s *surveySource) Read(dst audio.Block) (int, error) {
	n, err := s.Source.Read(dst)
	for _, samples := range dst {
		clear(samples[:min(int64(n), max(0, s.start-s.frames))])
	}
	s.frames += int64(n)
	s.tell(s.frames)
	return n, err
}
