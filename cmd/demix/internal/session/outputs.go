package session

import (
	"context"
	"io"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// attachOutputs plans the files and the pipe that the Config asks for.
func (s *session) attachOutputs(ctx context.Context) {
	s.attachPeople()
	if s.Out != "" {
		s.attachTracks(ctx)
	}
	if s.Record != "" {
		s.recorders = append(s.recorders, s.planRecord())
		s.saved = append(s.saved, "The microphones are in "+s.Record+s.recordedReferences())
	}
	if turns := s.attachTimeline(ctx); s.Report {
		s.attachReport(ctx, turns, "")
	}
}

func (s *session) attachTracks(ctx context.Context) {
	format := audio.Format{Rate: s.outRate(), Channels: s.separator.Tracks(), Encoding: s.input.Format().Encoding}
	if s.Encoding != nil {
		format.Encoding = *s.Encoding
	} else if size := pcm.Size(format.Encoding); size < 2 && (s.Out != Piped || s.FLAC) {
		format.Encoding = audio.Int16
	} else if size > 2 && s.FLAC {
		format.Encoding = audio.Int24
	}
	if s.Track != job.NoTrack {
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
	if s.Loudness != 0 {
		sink = tee{sink, s.planLevelling()}
	}
	sink = s.atOutRate(sink, format.Channels)
	s.planNoiseFile()
	if s.Track == job.NoTrack {
		s.job.Tracks = append(s.job.Tracks, sink)
	} else {
		s.chosen = append(s.chosen, sink)
	}
}

// channelOf returns where the job's output holds the Track of a liveview.Choice.
func (s *session) channelOf(selected int) int {
	if track := job.Track(selected); track.IsSelection() {
		return track.Channel(s.separator.Tracks())
	}
	return selected
}

// route gives each sink its own channels of the job, in which selections follow the tracks, and references the microphones.
func (s *session) route() {
	s.job.Selections = s.noise != nil || s.Track.IsSelection() || s.Listen != job.NoTrack || s.VirtualMic != "" || s.input.device != nil && s.mayShowView()
	s.job.Tracks, s.job.Mics = s.withQuick(s.job.Tracks, s.quickTracks), s.withQuick(s.job.Mics, s.quickMics)
	for i, sink := range s.job.Tracks {
		s.job.Tracks[i] = channelRange{sink, 0, s.separator.Tracks()}
	}
	for i, sink := range s.job.Mics {
		s.job.Mics[i] = channelRange{sink, 0, len(s.channels)}
	}
	s.job.Mics = append(s.job.Mics, s.recorders...)
	if channel := s.separator.Tracks() + stream.NoiseSelection; s.noise != nil {
		s.job.Tracks = append(s.job.Tracks, channelRange{s.noise, channel, channel + 1})
	}
	for _, sink := range s.chosen {
		channel := s.Track.Channel(s.separator.Tracks())
		s.job.Tracks = append(s.job.Tracks, channelRange{sink, channel, channel + 1})
	}
}

// withQuick adds sinks that have too little to do for a goroutine and a ring each. Live, they must not lose audio
// with another sink, so they share only with one another.
func (s *session) withQuick(sinks []audio.Sink, quick tee) []audio.Sink {
	switch {
	case len(quick) == 0:
		return sinks
	case len(sinks) == 0 || s.Separation.Live:
		return append(sinks, quick)
	}
	return append([]audio.Sink{append(quick, sinks[0])}, sinks[1:]...)
}

// A plannedSink or plannedWriter stands for an output until the openers have run.
type (
	plannedSink   struct{ audio.Sink }
	plannedWriter struct{ io.Writer }
)

// planText takes a file whose path may be Piped. contents starts its line in the summary.
func (s *session) planText(ctx context.Context, file output.File, contents string) io.Writer {
	if file.Followed && isStream(file.Path) {
		return s.planFeed(ctx, file.Path)
	}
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
