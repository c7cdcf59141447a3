// Package recording opens what a user recorded, in one WAV or FLAC file or several, as one audio.Source.
package recording

import (
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
)

// A Recording is an audio.Source of all the microphones in its files, in order.
type Recording struct {
	source audio.Source
	frames int64
	files  []*file
	notes  []string
}

// Open opens WAV and FLAC files, telling them apart by content. Each error is one line
// that names the file and says what to change.
//
// Several files play side by side, at the rate of the first, until the last one ends. Open reads
// them through once, to find and undo the start offset and clock drift of separate recorders.
// Files from one recorder pass untouched.
func Open(paths ...string) (*Recording, error) {
	r, err := OpenUnaligned(paths...)
	if err != nil {
		return nil, err
	}
	if err := r.Align(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// OpenUnaligned is the quick half of Open: it reads only headers, which is enough for Format.
// Align must follow before Read.
func OpenUnaligned(paths ...string) (*Recording, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file to read")
	}
	r := &Recording{frames: -1}
	for _, path := range paths {
		f, err := openFile(path)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.files = append(r.files, f)
	}
	if len(paths) == 1 {
		r.source, r.frames = r.files[0], r.files[0].Frames()
		return r, nil
	}
	format, err := joinedFormat(r.files)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.source = &joined{format: format, view: make(audio.Block, format.Channels)}
	return r, nil
}

// Align is the slow half of Open. For one file it does nothing.
func (r *Recording) Align() (err error) {
	if j, several := r.source.(*joined); several && j.tracks == nil {
		r.notes, err = j.place(r.files)
		r.frames = j.left
	}
	return err
}

// Rewind makes Read start again. It fails on a pipe.
func (r *Recording) Rewind() error {
	for _, f := range r.files {
		if f.content == nil {
			return named(f.name, errors.New("is a pipe, and can be read only once"))
		}
		again, err := f.reopen()
		if err != nil {
			return err
		}
		*f = *again
	}
	if j, several := r.source.(*joined); several {
		for i, start := range j.starts {
			j.tracks[i] = start()
		}
		j.left = r.frames
	}
	return nil
}

// Span returns the frames over which a channel's file has audio. Outside them, silence stands in.
func (r *Recording) Span(channel int) (from, to int64) {
	if j, several := r.source.(*joined); several && j.spans != nil {
		return j.spans[channel].from, j.spans[channel].to
	}
	return 0, math.MaxInt64
}

// OpenReader reads WAV or FLAC from a stream such as standard input, which messages call name.
// Close leaves the stream open.
func OpenReader(stream io.Reader, name string) (*Recording, error) {
	d, err := newDecoder(stream, "")
	if err != nil {
		return nil, named(name, err)
	}
	f := &file{decoder: d, name: name}
	return &Recording{source: f, frames: f.Frames(), files: []*file{f}}, nil
}

// Format returns the format of what Read yields.
func (r *Recording) Format() audio.Format { return r.source.Format() }

// Frames returns the length, or -1 if it is unknown. A truncated FLAC file turns out shorter.
func (r *Recording) Frames() int64 { return r.frames }

// Read yields the frames that are ready, waiting only for the first.
func (r *Recording) Read(dst audio.Block) (int, error) { return r.source.Read(dst) }

// Notes returns the lines for the user that have arisen since the last call. Call it after Open,
// for how the files were aligned, and after the last Read, for truncation. It must not overlap a Read.
func (r *Recording) Notes() []string {
	notes := r.notes
	r.notes = nil
	for _, f := range r.files {
		all := f.Notes()
		for _, note := range all[f.noted:] {
			notes = append(notes, printable(f.name)+": "+note)
		}
		f.noted = len(all)
	}
	return notes
}

// Close closes the files that Open opened.
func (r *Recording) Close() error {
	var err error
	for _, f := range r.files {
		if f.handle != nil {
			err = errors.Join(err, f.handle.Close())
		}
	}
	return err
}

// ReadAll reads source to its end.
func ReadAll(source audio.Source) (audio.Block, error) {
	all := make(audio.Block, source.Format().Channels)
	block := audio.NewBlock(len(all), blockFrames)
	for {
		n, err := source.Read(block)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		for c := range all {
			all[c] = append(all[c], block[c][:n]...)
		}
	}
}

// blockFrames is how much this package reads at a time.
const blockFrames = 4096
