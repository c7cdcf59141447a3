package wavfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-audio/wav"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// ErrUnsupported marks a WAV file that may be sound, but must be converted first.
var ErrUnsupported = errors.New("unsupported WAV")

var le = binary.LittleEndian

// Format tags.
const (
	tagPCM        = 1
	tagFloat      = 3
	tagALaw       = 6
	tagMuLaw      = 7
	tagExtensible = 0xFFFE
)

var tags = [...]int{
	audio.Uint8: tagPCM, audio.Int16: tagPCM, audio.Int24: tagPCM, audio.Int32: tagPCM,
	audio.Float32: tagFloat, audio.Float64: tagFloat, audio.ALaw: tagALaw, audio.MuLaw: tagMuLaw,
}

// Sizes and offsets in the body of a format chunk, in bytes.
const (
	plainFormatSize      = 16
	extensibleFormatSize = 40
	blockAlignAt         = 12
	subFormatAt          = 24
)

// plainPrefix is what precedes the format chunk's body in the simplest WAV file.
const plainPrefix = "RIFF\x00\x00\x00\x00WAVEfmt \x10\x00\x00\x00"

// A sub-format GUID is a 32-bit format tag followed by one of these.
const (
	guidTail          = "\x00\x00\x10\x00\x80\x00\x00\xaa\x00\x38\x9b\x71"
	ambisonicGUIDTail = "\x21\x07\xd3\x11\x86\x44\xc8\xc1\xca\x00\x00\x00"
)

// decodeFormat interprets the body of a format chunk.
func decodeFormat(body []byte, order binary.ByteOrder) (audio.Format, error) {
	if len(body) < plainFormatSize {
		return audio.Format{}, fmt.Errorf("damaged WAV header: the format chunk has only %d bytes", len(body))
	}
	// The library sees these fields alone, so no size that the file claims can reach it.
	plain := slices.Clone(body[:plainFormatSize])
	if order == binary.BigEndian {
		rest := plain
		for _, width := range []int{2, 2, 4, 4, 2, 2} {
			slices.Reverse(rest[:width])
			rest = rest[width:]
		}
	}
	fields := wav.NewDecoder(bytes.NewReader(append([]byte(plainPrefix), plain...)))
	fields.ReadInfo()
	if fields.Err() != nil {
		return audio.Format{}, fmt.Errorf("damaged WAV header: %w", fields.Err())
	}
	format := audio.Format{Rate: int(fields.SampleRate), Channels: int(fields.NumChans)}
	if err := pcm.Check(format); err != nil {
		return format, fmt.Errorf("the WAV header claims %w", err)
	}

	tag := int(fields.WavAudioFormat)
	if tag == tagExtensible {
		if len(body) < extensibleFormatSize {
			return format, errors.New("damaged WAV header: the extensible format chunk names no sub-format")
		}
		tag = subFormatTag(body[subFormatAt:extensibleFormatSize], order)
	}
	if !slices.Contains(tags[:], tag) {
		return format, fmt.Errorf("%w codec %#04x", ErrUnsupported, tag)
	}
	// Samples of 12 or 20 bits fill the top of 2 or 3 bytes, so they read as 16 or 24 bits.
	size, blockAlign := (int(fields.BitDepth)+7)/8, int(le.Uint16(plain[blockAlignAt:]))
	if fields.WavAudioFormat == tagPCM && fields.BitDepth == 24 && blockAlign == 4*format.Channels {
		return format, errors.New("24-bit samples in 4 bytes, which programs lay out in different ways: " +
			"record S32_LE or S24_3LE instead of S24_LE")
	}
	if blockAlign != size*format.Channels {
		return format, fmt.Errorf("damaged WAV header: %d channels of %d bits do not make frames of %d bytes",
			format.Channels, fields.BitDepth, blockAlign)
	}
	for e := range audio.Encoding(len(tags)) {
		if tags[e] == tag && pcm.Size(e) == size {
			format.Encoding = e
			return format, nil
		}
	}
	return format, fmt.Errorf("%w sample size of %d bits", ErrUnsupported, fields.BitDepth)
}

// subFormatTag returns the format tag in a sub-format GUID, or tagExtensible if it holds none.
func subFormatTag(guid []byte, order binary.ByteOrder) int {
	switch string(guid[4:]) {
	case guidTail, ambisonicGUIDTail:
		return int(order.Uint16(guid)) // In RIFX, sox swaps these two bytes alone.
	case "\x00\x00\x00\x10" + guidTail[4:]:
		return int(order.Uint32(guid)) // In RIFX, libsndfile swaps each field.
	}
	return tagExtensible
}

// encodeFormat returns the body of a format chunk.
func encodeFormat(f audio.Format) ([]byte, error) {
	if err := pcm.Check(f); err != nil {
		return nil, fmt.Errorf("cannot write WAV with %w", err)
	}
	tag, bits := tags[f.Encoding], 8*pcm.Size(f.Encoding)
	extensible := f.Channels > 2 && (tag == tagPCM || tag == tagFloat) || tag == tagPCM && bits > 16

	// NewEncoder allocates room for a minute of audio at its arguments' rate, so the fields are set later.
	var plain appendOnly
	encoder := wav.NewEncoder(&plain, 1, bits, f.Channels, tag)
	encoder.SampleRate = f.Rate
	if extensible {
		encoder.WavAudioFormat = tagExtensible
	}
	if err := encoder.WriteFrame([]byte{}); err != nil {
		return nil, err
	}
	body := plain.Bytes()[len(plainPrefix):][:plainFormatSize]

	switch {
	case extensible:
		body = le.AppendUint16(body, extensibleFormatSize-plainFormatSize-2)
		body = le.AppendUint16(body, uint16(bits))
		body = le.AppendUint32(body, 0) // Microphones and tracks have no loudspeaker positions.
		body = append(le.AppendUint32(body, uint32(tag)), guidTail...)
	case tag != tagPCM:
		body = le.AppendUint16(body, 0) // The size of an empty extension.
	}
	return body, nil
}

// appendOnly is the io.WriteSeeker that wav.Encoder asks for. It seeks only when it is closed.
type appendOnly struct {
	bytes.Buffer
	io.Seeker
}
