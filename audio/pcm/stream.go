package pcm

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/demix-audio/demix/audio"
)

// Limits on any stream that demix reads or writes. The separator's own limits are narrower.
const (
	MaxChannels = 256
	MaxRate     = 768000
)

// bufferBytes is what a Linux pipe holds, and enough to make system calls cheap.
const bufferBytes = 64 << 10

// Check reports whether f is within the limits.
func Check(f audio.Format) error {
	if f.Channels < 1 || f.Channels > MaxChannels {
		return fmt.Errorf("%d channels, need 1 to %d", f.Channels, MaxChannels)
	}
	if f.Rate < 1 || f.Rate > MaxRate {
		return fmt.Errorf("a sample rate of %d Hz, need 1 to %d", f.Rate, MaxRate)
	}
	return nil
}

// A Reader is an audio.Source of raw interleaved samples, which may arrive in pieces of any size.
type Reader struct {
	r       io.Reader
	format  audio.Format
	swap    bool
	buffer  []byte
	pending []byte // The part of buffer that is read but not yet decoded.
	view    audio.Block
}

// NewReader returns a Reader of samples in the given format, which must pass Check.
func NewReader(r io.Reader, format audio.Format, order binary.ByteOrder) *Reader {
	return &Reader{
		r: r, format: format, swap: order == binary.BigEndian,
		buffer: make([]byte, bufferBytes), view: make(audio.Block, format.Channels),
	}
}

// Format returns the format given to NewReader.
func (r *Reader) Format() audio.Format { return r.format }

// Read decodes the frames that have arrived, waiting only for the first. It does not allocate.
func (r *Reader) Read(dst audio.Block) (int, error) {
	frameSize := FrameSize(r.format)
	if have := len(r.pending); have < frameSize {
		copy(r.buffer, r.pending)
		n, err := io.ReadAtLeast(r.r, r.buffer[have:], frameSize-have)
		r.pending = r.buffer[:have+n]
		if err == io.ErrUnexpectedEOF {
			return 0, io.EOF
		}
		if err != nil {
			return 0, err
		}
	}
	frames := min(len(r.pending)/frameSize, dst.Frames())
	samples := r.pending[:frames*frameSize]
	r.pending = r.pending[len(samples):]
	if r.swap {
		swapBytes(samples, Size(r.format.Encoding))
	}
	Decode(dst.Slice(r.view, 0, frames), samples, r.format.Encoding)
	return frames, nil
}

// Leftover returns, once Read has returned io.EOF, the bytes in an incomplete last frame.
func (r *Reader) Leftover() int { return len(r.pending) }

// A Writer is an audio.Sink of raw interleaved samples. It holds nothing back.
type Writer struct {
	w      io.Writer
	format audio.Format
	swap   bool
	buffer []byte
	view   audio.Block
}

// NewWriter returns a Writer of samples in the given format, which must pass Check.
func NewWriter(w io.Writer, format audio.Format, order binary.ByteOrder) *Writer {
	return &Writer{
		w: w, format: format, swap: order == binary.BigEndian,
		buffer: make([]byte, bufferBytes), view: make(audio.Block, format.Channels),
	}
}

// Write encodes src as Encode does. It does not allocate.
func (w *Writer) Write(src audio.Block) error {
	if len(src) != w.format.Channels {
		return fmt.Errorf("pcm: block has %d channels, need %d", len(src), w.format.Channels)
	}
	frameSize := FrameSize(w.format)
	for done := 0; done < src.Frames(); {
		frames := min(src.Frames()-done, len(w.buffer)/frameSize)
		samples := w.buffer[:frames*frameSize]
		Encode(samples, src.Slice(w.view, done, done+frames), w.format.Encoding)
		if w.swap {
			swapBytes(samples, Size(w.format.Encoding))
		}
		if _, err := w.w.Write(samples); err != nil {
			return err
		}
		done += frames
	}
	return nil
}
