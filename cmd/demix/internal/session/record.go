package session

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/internal/system/output"
)

// RecordEnding returns the extension of Record, in lower case.
func (c *Config) RecordEnding() string { return strings.ToLower(filepath.Ext(c.Record)) }

func (s *session) checkRecord() error {
	if channels := s.job.Source.Format().Channels; s.RecordEnding() == ".flac" && channels > flacfile.MostChannels {
		return UsageError{fmt.Errorf("FLAC holds up to %d channels, and --record has %d: end its name in .wav", flacfile.MostChannels, channels)}
	}
	return nil
}

func (s *session) planRecord() audio.Sink {
	file, format := output.File{Path: s.Record, Kind: output.WAV}, s.job.Source.Format()
	if s.RecordEnding() == ".flac" {
		file.Kind, format.Encoding = output.FLAC, audio.Int24
	}
	return s.planFile(file, format, noMetadata)
}
