// Package flacfile reads and writes FLAC of up to 24 bits through github.com/mewkiz/flac.
package flacfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/mewkiz/flac"
	"github.com/mewkiz/flac/frame"
	"github.com/mewkiz/flac/meta"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// ErrUnsupported marks a FLAC file that may be sound, but must be converted first.
var ErrUnsupported = errors.New("unsupported FLAC")

// Detect reports whether a stream that starts with these bytes is FLAC.
func Detect(start []byte) bool { return bytes.HasPrefix(start, []byte("fLaC")) }

// A Reader is an audio.Source of one FLAC stream.
type Reader struct {
	input   *bufio.Reader
	stream  *flac.Stream
	format  audio.Format
	pending [][]int32 // [channel][frame], decoded but not yet read.
	decoded int64     // Frames.
	notes   []string
	err     error
}

// NewReader reads the metadata from r, which is never asked to seek.
func NewReader(r io.Reader) (*Reader, error) {
	input := bufio.NewReader(r) // The library adopts this buffer, so both see the same position.
	// The library would parse any other first block, and allocate what that claims.
	if start, _ := input.Peek(5); len(start) == 5 && Detect(start) && meta.Type(start[4]&0x7F) != meta.TypeStreamInfo {
		return nil, errors.New("damaged FLAC header: it does not start with the stream's format")
	}
	stream, err := flac.New(input)
	if err != nil {
		return nil, fmt.Errorf("damaged FLAC header: %w", err)
	}
	info := stream.Info
	format := audio.Format{Rate: int(info.SampleRate), Channels: int(info.NChannels), Encoding: audio.Int16}
	if err := pcm.Check(format); err != nil {
		return nil, fmt.Errorf("the FLAC header claims %w", err)
	}
	if info.BitsPerSample > 24 {
		return nil, fmt.Errorf("%w sample size of %d bits", ErrUnsupported, info.BitsPerSample)
	}
	if info.BitsPerSample > 16 {
		format.Encoding = audio.Int24
	}
	if format.Rate == 24000 || format.Rate == 176400 {
		muteLibraryLog()
	}
	reader := &Reader{input: input, stream: stream, format: format, pending: make([][]int32, format.Channels)}
	// The first frame shows at once whether the header lied.
	reader.err = reader.decode()
	if reader.err != nil && !errors.Is(reader.err, io.EOF) {
		return nil, reader.err
	}
	return reader, nil
}

// Format returns the stream's format. Its encoding is the smaller of Int16 and Int24 that holds the samples.
func (r *Reader) Format() audio.Format { return r.format }

// Frames returns the length that the header claims, or -1 if it claims none, until the end is reached.
func (r *Reader) Frames() int64 {
	switch {
	case errors.Is(r.err, io.EOF):
		return r.decoded
	case r.stream.Info.NSamples == 0:
		return -1
	}
	return int64(r.stream.Info.NSamples)
}

// Notes returns, once Read has returned io.EOF, a line for the user if the stream was cut short.
func (r *Reader) Notes() []string { return r.notes }

// Read yields samples from the next FLAC frame. Damage is an error, unless no audio follows it.
func (r *Reader) Read(dst audio.Block) (int, error) {
	for r.err == nil && len(r.pending[0]) == 0 {
		r.err = r.decode()
	}
	if r.err != nil {
		return 0, r.err
	}
	n := min(dst.Frames(), len(r.pending[0]))
	step := 1 / float32(int(1)<<(r.stream.Info.BitsPerSample-1))
	for c, samples := range r.pending {
		out := dst[c][:n]
		for i, v := range samples[:n] {
			out[i] = float32(v) * step
		}
		r.pending[c] = samples[n:]
	}
	return n, nil
}

func (r *Reader) decode() error {
	next, _ := r.input.Peek(2) // The frame meets any error again.
	began := isSyncCode(next)
	f, err := r.nextFrame()
	if err != nil {
		return r.explain(began)
	}
	if info := r.stream.Info; len(f.Subframes) != r.format.Channels || f.BitsPerSample != info.BitsPerSample ||
		f.SampleRate != 0 && f.SampleRate != info.SampleRate {
		return fmt.Errorf("damaged FLAC: at %.3f s the format differs from the header's", r.seconds(r.decoded))
	}
	for c, subframe := range f.Subframes {
		r.pending[c] = subframe.Samples
	}
	r.decoded += int64(f.BlockSize)
	return nil
}

func (r *Reader) nextFrame() (*frame.Frame, error) {
	f, err := r.stream.Next()
	if err != nil {
		return nil, err
	}
	if f.BitsPerSample == 0 { // The frame defers to the stream's header, which the library does not consult.
		f.BitsPerSample = r.stream.Info.BitsPerSample
	}
	return f, f.Parse()
}

// explain turns a failure to decode a frame into io.EOF or an error for the user.
// began says whether what came next started like a frame.
func (r *Reader) explain(began bool) error {
	switch err := r.findFrame(); {
	case err == nil:
		return fmt.Errorf("damaged FLAC at %.3f s: recover the rest with flac --decode --decode-through-errors",
			r.seconds(r.decoded))
	case !errors.Is(err, io.EOF):
		return err
	}
	// What is left is a tag, part of a frame, or the zeros that a power cut leaves. On a pipe, libsndfile
	// also appends the corrections that it could not make to the header.
	if claimed := r.Frames(); r.decoded < claimed || claimed < 0 && began {
		r.notes = []string{fmt.Sprintf("truncated: read the %.3f s that remain", r.seconds(r.decoded))}
	}
	return io.EOF
}

// findFrame reads on until it has decoded a frame, or returns the error that ends the input.
func (r *Reader) findFrame() error {
	for {
		next, err := r.input.Peek(2)
		if err != nil {
			return err
		}
		if !isSyncCode(next) {
			_, _ = r.input.Discard(1) // The byte is buffered.
		} else if _, err := r.nextFrame(); err == nil {
			return nil
		}
	}
}

func isSyncCode(b []byte) bool { return len(b) >= 2 && b[0] == 0xFF && b[1]&0xFE == 0xF8 }

func (r *Reader) seconds(frames int64) float64 { return float64(frames) / float64(r.format.Rate) }
