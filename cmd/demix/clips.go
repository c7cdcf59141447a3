package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/system/replace"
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

// numberedPath returns a path such as dir/track-1.wav, for an index that counts from 0.
func numberedPath(dir, kind string, index int) string {
	return filepath.Join(dir, fmt.Sprintf("%s-%d.wav", kind, index+1))
}

// writeClips saves all of the clips and the other files, which are named by their paths, or none.
// Even with force, it replaces none of the inputs.
func writeClips(clips []clip, force bool, inputs []string, others ...resultFile) error {
	set := replace.Set{Force: force}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if err != nil {
			return err
		}
		set.Inputs = append(set.Inputs, info)
	}
	var files []resultFile
	for _, c := range clips {
		files = append(files, resultFile{c.path, c.create})
	}
	for _, file := range append(files, others...) {
		err := set.Claim(file.name)
		if err == nil {
			err = file.create(file.name)
		}
		if err != nil {
			return errors.Join(err, set.Undo())
		}
	}
	return set.Commit()
}

func (c clip) create(path string) error {
	return wavfile.WriteFile(path, c.samples, audio.Format{Rate: c.rate, Channels: len(c.samples), Encoding: c.encoding}, false)
}

// A resultFile is a name, and how to create the file at a path.
type resultFile struct {
	name   string
	create func(path string) error
}

func streamed(name string, write func(io.Writer) error) resultFile {
	return resultFile{name, func(path string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}}
}
