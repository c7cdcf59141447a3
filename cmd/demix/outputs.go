package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/stream"
)

// trackName fits the files that a run of all tracks writes.
var trackName = regexp.MustCompile(`^track-[1-9][0-9]*\.wav$`)

// openOutputs attaches the files or the pipe that the flags ask for.
func (s *session) openOutputs(ctx context.Context) error {
	if s.flags.out != "" {
		if err := s.openTracks(ctx); err != nil {
			return err
		}
	}
	if s.recordPath != "" {
		record, err := s.createWAV(s.recordPath, s.job.Source.Format())
		if err != nil {
			return err
		}
		s.job.Mics = append(s.job.Mics, record)
		s.saved = append(s.saved, "The microphones are in "+s.recordPath)
	}
	turns, err := s.openTimeline(ctx)
	if err != nil {
		return err
	}
	return s.openReport(ctx, turns)
}

func (s *session) openTracks(ctx context.Context) (err error) {
	f := s.flags
	format := audio.Format{Rate: s.rate(), Channels: s.separator.Tracks(), Encoding: s.origin.Format().Encoding}
	if f.format != "" {
		if format.Encoding, err = pcm.ParseEncoding(f.format); err != nil {
			return usageError{err}
		}
	} else if f.out != "-" && pcm.Size(format.Encoding) < 2 {
		format.Encoding = audio.Int16
	}
	var choice int
	if f.track != "" {
		if choice, err = s.parseTrack("--track", f.track); err != nil {
			return err
		}
		format.Channels = 1
	}
	s.trackFormat = format

	var sink audio.Sink
	switch {
	case f.out == "-":
		sink, err = openPipe(ctx, s.stdout, format, s.origin.raw)
	case f.track == "":
		sink, err = s.createAllTracks(format)
	case choice == stream.Loudest:
		sink, err = s.createTrack(filepath.Join(f.out, "track-loudest.wav"), format)
	default:
		sink, err = s.createTrack(numberedPath(f.out, "track", choice), format)
	}
	if f.track != "" {
		sink = newSelection(s.rate(), s.separator.Tracks(), choice, sink)
	}
	s.job.Tracks = append(s.job.Tracks, sink)
	return err
}

// createAllTracks also claims the spare tracks of an earlier run, which would pass for this one's.
func (s *session) createAllTracks(format audio.Format) (audio.Sink, error) {
	files := make(splitter, format.Channels)
	format.Channels = 1
	for k := range files {
		var err error
		if files[k], err = s.createTrack(numberedPath(s.flags.out, "track", k), format); err != nil {
			return nil, err
		}
	}
	return files, s.claimStale(s.flags.out, trackName, s.trackPaths)
}

// claimStale claims the files in dir whose names fit, but for those that this run writes.
func (s *session) claimStale(dir string, names *regexp.Regexp, fresh []string) (err error) {
	entries, _ := os.ReadDir(dir) // There may be no such folder.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if err == nil && names.MatchString(entry.Name()) && !slices.Contains(fresh, path) {
			err = s.files.Claim(path)
		}
	}
	return err
}

func (s *session) createTrack(path string, format audio.Format) (audio.Sink, error) {
	s.trackPaths = append(s.trackPaths, path)
	return s.createWAV(path, format)
}

func (s *session) createWAV(path string, format audio.Format) (audio.Sink, error) {
	if err := s.files.Claim(path); err != nil {
		return nil, err
	}
	file, err := wavfile.Create(path, format, false)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another folder", err)
	}
	s.closers = append(s.closers, file.Close)
	return file, nil
}

// createText makes a file for text, or takes - for standard output. contents starts its line in the summary.
func (s *session) createText(ctx context.Context, path, contents string) (io.Writer, error) {
	if path == "-" {
		return newPipeWriter(ctx, s.stdout), nil
	}
	if err := s.files.Claim(path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another folder", err)
	}
	s.saved = append(s.saved, contents+" in "+path)
	s.closers = append(s.closers, file.Close)
	return file, nil
}

// closeFiles finishes the files of a run that ended with the given error, or with none.
// A failed run leaves things as it found them, unless its audio cannot be had again.
func (s *session) closeFiles(failure error) error {
	for _, finish := range slices.Concat(s.finishers, s.closers) {
		failure = cmp.Or(failure, unlessReaderLeft(finish()))
	}
	empty := s.job.Done() == 0
	switch older := s.files.Older(); {
	case failure == nil && !empty:
		return s.files.Commit()
	case empty || !s.origin.realTime:
		if cause := new(os.PathError); !empty && errors.As(failure, &cause) {
			failure = fmt.Errorf("%w: no tracks were saved", cause) // Without the writer's word on what it kept.
		}
		return errors.Join(failure, s.files.Undo())
	case len(older) > 0:
		return fmt.Errorf("%w; the files of the earlier run are now %q", failure, older)
	}
	return failure
}

// A splitter gives each channel to a sink of its own.
type splitter []audio.Sink

func (s splitter) Write(src audio.Block) (err error) {
	for c, sink := range s {
		err = cmp.Or(err, sink.Write(src[c:c+1]))
	}
	return err
}

// selectionFrames is the most audio that is selected from at once.
const selectionFrames = 4096

// A selection is a sink of all tracks that passes one of them on.
type selection struct {
	*stream.Selector
	sink                 audio.Sink
	mono                 audio.Block
	monoView, tracksView audio.Block
}

func newSelection(rate, tracks, choice int, sink audio.Sink) *selection {
	selector := stream.NewSelector(rate, tracks)
	selector.Select(choice)
	return &selection{selector, sink, audio.NewBlock(1, selectionFrames), make(audio.Block, 1), make(audio.Block, tracks)}
}

func (s *selection) Write(tracks audio.Block) error {
	for at := 0; at < tracks.Frames(); at += s.mono.Frames() {
		mono := s.mono.Slice(s.monoView, 0, min(s.mono.Frames(), tracks.Frames()-at))
		s.Process(mono[0], tracks.Slice(s.tracksView, at, at+mono.Frames()))
		if err := s.sink.Write(mono); err != nil {
			return err
		}
	}
	return nil
}
