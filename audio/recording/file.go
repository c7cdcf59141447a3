package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/audio/wavfile"
)

// A decoder reads one format.
type decoder interface {
	audio.Source
	Frames() int64
	Notes() []string
}

// A file is one input, whose name goes in its errors and notes.
type file struct {
	decoder
	name    string
	noted   int               // Notes already handed to the user.
	handle  *os.File          // Nil if the caller owns the stream.
	content *io.SectionReader // Nil for a pipe, which can be read only once.
}

func openFile(path string) (*file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, named(path, err)
	}
	f := &file{name: path, handle: handle}
	info, err := handle.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errors.New("is a folder: name the audio files in it")
	case info.Mode().IsRegular():
		f.content = io.NewSectionReader(handle, 0, info.Size())
		f.decoder, err = newDecoder(f.content, path)
	default:
		f.decoder, err = newDecoder(handle, path)
	}
	if err != nil {
		_ = handle.Close() // Nothing was written.
		return nil, named(path, err)
	}
	return f, nil
}

// reopen returns the same regular file from its start, and leaves f where it is.
func (f *file) reopen() (*file, error) {
	d, err := newDecoder(io.NewSectionReader(f.content, 0, f.content.Size()), f.name)
	if err != nil {
		return nil, named(f.name, err)
	}
	again := *f
	again.decoder = d
	return &again, nil
}

func (f *file) Read(dst audio.Block) (int, error) {
	n, err := f.decoder.Read(dst)
	if err != nil && !errors.Is(err, io.EOF) {
		err = named(f.name, err)
	}
	return n, err
}

// named puts the input's name, once, in front of err.
func named(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", printable(name), err)
}

// newDecoder tells the format of r by its content. The path goes in advice, and is "" for standard input.
func newDecoder(r io.Reader, path string) (decoder, error) {
	buffered := bufio.NewReader(r)
	tagSize, err := skipID3(buffered)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start, err := buffered.Peek(signatureBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if file, ok := r.(*io.SectionReader); ok {
		r = io.NewSectionReader(file, tagSize, file.Size()-tagSize)
	} else {
		r = buffered
	}

	var d decoder
	switch {
	case len(start) == 0 && tagSize == 0:
		return nil, errors.New("is empty")
	case wavfile.Detect(start):
		d, err = wavfile.NewReader(r)
	case flacfile.Detect(start):
		d, err = flacfile.NewReader(r)
	default:
		return nil, explainOtherFormat(start, path)
	}
	if errors.Is(err, wavfile.ErrUnsupported) || errors.Is(err, flacfile.ErrUnsupported) {
		return nil, fmt.Errorf("%w; %s", err, conversionAdvice(path))
	}
	if err == nil && d.Frames() == 0 {
		return nil, errors.New("has a header but no audio")
	}
	return d, err
}

// skipID3 consumes the ID3v2 tag that some taggers put in front of any format, and returns its size.
func skipID3(r *bufio.Reader) (int64, error) {
	const headerSize = 10
	header, err := r.Peek(headerSize)
	if err != nil || !bytes.HasPrefix(header, []byte("ID3")) {
		return 0, err
	}
	size := 0
	for _, b := range header[6:] {
		size = size<<7 | int(b&0x7F)
	}
	n, err := r.Discard(headerSize + size)
	return int64(n), err
}
