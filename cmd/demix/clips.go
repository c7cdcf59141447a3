package main

import (
	"errors"
	"io"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
)

// A clip is a whole audio file in memory, for the commands that need all of it at once.
type clip struct {
	path     string
	samples  audio.Block
	rate     int
	encoding audio.Encoding
}

// readClips reads each file, and writes what the user should know about it to notes.
func readClips(paths []string, notes io.Writer) ([]clip, error) {
	clips := make([]clip, len(paths))
	for i, path := range paths {
		file, err := recording.Open(path)
		if err != nil {
			return nil, err
		}
		samples, err := recording.ReadAll(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		for _, note := range file.Notes() {
			printf(notes, "%s\n", note)
		}
		clips[i] = clip{path, samples, file.Format().Rate, file.Format().Encoding}
	}
	return clips, nil
}
