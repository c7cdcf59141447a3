// Package pcm converts between interleaved bytes and audio blocks, and reads and writes raw audio.
package pcm

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/sys/cpu"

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

// otherNames maps the spellings of arecord and parec to ffmpeg's, where they differ by more than case.
var otherNames = strings.NewReplacer("s24_3", "s24", "float64", "f64", "float32", "f32", "float", "f32", "mulaw", "mulaw", "ulaw", "mulaw", "_", "")

// padded fits the names of 24 bits in 4 bytes.
var padded = regexp.MustCompile(`(?i)^s24(_[lb]e|-32.*)$`)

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

// ParseRaw returns the encoding and byte order that ffmpeg, arecord or parec calls name, such as "s16le",
// "FLOAT_BE" or "float32ne". A name without a byte order is little-endian.
func ParseRaw(name string) (audio.Encoding, binary.ByteOrder, error) {
	if padded.MatchString(name) {
		return 0, nil, fmt.Errorf("%s pads each sample to 4 bytes: record S32_LE or S24_3LE with arecord, or s32le or s24le with parec", name)
	}
	e, order, ok := lookUp(name)
	if !ok {
		return 0, nil, fmt.Errorf("unknown raw format %q: use s16le, s24le, s32le, f32le, f64le, "+
			"one of those ending in be, u8, mulaw or alaw", name)
	}
	return e, order, nil
}

func lookUp(name string) (audio.Encoding, binary.ByteOrder, bool) {
	name = otherNames.Replace(strings.ToLower(name))
	little, big := "ne", "re" // parec's native and reversed.
	if cpu.IsBigEndian {
		little, big = big, little
	}
	for e, known := range encodings {
		switch name {
		case known.name, known.name + "le", known.name + little:
			return audio.Encoding(e), binary.LittleEndian, true
		case known.name + "be", known.name + big:
			return audio.Encoding(e), binary.BigEndian, true
		}
	}
	return 0, nil, false
}
