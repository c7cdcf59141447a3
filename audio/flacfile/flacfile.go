// Package flacfile reads and writes FLAC of up to 24 bits through github.com/tphakala/go-flac.
package flacfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	flac "github.com/tphakala/go-flac/pcm"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// ErrUnsupported marks a FLAC file that may be sound, but must be converted first.
var ErrUnsupported = errors.New("unsupported FLAC")

// Detect reports whether a stream that starts with these bytes is FLAC.
func Detect(start []byte) bool { return bytes.HasPrefix(start, []byte("fLaC")) }

// A stream starts with its signature, and a block of metadata that holds its format.
const (
	blockHeaderBytes = 4
	formatAt         = 4 + blockHeaderBytes
	afterFormat      = formatAt + 34
	lastBlock        = 0x80 // In a block's first byte.
)

// A Reader is an audio.Source of one FLAC stream.
type Reader struct {
	input   *bufio.Reader // The library takes single bytes from it, so both see the same position.
	decoder *flac.Decoder
	format  audio.Format
	depth   int    // Bits in a sample.
	opening []byte // Of a stream with this format and no other metadata.
	frame   []byte // Room for the samples of the longest.
	pending []byte // Decoded but not yet read.
	decoded int64  // Frames.
	view    audio.Block
	notes   []string
	err     error
}

// NewReader reads the metadata from r, which is never asked to seek.
func NewReader(r io.Reader) (*Reader, error) {
	input := bufio.NewReaderSize(r, 1<<16)
	opening, _ := input.Peek(afterFormat) // The library meets any error again.
	opening = bytes.Clone(opening)
	if !Detect(opening) && len(opening) == afterFormat { // The library would look behind a tag.
		return nil, errors.New("damaged FLAC header: it has no signature")
	}
	decoder, err := flac.NewDecoder(input)
	if err != nil {
		return nil, fmt.Errorf("damaged FLAC header: %w", err)
	}
	opening[formatAt-blockHeaderBytes] |= lastBlock
	info := decoder.Info()
	format := audio.Format{Rate: info.SampleRate, Channels: info.Channels, Encoding: audio.Int16}
	if err := pcm.Check(format); err != nil {
		return nil, fmt.Errorf("the FLAC header claims %w", err)
	}
	if info.BitDepth > 24 {
		return nil, fmt.Errorf("%w sample size of %d bits", ErrUnsupported, info.BitDepth)
	}
	if info.BitDepth > 16 {
		format.Encoding = audio.Int24
	}
	reader := &Reader{input: input, decoder: decoder, format: format, depth: info.BitDepth, opening: opening, frame: make([]byte, pcm.FrameSize(format)<<16)}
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
	case r.decoder.Info().TotalSamples == 0:
		return -1
	}
	return int64(r.decoder.Info().TotalSamples)
}

// Notes returns, once Read has returned io.EOF, a line for the user if the stream was cut short.
func (r *Reader) Notes() []string { return r.notes }

// Read yields samples from the next FLAC frame. Damage is an error, unless no audio follows it.
func (r *Reader) Read(dst audio.Block) (int, error) {
	for r.err == nil && len(r.pending) == 0 {
		r.err = r.decode()
	}
	if r.err != nil {
		return 0, r.err
	}
	encoding := r.stored()
	size := pcm.Size(encoding)
	n := min(dst.Frames(), len(r.pending)/size/len(dst))
	r.view = dst.Slice(r.view, 0, n)
	pcm.Decode(r.view, r.pending, encoding)
	r.pending = r.pending[n*size*len(dst):]
	if spare := 8*size - r.depth; spare > 0 {
		for _, samples := range r.view {
			vec.Scale(samples, samples, float32(int(1)<<spare))
		}
	}
	return n, nil
}

// stored returns the encoding of the pending samples, whose spare bits are at the top.
func (r *Reader) stored() audio.Encoding {
	if r.depth <= 8 {
		return audio.Uint8
	}
	return r.format.Encoding
}

func (r *Reader) decode() error {
	header, _ := r.input.Peek(longestHeader) // The frame meets any error again.
	began, same := isSyncCode(header), agrees(header, r.format.Rate, r.format.Channels, r.depth)
	n, err := r.decoder.Read(r.frame)
	if err != nil { // Also for a wrong MD5 sum at the end, though each frame has passed its own check.
		return r.explain(began)
	}
	if !same {
		return fmt.Errorf("damaged FLAC: at %.3f s the format differs from the header's", r.seconds(r.decoded))
	}
	r.pending = r.frame[:n]
	if r.stored() == audio.Uint8 {
		for i := range r.pending {
			r.pending[i] += 128
		}
	}
	r.decoded += int64(n / pcm.Size(r.stored()) / r.format.Channels)
	return nil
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
		} else if r.frameFollows() {
			return nil
		}
	}
}

// frameFollows consumes some input. It takes a new decoder, since one that has failed stays so.
func (r *Reader) frameFollows() bool {
	decoder, err := flac.NewDecoder(&resumed{r.opening, r.input})
	if err == nil {
		_, err = decoder.Read(r.frame)
	}
	return err == nil
}

// resumed is the rest of a stream behind an opening. The library calls only ReadByte.
type resumed struct {
	opening []byte
	*bufio.Reader
}

func (r *resumed) ReadByte() (b byte, err error) {
	if len(r.opening) == 0 {
		return r.Reader.ReadByte()
	}
	b, r.opening = r.opening[0], r.opening[1:]
	return b, nil
}

func (r *Reader) seconds(frames int64) float64 { return float64(frames) / float64(r.format.Rate) }
