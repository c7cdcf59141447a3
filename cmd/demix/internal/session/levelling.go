package session

import (
	"math"
	"path/filepath"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/cmd/demix/internal/session/loudness"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job"
	"github.com/demix-audio/demix/internal/job/timeline"
	"github.com/demix-audio/demix/internal/system/output"
)

// A levelling writes the finished stems again, at Config.Loudness. Until then they grow as in any run, so
// that a kill loses no more.
type levelling struct {
	*session
	*loudness.Leveller
	files *output.Set
}

// planLevelling returns a sink for the same audio as the stems get.
func (s *session) planLevelling() audio.Sink {
	l := &levelling{session: s}
	s.levelling = l
	if s.Track == job.NoTrack {
		s.plan.Files = append(s.plan.Files, output.File{Path: s.pathFor(job.MixName), Kind: s.trackKind(), Group: tracksGroup, Optional: true})
	}
	dir := s.Out
	if s.OutIsFile() {
		dir = filepath.Dir(s.Out)
	}
	s.openers = append(s.openers, func(files *output.Set) (err error) {
		l.files = files
		l.Leveller, err = loudness.New(dir, s.trackFormat.Rate, s.trackFormat.Channels, s.Loudness)
		return err
	})
	return l
}

// close may be called on nil.
func (l *levelling) close() {
	if l != nil && l.Leveller != nil {
		l.Close()
	}
}

// finish goes on through Ctrl-C, which is how live ends.
func (l *levelling) finish(turns []timeline.Turn) error {
	if !l.results.complete {
		l.note("the run was cut short, so its tracks were not brought to %g LUFS", l.Loudness)
		return nil
	}
	if err := l.files.Flush(); err != nil {
		return err
	}
	progress := console.StartProgress(l.Stderr)
	defer progress.Stop()
	progress.Set("Levelling", 0)
	l.Plan(l.stemTurns(turns))
	mono, metadata := l.monoFormat(), l.input.metadata(l.trackFormat.Rate)
	for i, path := range l.trackPaths {
		track, stem := l.Track.Index(), 0
		if l.Track == job.NoTrack {
			track = l.savedStems()[i]
			stem = track
		}
		if err := l.files.RewriteAudio(path, mono, metadata, func(sink audio.Sink) error {
			reached, err := l.Stem(stem, sink)
			if track < 0 || l.Track != job.NoTrack || l.status().Tracks[track].OtherSound > 0 || !math.IsInf(reached, 0) { // A spare track needs no note.
				l.judge(path, reached)
			}
			return err
		}); err != nil {
			return err
		}
		progress.Set("Levelling", float64(i+1)/float64(len(l.trackPaths)+1))
	}
	l.clipping = nil
	if l.Track != job.NoTrack {
		return nil
	}
	path := l.pathFor(job.MixName)
	file, err := l.files.CreateAudio(path, mono, metadata)
	if err != nil {
		return err
	}
	reached, err := l.Mix(file)
	l.judge(path, reached)
	l.saved = append(l.saved, "The mix is in "+path)
	return err
}

// stemTurns gives each turn the number of the written channel that holds it, or -1.
func (l *levelling) stemTurns(turns []timeline.Turn) []timeline.Turn {
	turns = slices.Clone(turns)
	for i, turn := range turns {
		switch {
		case l.Track.IsSelection() || turn.Track == l.Track.Index() && l.Track != job.NoTrack:
			turns[i].Track = 0
		case l.Track != job.NoTrack:
			turns[i].Track = -1
		}
	}
	return turns
}

func (l *levelling) judge(path string, reached float64) {
	const toleranceLU = 1
	switch {
	case math.IsInf(reached, 0):
		l.note("%s has no speech to measure, so it was not brought to %g LUFS", path, l.Loudness)
	case math.Abs(reached-l.Loudness) > toleranceLU:
		l.note("%s is at %.1f LUFS, since more would crush its peaks: choose a lower --loudness", path, reached)
	}
}
