package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/demix-audio/demix/audio/recording"
)

// PickChannels returns the channels that the Config takes from an input of the given width, counting
// from 0, and how many of them are microphones. The references follow those.
func (c *Config) PickChannels(width int) (picked []int, mics int, err error) {
	references, err := c.referenceChannels(width)
	if err != nil {
		return nil, 0, err
	}
	if picked, err = recording.ParseChannels(cmp.Or(c.Channels, fmt.Sprint("1-", width)), width); err != nil {
		return nil, 0, err
	}
	picked = slices.DeleteFunc(picked, func(channel int) bool { return slices.Contains(references, channel) })
	if len(picked) == 0 {
		return nil, 0, fmt.Errorf("--reference %s leaves no channel for a microphone", c.References)
	}
	return append(picked, references...), len(picked), nil
}

func (c *Config) referenceChannels(width int) ([]int, error) {
	if c.References == "" {
		return nil, nil
	}
	references, err := recording.ParseChannels(c.References, width)
	if err != nil {
		return nil, fmt.Errorf("--reference: %w", err)
	}
	return references, nil
}

// referenceList returns the list of references that follow a number of microphones.
func referenceList(mics, references int) string {
	if references == 1 {
		return fmt.Sprint(mics + 1)
	}
	return fmt.Sprintf("%d-%d", mics+1, mics+references)
}

// recordedReferences says how to replay a recording that holds references.
func (s *session) recordedReferences() string {
	if s.Separation.References == 0 {
		return ""
	}
	return ", with what was played: replay it with --reference " + referenceList(len(s.channels), s.Separation.References)
}

// placeMics gives each microphone its place in Config.Array.
func (s *session) placeMics(references []int) (err error) {
	if s.Geometry == "" {
		return nil
	}
	s.plan.Protect(s.Geometry)
	if s.Separation.Geometry, err = s.Array.Pick(s.input.Format().Channels, s.channels, references); err != nil {
		return fmt.Errorf("--geometry: %w", err)
	}
	return nil
}
