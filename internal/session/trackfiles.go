package session

import (
	"path/filepath"
	"regexp"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/system/output"
)

// The groups of a session's files. The recording of the microphones is in none, so it is never stale.
const (
	tracksGroup   = "tracks"
	selectedGroup = "selected" // One track that follows the talkers.
	reportGroup   = "report"
	turnsGroup    = "turns" // The RTTM and the events.
)

// The names that would pass for the output of a run of one track, and of all.
var (
	reportName = regexp.MustCompile(`^report\.html$`)
	trackNames = regexp.MustCompile(`^(track-[1-8]\.wav|report\.html)$`)
)

// planTrackFiles also says which earlier files would pass for this run's. A run of one track adds to a
// folder, and outdates only what describes the track that it replaces.
func (s *session) planTrackFiles() audio.Sink {
	s.plan.Dir, s.plan.Subfolders = s.Out, []string{reportAudio}
	s.plan.Outdates, s.plan.Usual = []string{reportGroup, turnsGroup}, reportName
	mono := s.trackFormat
	mono.Channels = 1
	var files splitter
	add := func(path, group string) {
		s.trackPaths, files = append(s.trackPaths, path), append(files, s.planWAV(path, group, mono))
	}
	switch s.Track {
	case Loudest, Foreground:
		add(filepath.Join(s.Out, "track-"+s.Track.String()+".wav"), selectedGroup)
	case NoTrack:
		for k := range s.trackFormat.Channels {
			files = append(files, s.planTrack(k, output.Numbered(s.Out, "track", k), tracksGroup, mono))
		}
		s.finishers = append(s.finishers, func() error {
			for _, k := range s.usedTracks() {
				s.trackPaths = append(s.trackPaths, output.Numbered(s.Out, "track", k))
			}
			return nil
		})
		s.plan.Supersedes, s.plan.Outdates = []string{tracksGroup, reportGroup}, []string{selectedGroup, turnsGroup}
		s.plan.Usual = trackNames
	default:
		add(output.Numbered(s.Out, "track", s.Track.selected()), tracksGroup)
	}
	return files
}

func (s *session) planWAV(path, group string, format audio.Format) audio.Sink {
	sink := new(plannedSink)
	s.plan.Files = append(s.plan.Files, output.File{Path: path, Kind: output.WAV, Group: group})
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		sink.Sink, err = files.CreateWAV(path, format)
		return err
	})
	return sink
}
