package session

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// A layout says what the channels of an input hold. The zero value takes all for microphones.
type layout struct {
	uses  map[int]recording.Use // By channel, of those that are no references.
	desk  bool                  // Only the channels with Sound are separated, and they may sound only now and then.
	feeds []int                 // The channels of the stereo feeds that were left out.
}

func (l layout) use(channel int) recording.Use { return l.uses[channel] }

// with returns the channels of one use, in order.
func (l layout) with(use recording.Use) (channels []int) {
	for channel, own := range l.uses {
		if own == use {
			channels = append(channels, channel)
		}
	}
	slices.Sort(channels)
	return channels
}

func (l layout) notes() []string {
	if !l.desk {
		return nil
	}
	var others []string
	for use, what := range []string{recording.Unused: "unused", recording.Mix: "a mix or copy of others", recording.Stereo: "a stereo feed"} {
		if list := l.with(recording.Use(use)); what != "" && list != nil {
			others = append(others, fmt.Sprintf("%s (%s)", channelList(list), what))
		}
	}
	return []string{fmt.Sprintf("separated channels %s, and not %s; --channels makes another choice",
		channelList(l.with(recording.Sound)), output.List(others))}
}

// inspect looks at what the files' channels hold. Unless the user has chosen the microphones, it chooses
// them among the channels of a desk.
func (in *input) inspect(ctx context.Context, c *Config) error {
	references, err := c.referenceChannels(in.Format().Channels)
	if err != nil {
		return err
	}
	progress := console.StartProgress(c.Stderr)
	defer progress.Stop()
	// One file may be the recording of a call between the others. Too many are refused without being read.
	if files := len(in.paths); files > 2 && files <= stream.MaxMics+1 && c.Channels == "" {
		if err := in.align(ctx, progress); err != nil {
			return err
		}
	}
	uses, err := in.recording.Inspect(ctx, func(done float64) { progress.Set("Checking the channels", done) })
	if err != nil || c.Channels != "" {
		return err
	}
	l := layout{uses: make(map[int]recording.Use)}
	for channel, use := range uses {
		if !slices.Contains(references, channel) {
			l.uses[channel] = use
		}
	}
	if !l.isDesk(c, len(in.paths)) {
		return nil
	}
	// Where all sound goes to a pipe or into one track, a stereo feed has no files of its own to go to.
	if allInOne := c.Track < NoTrack || c.Out == Piped && c.Track == NoTrack; allInOne {
		for _, channel := range l.with(recording.Stereo) {
			l.uses[channel] = recording.Sound
		}
	}
	kept := l.with(recording.Sound)
	// The reader of a pipe of all tracks counts on a channel for each of the input's.
	fixedWidth := c.Out == Piped && c.Track == NoTrack && c.Separation.Sources == 0 && len(l.uses) <= stream.MaxMics
	if len(kept) < len(l.uses) && len(kept) >= max(stream.MinMics, c.Separation.Sources) && !fixedWidth {
		c.Channels, l.desk, l.feeds = channelList(kept), true, l.with(recording.Stereo)
	}
	in.layout = l
	return nil
}

// isDesk tells a recording from one whose channels are all microphones. Each of those keeps its track,
// even if it is dead, so that the others keep their numbers. That takes a track for each, or the last
// ones would move to another's name. Among several files, the empty side of a stereo one is no microphone either.
func (l layout) isDesk(c *Config, files int) bool {
	tracks := stream.MaxSources
	if c.Names != nil && c.Separation.Sources > 0 {
		tracks = c.Separation.Sources
	}
	return files > 1 || len(l.uses) > tracks || l.with(recording.Mix) != nil || l.with(recording.Stereo) != nil
}

// channelList writes channels, which count from 0 and rise, as --channels takes them.
func channelList(channels []int) string {
	var ranges []string
	for i := 0; i < len(channels); i++ {
		first := channels[i]
		for i+1 < len(channels) && channels[i+1] == channels[i]+1 {
			i++
		}
		ranges = append(ranges, strconv.Itoa(first+1))
		if channels[i] > first {
			ranges[len(ranges)-1] += fmt.Sprint("-", channels[i]+1)
		}
	}
	return strings.Join(ranges, ",")
}
