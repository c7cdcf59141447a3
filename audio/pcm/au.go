package pcm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
)

// An auHeader follows the signature, in the byte order of that.
type auHeader struct{ Offset, Bytes, Encoding, Rate, Channels uint32 }

const (
	auHeaderBytes = 24
	auLongestNote = 1 << 20 // Bytes between the header and the audio.
	auUnknownSize = math.MaxUint32
)

var auEncodings = map[uint32]audio.Encoding{
	1: audio.MuLaw, 3: audio.Int16, 4: audio.Int24, 5: audio.Int32, 6: audio.Float32, 7: audio.Float64, 27: audio.ALaw,
}

// auOrder returns nil for a stream that is not AU. libsndfile can write all of it little-endian.
func auOrder(start []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(start, []byte(".snd")):
		return binary.BigEndian
	case bytes.HasPrefix(start, []byte("dns.")):
		return binary.LittleEndian
	}
	return nil
}

// DetectAU reports whether a stream's first four bytes are those of Sun AU, which pw-record writes to a pipe.
func DetectAU(start []byte) bool { return auOrder(start) != nil }

// An AUReader is an audio.Source of Sun AU. It never seeks.
type AUReader struct {
	*Reader
	frames, done int64
	ended        bool
}

// NewAUReader reads the header.
func NewAUReader(r io.Reader) (*AUReader, error) {
	var start [auHeaderBytes]byte
	var h auHeader
	_, err := io.ReadFull(r, start[:])
	order := auOrder(start[:])
	if err != nil || order == nil {
		return nil, errors.New("has no whole AU header")
	}
	_, _ = binary.Decode(start[4:], order, &h) // It fits.
	encoding, known := auEncodings[h.Encoding]
	if !known {
		return nil, fmt.Errorf("is AU of encoding %d: record s16, s24, s32, f32 or f64 instead", h.Encoding)
	}
	format := audio.Format{Rate: int(h.Rate), Channels: int(h.Channels), Encoding: encoding}
	if err := Check(format); err != nil {
		return nil, fmt.Errorf("has %w", err)
	}
	if h.Offset < auHeaderBytes || h.Offset > auLongestNote {
		return nil, fmt.Errorf("has a damaged AU header, which puts the audio at byte %d", h.Offset)
	}
	if _, err := io.CopyN(io.Discard, r, int64(h.Offset-auHeaderBytes)); err != nil {
		return nil, errors.New("ends inside its AU header")
	}
	frames := int64(-1)
	if h.Bytes != auUnknownSize && h.Bytes != 0 { // A recorder that was killed leaves zero.
		frames, r = int64(h.Bytes)/int64(FrameSize(format)), io.LimitReader(r, int64(h.Bytes))
	}
	return &AUReader{Reader: NewReader(r, format, order), frames: frames}, nil
}

// Read is like a Reader's.
func (r *AUReader) Read(dst audio.Block) (int, error) {
	n, err := r.Reader.Read(dst)
	r.done, r.ended = r.done+int64(n), errors.Is(err, io.EOF)
	return n, err
}

// Frames returns the length that the header gives, or -1 if it gives none.
func (r *AUReader) Frames() int64 { return r.frames }

// Notes says, once Read has returned io.EOF, whether audio is missing.
func (r *AUReader) Notes() []string {
	if r.ended && r.done < r.frames {
		return []string{fmt.Sprintf("is truncated: it holds %d of its %d frames", r.done, r.frames)}
	}
	return nil
}
