package session

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/system/output"
)

// The groups of a session's files. The recording of the microphones is in none, so it is never stale.
const (
	tracksGroup     = "tracks"
	selectedGroup   = "selected" // One track that follows the talkers.
	reportGroup     = "report"
	turnsGroup      = "turns"      // The RTTM, the events and the summary.
	transcriptGroup = "transcript" // With the clips.
)

// The names that would pass for the output of a run of one track, and of all.
var (
	reportName = regexp.MustCompile(`^report\.html$`)
	trackNames = regexp.MustCompile(`^(track-[1-8]\.wav|report\.html)$`)
)

// OutIsFile reports whether Out is the file of the only track, and no folder.
func (c *Config) OutIsFile() bool {
	info, err := os.Stat(c.Out)
	return c.Track != NoTrack && strings.EqualFold(filepath.Ext(c.Out), ".wav") && (err != nil || !info.IsDir())
}

// planTrackFiles also says which earlier files would pass for this run's. A run of one track adds to a
// folder, and outdates only what describes the track that it replaces.
func (s *session) planTrackFiles() audio.Sink {
	mono := s.trackFormat
	mono.Channels = 1
	only := func(path, group string) audio.Sink {
		s.trackPaths = []string{path}
		return s.planFile(path, group, mono, s.input.metadata)
	}
	if s.OutIsFile() {
		return only(s.Out, "")
	}
	s.plan.Dir, s.plan.Subfolders = s.Out, []string{reportAudio, clipsFolder}
	s.plan.Outdates, s.plan.Usual = []string{reportGroup, turnsGroup}, reportName
	switch {
	case s.Track < NoTrack:
		return only(filepath.Join(s.Out, "track-"+s.Track.String()+".wav"), selectedGroup)
	case s.Track > NoTrack:
		return only(filepath.Join(s.Out, s.trackFile(s.Track.selected())), tracksGroup)
	}
	s.plan.Supersedes, s.plan.Outdates = []string{tracksGroup, reportGroup}, []string{selectedGroup, turnsGroup, transcriptGroup}
	s.plan.Usual = trackNames
	var files splitter
	for k := range s.trackFormat.Channels {
		files = append(files, s.planTrack(k, filepath.Join(s.Out, s.trackFile(k)), tracksGroup, mono))
	}
	s.finishers = append(s.finishers, func() error {
		for _, k := range s.usedTracks() {
			s.trackPaths = append(s.trackPaths, filepath.Join(s.Out, s.trackFile(k)))
		}
		return nil
	})
	return files
}

// planWAV plans a file that inherits nothing from the input.
func (s *session) planWAV(path, group string, format audio.Format) audio.Sink {
	return s.planFile(path, group, format, func(int) wavfile.Metadata { return wavfile.Metadata{} })
}

// planFile asks for the metadata, at the file's rate, once the input is prepared.
func (s *session) planFile(path, group string, format audio.Format, metadata func(rate int) wavfile.Metadata) audio.Sink {
	sink := new(plannedSink)
	s.plan.Files = append(s.plan.Files, output.File{Path: path, Kind: output.WAV, Group: group})
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		sink.Sink, err = files.CreateDescribedWAV(path, format, metadata(format.Rate))
		return err
	})
	return sink
}
