package session

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/job"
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
	trackNames = regexp.MustCompile(`^(track-[1-8]\.(wav|flac)|report\.html)$`)
)

// OutIsFile reports whether Out is the file of the only track, and no folder.
func (c *Config) OutIsFile() bool {
	info, err := os.Stat(c.Out)
	return c.Track != job.NoTrack && slices.Contains(job.AudioEndings, c.OutEnding()) && (err != nil || !info.IsDir())
}

// OutEnding returns the extension of Out, in lower case.
func (c *Config) OutEnding() string { return strings.ToLower(filepath.Ext(c.Out)) }

// trackKind and trackEnding are those of the tracks' files.
func (c *Config) trackKind() output.Kind {
	if c.FLAC {
		return output.FLAC
	}
	return output.WAV
}

func (c *Config) trackEnding() string {
	if c.FLAC {
		return ".flac"
	}
	return ".wav"
}

// monoFormat is that of one track's file.
func (s *session) monoFormat() audio.Format {
	mono := s.trackFormat
	mono.Channels = 1
	return mono
}

// planTrackFiles also says which earlier files would pass for this run's. A run of one track adds to a
// folder, and outdates only what describes the track that it replaces.
func (s *session) planTrackFiles() audio.Sink {
	mono := s.monoFormat()
	only := func(path, group string) audio.Sink {
		s.trackPaths = []string{path}
		return s.planWhole(path, group)
	}
	if s.OutIsFile() {
		return only(s.Out, "")
	}
	s.plan.Dir, s.plan.Subfolders = s.Out, []string{reportAudio, clipsFolder}
	s.plan.Outdates, s.plan.Usual = []string{reportGroup, turnsGroup}, reportName
	switch {
	case s.Track == job.Person:
		return only(s.pathFor(s.Person), selectedGroup)
	case s.Track.IsSelection():
		return only(s.pathFor("track-"+s.Track.String()), selectedGroup)
	case s.Track > job.NoTrack:
		return s.planStems(mono, s.Track.Index())
	}
	s.plan.Supersedes, s.plan.Outdates = []string{tracksGroup, reportGroup}, []string{selectedGroup, turnsGroup, transcriptGroup}
	s.plan.Usual = trackNames
	var tracks []int
	for k := range s.trackFormat.Channels {
		tracks = append(tracks, k)
	}
	return s.planStems(mono, tracks...)
}

// planStems plans the files that are named after their tracks. It claims every name that the engine may
// give, so that none can be refused once the work is done.
func (s *session) planStems(format audio.Format, tracks ...int) (files splitter) {
	for _, k := range tracks {
		path := func() string { return s.pathFor(s.names().Of(k)) }
		file := output.File{Kind: s.trackKind(), Group: tracksGroup, Optional: s.Track == job.NoTrack && k >= s.standingTracks(), Provisional: s.Voices != ""}
		files, s.stems[k] = append(files, s.planLateFile(file, path, format)), true
	}
	for _, name := range s.possibleNames() {
		if path := s.pathFor(name); !slices.ContainsFunc(s.plan.Files, func(f output.File) bool { return f.Path == path }) {
			s.plan.Files = append(s.plan.Files, output.File{Path: path, Kind: s.trackKind(), Group: tracksGroup, Optional: true, Provisional: s.Voices != ""})
		}
	}
	s.finishers = append(s.finishers, func() error {
		for _, k := range s.savedStems() {
			s.trackPaths = append(s.trackPaths, s.pathFor(s.names().Of(k)))
		}
		return nil
	})
	return files
}

// savedStems returns, once the run is over, the tracks that planStems has given a file.
func (s *session) savedStems() []int {
	tracks := s.usedTracks()
	if s.Track > job.NoTrack {
		tracks = []int{s.Track.Index()}
	}
	return slices.DeleteFunc(tracks, func(k int) bool { return !s.stems[k] })
}

// planWAV plans a file that inherits nothing from the input.
func (s *session) planWAV(path, group string, format audio.Format) audio.Sink {
	return s.planFile(output.File{Path: path, Kind: output.WAV, Group: group}, format, noMetadata)
}

func noMetadata(int) wavfile.Metadata { return wavfile.Metadata{} }

// planWhole plans a file like the tracks', which is there even if it has no sound.
func (s *session) planWhole(path, group string) audio.Sink {
	return s.planFile(output.File{Path: path, Kind: s.trackKind(), Group: group}, s.monoFormat(), s.input.metadata)
}

// planFile asks for the metadata, at the file's rate, once the input is prepared.
func (s *session) planFile(file output.File, format audio.Format, metadata func(rate int) wavfile.Metadata) audio.Sink {
	sink := new(plannedSink)
	s.plan.Files = append(s.plan.Files, file)
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		sink.Sink, err = files.CreateAudio(file.Path, format, metadata(format.Rate))
		return err
	})
	return sink
}
