package recording

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/flacfile"
	"github.com/demix-audio/demix/audio/internal/ffmpeg"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/audio/wavfile"
)

// signatureBytes is how much of a stream tells its format.
const signatureBytes = 12

var errOtherFormat = errors.New("is not WAV or FLAC")

// A decoder reads one format.
type decoder interface {
	audio.Source
	Frames() int64
	Notes() []string
}

// A file is one input, whose name goes in its errors and notes.
type file struct {
	decoder
	name     string
	metadata wavfile.Metadata
	noted    int      // Notes already handed to the user.
	handle   *os.File // Nil if the caller owns the stream.

	// decode starts another decoder, which serves until the context ends. It is nil for a pipe.
	decode func(context.Context) (decoder, error)

	exact *audio.Encoding // One that keeps every decoded sample. It is nil unless the file is compressed and can be read again.
	spool *spool          // May be nil.
}

// openFile returns a file that can be read until ctx ends.
func openFile(ctx context.Context, path string) (*file, error) {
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
		err = f.chooseDecoder(ctx, info.Size())
	default:
		f.decoder, err = newStreamDecoder(handle)
	}
	if err != nil {
		_ = handle.Close() // Nothing was written.
		return nil, named(path, err)
	}
	return f, nil
}

// openStream returns a file of what is left in a stream, which stays the caller's. If that is a regular
// file, as standard input can be, it can be read again like any other.
func openStream(stream io.Reader, name string) (*file, error) {
	f := &file{name: name}
	var err error
	if content := restOfFile(stream); content != nil {
		err = adviseOnStream(f.openContent(content))
	} else {
		f.decoder, err = newStreamDecoder(stream)
	}
	if err != nil {
		return nil, named(name, err)
	}
	return f, nil
}

// restOfFile returns nil unless the stream is a regular file.
func restOfFile(stream io.Reader) *io.SectionReader {
	handle, isFile := stream.(*os.File)
	if !isFile {
		return nil
	}
	info, errStat := handle.Stat()
	start, errSeek := handle.Seek(0, io.SeekCurrent)
	if errStat != nil || errSeek != nil || !info.Mode().IsRegular() {
		return nil
	}
	return io.NewSectionReader(handle, start, max(0, info.Size()-start))
}

// openContent starts one of the decoders that need no ffmpeg.
func (f *file) openContent(content *io.SectionReader) (err error) {
	fromStart := func() *io.SectionReader { return io.NewSectionReader(content, 0, content.Size()) }
	f.metadata = wavfile.ReadMetadata(fromStart())
	f.decode = func(context.Context) (decoder, error) { return newDecoder(fromStart()) }
	f.decoder, err = newDecoder(fromStart())
	if _, compressed := f.decoder.(*flacfile.Reader); compressed && err == nil {
		f.exact = new(f.Format().Encoding)
	}
	return err
}

func (f *file) chooseDecoder(ctx context.Context, size int64) error {
	if err := f.openContent(io.NewSectionReader(f.handle, 0, size)); !needsFFmpeg(err) {
		return err
	}
	probed, err := f.probe(ctx, size)
	if err != nil {
		return err
	}
	f.decode = func(ctx context.Context) (decoder, error) { return probed.NewReader(ctx), nil }
	f.exact = new(audio.Float32)
	f.decoder, err = f.decode(ctx)
	return err
}

func (f *file) probe(ctx context.Context, size int64) (*ffmpeg.File, error) {
	content := bufio.NewReader(io.NewSectionReader(f.handle, 0, size))
	tagSize, _ := skipID3(content) // ffprobe meets any error again.
	opening, _ := content.Peek(ffmpeg.OpeningBytes)
	if mp3 := ffmpeg.DescribeMP3(f.name, opening, size-tagSize); mp3 != nil {
		return mp3, nil
	}
	return ffmpeg.Probe(ctx, f.name)
}

func needsFFmpeg(err error) bool {
	return errors.Is(err, errOtherFormat) || errors.Is(err, wavfile.ErrUnsupported) || errors.Is(err, flacfile.ErrUnsupported)
}

// reopen returns the same file from its start, until ctx ends, and leaves f where it is.
func (f *file) reopen(ctx context.Context) (*file, error) {
	if f.decode == nil {
		return nil, named(f.name, errors.New("is a pipe, and can be read only once"))
	}
	d, err := f.decode(ctx)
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

func (f *file) rate() float64 { return float64(f.Format().Rate) }

// seconds returns the length that the file claims, or a day if it claims none.
func (f *file) seconds() float64 {
	if f.Frames() < 0 {
		return secondsPerDay
	}
	return float64(f.Frames()) / f.rate()
}

// named puts the input's name, once, in front of err.
func named(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", printable(name), err)
}

// printable quotes a name that would otherwise break the line or steer the terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// newStreamDecoder is newDecoder for what cannot be handed to ffmpeg by its path.
func newStreamDecoder(r io.Reader) (decoder, error) {
	d, err := newDecoder(r)
	return d, adviseOnStream(err)
}

func adviseOnStream(err error) error {
	if needsFFmpeg(err) { // Float, because lossy codecs decode to peaks above full scale.
		return fmt.Errorf("%w; name the file itself, describe raw samples with --raw, or pipe it through: ffmpeg -i - -c:a pcm_f32le -f wav -", err)
	}
	return err
}

// newDecoder tells WAV from FLAC by content.
func newDecoder(r io.Reader) (decoder, error) {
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
	case pcm.DetectAU(start):
		d, err = pcm.NewAUReader(r)
	default:
		return nil, errOtherFormat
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
