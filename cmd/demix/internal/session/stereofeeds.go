package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/system/output"
)

// attachStereoFeeds gives each side of a desk's stereo feeds a file, as it is. It has nothing to be separated from,
// and an engine would take it for a talker.
func (s *session) attachStereoFeeds(ctx context.Context) {
	if s.input.layout.Feeds == nil || s.Out == "" || s.Track != job.NoTrack {
		return
	}
	var files splitter
	var paths []string
	for _, channel := range s.input.layout.Feeds {
		path := s.pathFor(fmt.Sprint("track-channel-", channel+1))
		files, paths = append(files, s.planWhole(path, tracksGroup)), append(paths, path)
	}
	s.saved = append(s.saved, "The stereo feed is in "+output.List(paths))
	s.openers = append(s.openers, func(*output.Set) error { return s.input.copyFeeds(ctx, files, s.outRate()) })
}

// copyFeeds reads the recording through, and rewinds it.
func (in input) copyFeeds(ctx context.Context, sink audio.Sink, rate int) error {
	sink, flush := resample.Into(sink, len(in.layout.Feeds), in.Format().Rate, rate)
	source, block := recording.Pick(in, in.layout.Feeds), audio.NewBlock(len(in.layout.Feeds), 4096)
	for ctx.Err() == nil {
		n, err := source.Read(block)
		if errors.Is(err, io.EOF) {
			return cmp.Or(flush(), in.recording.Rewind())
		}
		if err := cmp.Or(err, sink.Write(block.Slice(nil, 0, n))); err != nil {
			return err
		}
	}
	return ctx.Err()
}
