package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// inspect looks at what the files' channels hold. Unless the user has chosen the microphones, it chooses
// them among the channels of a desk.
func (in *input) inspect(ctx context.Context, c *Config) error {
	progress := console.StartProgress(c.Stderr)
	defer progress.Stop()
	uses, err := in.recording.Inspect(ctx, func(done float64) { progress.Set("Checking the channels", done) })
	if err != nil || c.Channels != "" || !isDesk(uses, len(in.paths)) {
		return err
	}
	// Where all sound goes to a pipe or into one track, a stereo feed has no files of its own to go to.
	allInOne := c.Track < NoTrack || c.Out == Piped && c.Track == NoTrack
	channels := make(map[recording.Use][]int)
	for channel, use := range uses {
		if use == recording.Stereo && allInOne {
			use = recording.Sound
		}
		channels[use] = append(channels[use], channel)
	}
	kept := channels[recording.Sound]
	// The reader of a pipe of all tracks counts on a channel for each of the input's.
	fixedWidth := c.Out == Piped && c.Track == NoTrack && c.Separation.Sources == 0 && len(uses) <= stream.MaxMics
	if len(kept) == len(uses) || len(kept) < max(stream.MinMics, c.Separation.Sources) || fixedWidth {
		return nil
	}
	c.Channels, in.found.desk, in.found.feeds = channelList(kept), true, channels[recording.Stereo]
	var others []string
	for use, what := range []string{recording.Unused: "unused", recording.Mix: "a mix or copy of others", recording.Stereo: "a stereo feed"} {
		if list := channels[recording.Use(use)]; what != "" && list != nil {
			others = append(others, fmt.Sprintf("%s (%s)", channelList(list), what))
		}
	}
	in.found.notes = append(in.found.notes,
		fmt.Sprintf("separated channels %s, and not %s; --channels makes another choice", c.Channels, output.List(others)))
	return nil
}

// attachStereoFeeds gives each side of a desk's stereo feeds a file, as it is. It has nothing to be separated from,
// and an engine would take it for a talker.
func (s *session) attachStereoFeeds(ctx context.Context) {
	if s.input.found.feeds == nil || s.Out == "" || s.Track != NoTrack {
		return
	}
	mono := s.trackFormat
	mono.Channels = 1
	var files splitter
	var paths []string
	for _, channel := range s.input.found.feeds {
		path := filepath.Join(s.Out, fmt.Sprintf("track-channel-%d.wav", channel+1))
		files, paths = append(files, s.planFile(path, tracksGroup, mono, s.input.metadata)), append(paths, path)
	}
	s.saved = append(s.saved, "The stereo feed is in "+output.List(paths))
	s.openers = append(s.openers, func(*output.Set) error { return s.input.copyFeeds(ctx, files, mono.Rate) })
}

// copyFeeds reads the recording through, and rewinds it.
func (in input) copyFeeds(ctx context.Context, sink audio.Sink, rate int) error {
	flush := func() error { return nil }
	if own := in.Format().Rate; rate != own {
		converter := resample.NewSink(sink, len(in.found.feeds), own, rate)
		sink, flush = converter, converter.Flush
	}
	source, block := recording.Pick(in, in.found.feeds), audio.NewBlock(len(in.found.feeds), 4096)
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

// isDesk tells a recording from one whose channels are all microphones. Each of those keeps its track,
// even if it is dead, so that the others keep their numbers.
// Among several files, the empty side of a stereo one is no microphone either.
func isDesk(uses []recording.Use, files int) bool {
	return files > 1 || len(uses) > stream.MaxSources || slices.Contains(uses, recording.Mix) || slices.Contains(uses, recording.Stereo)
}

// channelList writes channels, which count from 0 and rise, as --channels takes them.
func channelList(channels []int) string {
	var ranges []string
	for i := 0; i < len(channels); i++ {
		first := channels[i]
		for i+1 < len(channels) && channels[i+1] == channels[i]+1 {
			i++
		}
		if ranges = append(ranges, strconv.Itoa(first+1)); channels[i] > first {
			ranges[len(ranges)-1] += fmt.Sprint("-", channels[i]+1)
		}
	}
	return strings.Join(ranges, ",")
}
