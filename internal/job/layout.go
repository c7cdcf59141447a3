package job

import (
	"fmt"
	"slices"

	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/stream"
)

// A Layout says what the channels of an input hold. The zero value takes all for microphones.
type Layout struct {
	Uses  map[int]recording.Use // By channel, of those that are no references.
	Desk  bool                  // Only the channels with Sound are separated, and they may sound only now and then.
	Feeds []int                 // The channels of the stereo feeds that were left out.
}

// A Request is what of a job bears on its Layout.
type Request struct {
	Files      int
	References []int
	Sources    int  // As in stream.Config.
	Named      bool // The user has listed the tracks' names.
	AllInOne   bool // All sound goes to a pipe or into one track, so a stereo feed has nowhere else to go.
	FixedWidth bool // A reader counts on a track for each of the input's channels.
}

// NewLayout chooses the microphones among the channels of a desk, from what recording.Inspect has found.
func NewLayout(uses []recording.Use, r Request) Layout {
	l := Layout{Uses: make(map[int]recording.Use)}
	for channel, use := range uses {
		if !slices.Contains(r.References, channel) {
			l.Uses[channel] = use
		}
	}
	if !l.isDesk(r) {
		return Layout{}
	}
	if r.AllInOne {
		for _, channel := range l.With(recording.Stereo) {
			l.Uses[channel] = recording.Sound
		}
	}
	kept, fixed := len(l.With(recording.Sound)), r.FixedWidth && len(l.Uses) <= stream.MaxMics
	if kept < len(l.Uses) && kept >= max(stream.MinMics, r.Sources) && !fixed {
		l.Desk, l.Feeds = true, l.With(recording.Stereo)
	}
	return l
}

// Mics returns the list of channels that were chosen, or "" if none was left out.
func (l Layout) Mics() string {
	if !l.Desk {
		return ""
	}
	return ChannelList(l.With(recording.Sound))
}

// With returns the channels of one use, in order.
func (l Layout) With(use recording.Use) (channels []int) {
	for channel, own := range l.Uses {
		if own == use {
			channels = append(channels, channel)
		}
	}
	slices.Sort(channels)
	return channels
}

// Notes tells the user of the choice.
func (l Layout) Notes() []string {
	if !l.Desk {
		return nil
	}
	var others []string
	for use, what := range []string{recording.Unused: "unused", recording.Mix: "a mix or copy of others", recording.Stereo: "a stereo feed"} {
		if list := l.With(recording.Use(use)); what != "" && list != nil {
			others = append(others, fmt.Sprintf("%s (%s)", ChannelList(list), what))
		}
	}
	return []string{fmt.Sprintf("separated channels %s, and not %s; --channels makes another choice",
		ChannelList(l.With(recording.Sound)), output.List(others))}
}

// isDesk tells a recording from one whose channels are all microphones. Each of those keeps its track,
// even if it is dead, so that the others keep their numbers. That takes a track for each, or the last
// ones would move to another's name. Among several files, the empty side of a stereo one is no microphone either.
func (l Layout) isDesk(r Request) bool {
	tracks := stream.MaxSources
	if r.Named && r.Sources > 0 {
		tracks = r.Sources
	}
	return r.Files > 1 || len(l.Uses) > tracks || l.With(recording.Mix) != nil || l.With(recording.Stereo) != nil
}
