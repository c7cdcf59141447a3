package session

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/recording"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/job"
)

// An input is the source of a session's audio.
type input struct {
	audio.Source
	names []string      // Of the files or the device.
	files []fs.FileInfo // They must not be overwritten.
	live  bool          // The audio cannot be had again, and may come from microphones that are listening now.
	close func() error

	// The Source, as whichever of these it is.
	recording *recording.Recording
	raw       *pcm.Reader
	device    *device.Input

	// These are only for files and pipes.
	paths       []string
	preparation func(context.Context) error // Nil if there is nothing to do before the first Read.

	layout job.Layout
}

// prepare does what is slow before the first Read. It gives up when ctx ends.
func (in input) prepare(ctx context.Context) error {
	if in.preparation == nil {
		return nil
	}
	return in.preparation(ctx)
}

// origin says where a channel comes from. Both count from 0.
func (in input) origin(channel int) recording.Origin {
	if in.recording == nil {
		return recording.Origin{Channel: channel, Channels: in.Format().Channels}
	}
	return in.recording.Origin(channel)
}

// describe puts a channel's origin in words.
func (in input) describe(channel int) string {
	switch origin := in.origin(channel); {
	case len(in.names) == 1:
		return fmt.Sprint("channel ", channel+1)
	case origin.Channels > 1:
		return fmt.Sprintf("channel %d of %s", origin.Channel+1, in.paths[origin.File])
	default:
		return in.paths[origin.File]
	}
}

func (in input) alignments() []recording.Alignment {
	if in.recording == nil {
		return nil
	}
	return in.recording.Alignments()
}

// metadata returns what a track at some rate inherits.
func (in input) metadata(rate int) wavfile.Metadata {
	if in.recording == nil {
		return wavfile.Metadata{}
	}
	return in.recording.Metadata(rate)
}

// frames returns the length, or -1 if it is unknown. It must not overlap a Read.
func (in input) frames() int64 {
	if in.recording == nil {
		return -1
	}
	return in.recording.Frames()
}

// notes returns remarks on the files. It must not overlap a Read.
func (in input) notes() []string {
	switch {
	case in.recording != nil:
		return in.recording.Notes()
	case in.raw != nil && in.raw.Leftover() > 0:
		return []string{fmt.Sprintf("the input ends %d bytes into a frame: check --raw and --mics", in.raw.Leftover())}
	}
	return nil
}

// Files names recordings, or Piped.
type Files struct {
	Paths []string
	Align bool // Otherwise several files are taken as simultaneous.

	// With a byte order, the only path holds samples of that format without a header.
	Raw    binary.ByteOrder
	Format audio.Format
}

func (f Files) open(stdin io.Reader) (in input, err error) {
	switch {
	case f.Raw != nil:
		file := io.NopCloser(stdin)
		if f.Paths[0] != Piped {
			if file, err = os.Open(f.Paths[0]); err != nil {
				return in, err
			}
		}
		in.raw = pcm.NewReader(file, f.Format, f.Raw)
		in.Source, in.close = in.raw, file.Close
	case f.Paths[0] == Piped:
		in.recording, err = recording.OpenReader(stdin, "standard input")
	default:
		in.recording, err = recording.OpenUnaligned(f.Paths...)
	}
	if in.recording != nil {
		in.Source, in.close = in.recording, in.recording.Close
		if !f.Align {
			in.recording.TakeAsSimultaneous()
		}
	}
	in.paths = f.Paths
	for _, path := range f.Paths {
		in.identify(path, stdin)
	}
	return in, err
}

func (in *input) identify(path string, stdin io.Reader) {
	name, info := filepath.Base(path), fs.FileInfo(nil)
	if path == Piped {
		name = "stdin"
		if file, ok := stdin.(*os.File); ok {
			info, _ = file.Stat()
		}
	} else {
		info, _ = os.Stat(path)
	}
	in.names = append(in.names, name)
	if info != nil {
		in.files = append(in.files, info)
	}
	in.live = in.live || info == nil || !info.Mode().IsRegular()
}
