package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/timeline"
)

// AutoNames names the tracks after their inputs, if it is the only one of Config.Names.
const AutoNames = "auto"

// ParseNames reads a list such as "Anna,Ben". A track whose name is left empty keeps its number.
func ParseNames(list string) (names []string, err error) {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if err := job.CheckName(name, names); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// settleNames gives each track the name of its microphone's channel, and refuses names for tracks that cannot be.
func (s *session) settleNames() error {
	given := s.Names
	switch {
	case given == nil:
		return nil
	case slices.Equal(given, []string{AutoNames}):
		s.Names = nil
		for _, channel := range s.channels[:min(len(s.channels), s.separator.Tracks())] {
			s.Names = append(s.Names, job.FitName(s.inputName(channel), s.Names))
		}
		return nil
	}
	for _, name := range given {
		if s.Separation.Denoise > 0 && strings.EqualFold(name, job.NoiseName) { // Some file systems ignore case.
			return UsageError{fmt.Errorf("--names: %q is that of the noise's file: choose another name", name)}
		}
	}
	s.Names = s.channelMap().trackNames(given)
	if tracks := s.separator.Tracks(); len(s.Names) > tracks {
		return UsageError{fmt.Errorf("--names has %d names, for %d tracks", len(given), tracks)}
	}
	return nil
}

func (s *session) channelMap() channelMap {
	m := channelMap{mics: s.channels, chosen: s.Channels != "" && !s.input.layout.Desk}
	references, _ := job.ReferenceChannels(s.References, s.input.Format().Channels) // newSession has read them.
	for channel := range s.input.Format().Channels {
		m.channels = append(m.channels, inputChannel{
			use: s.input.layout.Uses[channel], file: s.input.origin(channel).File, reference: slices.Contains(references, channel),
		})
	}
	return m
}

// inputName returns the name of a channel's file, if that gives no other microphone, or else what the
// recorder called the channel.
func (s *session) inputName(channel int) string {
	origin := s.input.origin(channel)
	file := s.input.names[origin.File]
	file = strings.TrimSuffix(file, filepath.Ext(file))
	if !slices.ContainsFunc(s.channels, func(other int) bool { return other != channel && s.input.origin(other).File == origin.File }) {
		return file
	}
	return cmp.Or(origin.Name, fmt.Sprint(file, "-", origin.Channel+1))
}

func (s *session) names() timeline.Names { return s.Names }

// trackFile returns the name of the file of a track, which counts from 0.
func (s *session) trackFile(track int) string { return s.names().Of(track) + s.trackEnding() }

// pathFor returns that of the file of a track with some name.
func (s *session) pathFor(name string) string { return filepath.Join(s.Out, name+s.trackEnding()) }
