// Package flacfile reads FLAC of up to 24 bits through github.com/mewkiz/flac.
package flacfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/mewkiz/flac"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// ErrUnsupported marks a FLAC file that may be sound, but must be converted first.
var ErrUnsupported = errors.New("unsupported FLAC")

// Detect reports whether a stream that starts with these bytes is FLAC.
func Detect(start []byte) bool { return bytes.HasPrefix(start, []byte("fLaC")) }

// A Reader is an audio.Source of one FLAC stream.
type Reader struct {
	stream  *flac.Stream
	format  audio.Format
	pending [][]int32 // [channel][frame], decoded but not yet read.
	decoded int64     // Frames.
	notes   []string
	err     error
}

// NewReader reads the metadata from r, which is never asked to seek.
func NewReader(r io.Reader) (*Reader, error) {
	stream, err := flac.New(r)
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
	return &Reader{stream: stream, format: format, pending: make([][]int32, format.Channels)}, nil
}

// Format returns the stream's format. Its encoding is the smaller of Int16 and Int24 that holds the samples.
func (r *Reader) Format() audio.Format { return r.format }

// Frames returns the length that the header claims, or -1 if it claims none.
func (r *Reader) Frames() int64 {
	if r.stream.Info.NSamples == 0 {
		return -1
	}
	return int64(r.stream.Info.NSamples)
}

// Notes returns, once Read has returned io.EOF, a line for the user if the stream was cut short.
func (r *Reader) Notes() []string { return r.notes }

// Read yields samples from the next FLAC frame. A frame that fails its checksum is an error.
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
	info := r.stream.Info
	frame, err := r.stream.Next()
	if err == nil {
		if frame.BitsPerSample == 0 { // The frame defers to the stream's header, which the library does not consult.
			frame.BitsPerSample = info.BitsPerSample
		}
		err = frame.Parse()
	}
	if err != nil {
		return r.explain(err)
	}
	if len(frame.Subframes) != r.format.Channels || frame.BitsPerSample != info.BitsPerSample ||
		frame.SampleRate != 0 && frame.SampleRate != info.SampleRate {
		return fmt.Errorf("damaged FLAC: at %.3f s the format differs from the header's", r.seconds(r.decoded))
	}
	for c, subframe := range frame.Subframes {
		r.pending[c] = subframe.Samples
	}
	r.decoded += int64(frame.BlockSize)
	return nil
}

// explain turns the reason that no frame could be decoded into io.EOF or an error for the user.
func (r *Reader) explain(err error) error {
	complete := r.decoded == r.Frames() || err == io.EOF && r.decoded > r.Frames()
	switch {
	case complete: // Tags may follow the audio.
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		r.notes = []string{fmt.Sprintf("truncated: read the %.3f s that remain", r.seconds(r.decoded))}
	default:
		return fmt.Errorf("damaged FLAC at %.3f s (flac --decode-through-errors recovers the rest): %w",
			r.seconds(r.decoded), err)
	}
	return io.EOF
}

func (r *Reader) seconds(frames int64) float64 { return float64(frames) / float64(r.format.Rate) }
