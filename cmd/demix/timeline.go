package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/demix-audio/demix/internal/ui/timeline"
)

// openTimeline attaches --events and --rttm. It returns nil if no output needs the turns.
func (s *session) openTimeline(ctx context.Context) (*timeline.Timeline, error) {
	f := s.flags
	if f.events == "" && f.rttm == "" && !f.report {
		return nil, nil
	}
	var log *timeline.Log
	if f.events != "" {
		file, err := s.createText(ctx, f.events, "The events are")
		if err != nil {
			return nil, err
		}
		log = timeline.NewLog(file)
		watch := timeline.NewWatch(log, s.status)
		s.job.Mics, s.finishers = append(s.job.Mics, watch), append(s.finishers, watch.Close)
	}
	turns := timeline.New(s.rate(), s.separator.Tracks(), log)
	turns.Offline = s.offline
	s.job.Tracks, s.finishers = append(s.job.Tracks, turns), append(s.finishers, turns.Close)
	if f.rttm != "" {
		file, err := s.createText(ctx, f.rttm, "Who spoke when is")
		if err != nil {
			return nil, err
		}
		s.finishers = append(s.finishers, func() error { return timeline.WriteRTTM(file, s.recordingID(), turns.Turns()) })
	}
	return turns, nil
}

// recordingID names the audio as diarisation tools do: by its file, without the extension.
func (s *session) recordingID() string {
	name := s.origin.names[0]
	if s.recordPath != "" {
		name = filepath.Base(s.recordPath)
	} else if s.origin.device != nil {
		name = "live"
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}
