// Package pcm converts between interleaved bytes and audio blocks, and reads and writes raw audio.
package pcm

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/demix-audio/demix/audio"
)

var encodings = [...]struct {
	name string
	size int
}{
	audio.Int16:   {"s16", 2},
	audio.Int24:   {"s24", 3},
	audio.Int32:   {"s32", 4},
	audio.Float32: {"f32", 4},
	audio.Float64: {"f64", 8},
	audio.Uint8:   {"u8", 1},
	audio.MuLaw:   {"mulaw", 1},
	audio.ALaw:    {"alaw", 1},
}

// alsaNames maps arecord's spellings to ffmpeg's, where they differ by more than case and "_".
var alsaNames = strings.NewReplacer("s24_3", "s24", "float64", "f64", "float", "f32", "_", "")

// Size returns the bytes in one sample.
func Size(e audio.Encoding) int { return encodings[e].size }

// FrameSize returns the bytes in one frame.
func FrameSize(f audio.Format) int { return f.Channels * Size(f.Encoding) }

// Name returns the name of e that ParseEncoding accepts, such as "s16".
func Name(e audio.Encoding) string { return encodings[e].name }

// ParseEncoding returns the encoding called s16, s24, s32, f32, f64, u8, mulaw or alaw.
// It also accepts the little-endian names of ParseRaw.
func ParseEncoding(name string) (audio.Encoding, error) {
	e, order, ok := lookUp(name)
	if !ok || order == binary.BigEndian {
		return 0, fmt.Errorf("unknown sample format %q: use s16, s24, s32, f32, f64, u8, mulaw or alaw", name)
	}
	return e, nil
}

// ParseRaw returns the encoding and byte order that ffmpeg or arecord calls name, such as "s16le"
// or "FLOAT_BE". A name without a byte order is little-endian.
func ParseRaw(name string) (audio.Encoding, binary.ByteOrder, error) {
	if strings.EqualFold(name, "S24_LE") || strings.EqualFold(name, "S24_BE") {
		return 0, nil, fmt.Errorf("ALSA's %s pads each sample to 4 bytes: record S32_LE or S24_3LE instead", name)
	}
	e, order, ok := lookUp(name)
	if !ok {
		return 0, nil, fmt.Errorf("unknown raw format %q: use s16le, s24le, s32le, f32le, f64le, "+
			"one of those ending in be, u8, mulaw or alaw", name)
	}
	return e, order, nil
}

func lookUp(name string) (audio.Encoding, binary.ByteOrder, bool) {
	name = alsaNames.Replace(strings.ToLower(name))
	for e, known := range encodings {
		switch name {
		case known.name, known.name + "le":
			return audio.Encoding(e), binary.LittleEndian, true
		case known.name + "be":
			return audio.Encoding(e), binary.BigEndian, true
		}
	}
	return 0, nil, false
}
