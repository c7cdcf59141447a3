package session

import (
	"fmt"

	"github.com/demix-audio/demix/internal/job"
)

// PickChannels returns the channels that the Config takes from an input of the given width, counting
// from 0, and how many of them are microphones. The references follow those.
func (c *Config) PickChannels(width int) (picked []int, mics int, err error) {
	return job.PickChannels(c.Channels, c.References, width)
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
