package session

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/job"
)

// planNoiseFile follows the tracks' files, if they are in a folder.
func (s *session) planNoiseFile() {
	if s.Separation.Denoise == 0 || s.Out == Piped || s.OutIsFile() {
		return
	}
	path := s.pathFor(job.NoiseName)
	s.noise = s.atOutRate(s.planWhole(path, tracksGroup), 1)
	s.saved = append(s.saved, "The noise is in "+path)
}

// atOutRate returns a sink for audio at the input's rate.
func (s *session) atOutRate(sink audio.Sink, channels int) audio.Sink {
	sink, flush := resample.Into(sink, channels, s.rate(), s.outRate())
	s.finishers = slices.Insert(s.finishers, 0, flush) // Before whatever ends the files.
	return sink
}
