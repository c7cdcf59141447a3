package session

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// attachTimeline plans the outputs that tell of the turns. It returns nil if none does.
func (s *session) attachTimeline(ctx context.Context) *timeline.Timeline {
	s.watchExtraTracks()
	transcribes := s.Recogniser != nil || s.Clips
	if s.Events == "" && s.RTTM == "" && !s.Report && s.levelling == nil && s.Summary == "" && !transcribes {
		return nil
	}
	var log *timeline.Log
	if s.Events != "" {
		log = timeline.NewLog(s.planText(ctx, output.File{Path: s.Events, Group: turnsGroup, Followed: true}, "The events are"))
		watch := timeline.NewWatch(log, s.status)
		s.job.Mics, s.finishers = append(s.job.Mics, watch), append(s.finishers, watch.Close)
	}
	turns := timeline.New(s.rate(), s.separator, s.namesNow, log)
	sinks := tee{turns}
	s.finishers = append(s.finishers, turns.Close)
	if log != nil {
		sinks = append(sinks, &timeline.Backgrounds{Rate: s.rate(), News: s.separator.BackgroundChanges, Log: log})
	}
	if s.Geometry != "" {
		s.compass = &timeline.Compass{Rate: s.rate(), News: s.separator.Directions, Names: s.namesNow, Log: log}
		sinks = append(sinks, s.compass)
	}
	if s.RTTM != "" {
		file := s.planText(ctx, output.File{Path: s.RTTM, Group: turnsGroup}, "Who spoke when is")
		s.finishers = append(s.finishers, func() error { return timeline.WriteRTTM(file, s.recordingID(), turns.WhoSpoke(), s.names()) })
	}
	if transcribes {
		sinks = append(sinks, s.attachTranscript(ctx, turns, log))
	}
	s.job.Tracks = append(s.job.Tracks, sinks)
	if s.levelling != nil { // After the transcript, which is made of the tracks as they were separated.
		s.finishers = append(s.finishers, func() error { return s.levelling.finish(turns.Turns()) })
	}
	if s.Summary != "" {
		s.attachSummary(ctx, turns)
	}
	return turns
}

// recordingID names the audio as diarisation tools do: by its file, without the extension.
func (s *session) recordingID() string {
	name := s.input.names[0]
	if s.Record != "" {
		name = filepath.Base(s.Record)
	} else if s.input.device != nil {
		name = "live"
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}
