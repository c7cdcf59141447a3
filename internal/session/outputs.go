package session

import (
	"context"
	"io"
	"path/filepath"
	"regexp"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/system/output"
)

// The groups of a session's files. The recording of the microphones is in none, so it is never stale.
const (
	tracksGroup   = "tracks"
	selectedGroup = "selected" // One track that follows the talkers.
	reportGroup   = "report"
	turnsGroup    = "turns" // The RTTM and the events.
)

// The names that would pass for the output of a run of one track, and of all.
var (
	reportName = regexp.MustCompile(`^report\.html$`)
	trackNames = regexp.MustCompile(`^(track-[1-8]\.wav|report\.html)$`)
)

// attachOutputs plans the files and the pipe that the Config asks for.
func (s *session) attachOutputs(ctx context.Context) {
	if s.Out != "" {
		s.attachTracks(ctx)
	}
	if s.Record != "" {
		s.job.Mics = append(s.job.Mics, s.planWAV(s.Record, "", s.job.Source.Format()))
		s.saved = append(s.saved, "The microphones are in "+s.Record)
	}
	if turns := s.attachTimeline(ctx); s.Report {
		s.attachReport(ctx, turns, "")
	}
}

func (s *session) attachTracks(ctx context.Context) {
	format := audio.Format{Rate: s.rate(), Channels: s.separator.Tracks(), Encoding: s.input.Format().Encoding}
	if s.Encoding != nil {
		format.Encoding = *s.Encoding
	} else if s.Out != Piped && pcm.Size(format.Encoding) < 2 {
		format.Encoding = audio.Int16
	}
	if s.Track != NoTrack {
		format.Channels = 1
	}
	s.trackFormat = format

	var sink audio.Sink
	if s.Out == Piped {
		sink = s.planAudioPipe(ctx)
	} else {
		sink = s.planTrackFiles()
	}
	if format.Encoding != audio.Float32 && format.Encoding != audio.Float64 {
		s.clipping = newClipMeter(format.Channels, sink)
		sink = s.clipping
	}
	if s.Track != NoTrack {
		sink = newSelection(s.rate(), s.separator.Tracks(), s.Track.selected(), sink)
	}
	s.job.Tracks = append(s.job.Tracks, sink)
}

// planTrackFiles also says which earlier files would pass for this run's. A run of one track adds to a
// folder, and outdates only what describes the track that it replaces.
func (s *session) planTrackFiles() audio.Sink {
	s.plan.Dir, s.plan.Subfolders = s.Out, []string{reportAudio}
	s.plan.Outdates, s.plan.Usual = []string{reportGroup, turnsGroup}, reportName
	mono := s.trackFormat
	mono.Channels = 1
	var files splitter
	add := func(path, group string) {
		s.trackPaths, files = append(s.trackPaths, path), append(files, s.planWAV(path, group, mono))
	}
	switch s.Track {
	case Loudest:
		add(filepath.Join(s.Out, "track-loudest.wav"), selectedGroup)
	case NoTrack:
		for k := range s.trackFormat.Channels {
			add(output.Numbered(s.Out, "track", k), tracksGroup)
		}
		s.plan.Supersedes, s.plan.Outdates = []string{tracksGroup, reportGroup}, []string{selectedGroup, turnsGroup}
		s.plan.Usual = trackNames
	default:
		add(output.Numbered(s.Out, "track", s.Track.selected()), tracksGroup)
	}
	return files
}

// A plannedSink or plannedWriter stands for an output until the openers have run.
type (
	plannedSink   struct{ audio.Sink }
	plannedWriter struct{ io.Writer }
)

func (s *session) planWAV(path, group string, format audio.Format) audio.Sink {
	sink := new(plannedSink)
	s.plan.Files = append(s.plan.Files, output.File{Path: path, Kind: output.WAV, Group: group})
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		sink.Sink, err = files.CreateWAV(path, format)
		return err
	})
	return sink
}

// planText takes a file whose path may be Piped. contents starts its line in the summary.
func (s *session) planText(ctx context.Context, file output.File, contents string) io.Writer {
	if file.Path == Piped {
		return &pipeWriter{ctx: ctx, pipe: s.Stdout, dispensable: s.hasOtherOutputs}
	}
	w := new(plannedWriter)
	file.Kind = output.Text
	s.plan.Files, s.saved = append(s.plan.Files, file), append(s.saved, contents+" in "+file.Path)
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		w.Writer, err = files.Create(file.Path)
		return err
	})
	return w
}
