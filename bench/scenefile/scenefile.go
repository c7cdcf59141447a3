// Package scenefile plays recordings in a simulated room into a folder of files, and scores tracks against
// such files. Both take the same memory for any length.
package scenefile

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/internal/system/output"
	"github.com/demix-audio/demix/internal/system/process"
)

const (
	// MixName is the file of what the microphones hear.
	MixName = "mix.wav"

	// Group marks a scene's files, so that the next scene in their folder removes those that it does not replace.
	Group = "scene"

	// blockFrames is how much audio moves at once.
	blockFrames = 16384
)

// Paths returns the files of a scene: the mix, and then each source as every microphone hears it.
func Paths(dir string, sources int) []string {
	paths := []string{filepath.Join(dir, MixName)}
	for i := range sources {
		paths = append(paths, output.Numbered(dir, "source", i))
	}
	return paths
}

// A file is one that is being read.
type file struct {
	*recording.Recording
	path    string
	frames  int // Read so far.
	ended   bool
	unwatch func() bool
}

type files []*file

// open returns files that need closing even if it fails. The end of ctx ends any wait for a pipe.
func open(ctx context.Context, paths []string) (all files, err error) {
	for _, path := range paths {
		r, err := process.Await(ctx, func() (*recording.Recording, error) { return recording.Open(path) })
		if err != nil {
			return all, err
		}
		all = append(all, &file{Recording: r, path: path, unwatch: context.AfterFunc(ctx, func() { _ = r.Close() })})
	}
	return all, nil
}

func (all files) close() {
	for _, f := range all {
		f.unwatch()
		_ = f.Close() // It was only read.
	}
}

func (all files) notes() (notes []string) {
	for _, f := range all {
		notes = append(notes, f.Notes()...)
	}
	return notes
}

// fill reads into all of dst, with silence after the end.
func (f *file) fill(dst audio.Block) (err error) {
	n := 0
	if !f.ended {
		n, err = readFull(dst, f)
		f.frames, f.ended = f.frames+n, n < dst.Frames()
	}
	for _, channel := range dst {
		clear(channel[n:])
	}
	return err
}

// readFull returns fewer frames than dst holds only at the end of the source, or with an error.
func readFull(dst audio.Block, source audio.Source) (done int, err error) {
	for done < dst.Frames() && err == nil {
		var n int
		n, err = source.Read(dst.Slice(nil, done, dst.Frames()))
		done += n
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return done, err
}
