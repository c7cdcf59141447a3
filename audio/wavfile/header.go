package wavfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

const (
	// maxHeaderBytes bounds the chunks before the audio. It leaves room for cover art.
	maxHeaderBytes = 64 << 20

	riffHeaderSize  = 12
	chunkHeaderSize = 8
	ds64Size        = 28
	maxLabelBytes   = 512

	// unknownSize is a 32-bit size field that says nothing: the length is unknown, or in the ds64 chunk.
	unknownSize = math.MaxUint32

	// largestSize caps 64-bit sizes, so that sums of them cannot overflow.
	largestSize = 1 << 60
)

// A header is what precedes the audio. Sizes are in bytes.
type header struct {
	format   audio.Format
	order    binary.ByteOrder
	size     int64 // Of the header itself.
	dataSize int64 // As claimed.
	fileSize int64 // As claimed.
	label    string
}

// Detect reports whether a stream that starts with these bytes is WAV. It needs 12 of them.
func Detect(start []byte) bool {
	return len(start) >= riffHeaderSize && string(start[8:12]) == "WAVE" &&
		slices.Contains([]string{"RIFF", "RIFX", "RF64", "BW64"}, string(start[:4]))
}

// Label returns what NewWriter was told to label a file with, given its first kilobyte.
func Label(start []byte) string {
	h, _ := readHeader(bufio.NewReader(bytes.NewReader(start))) // What is not WAV has none.
	return h.label
}

// readHeader consumes everything before the first sample.
func readHeader(r *bufio.Reader) (header, error) {
	start, err := r.Peek(riffHeaderSize)
	if err != nil {
		return header{}, cutShort(err)
	}
	if !Detect(start) {
		return header{}, errors.New("not a WAV file")
	}
	h := header{order: le}
	if string(start[:4]) == "RIFX" {
		h.order = binary.BigEndian
	}
	h.fileSize = chunkHeaderSize + int64(h.order.Uint32(start[4:]))

	longDataSize := int64(unknownSize)
	for skip := int64(riffHeaderSize); ; {
		h.size += skip
		if h.size > maxHeaderBytes {
			return h, fmt.Errorf("damaged WAV header: it claims more than %d MiB before the audio", maxHeaderBytes>>20)
		}
		if _, err := r.Discard(int(skip)); err != nil {
			return h, cutShort(err)
		}
		chunk, err := r.Peek(chunkHeaderSize)
		if err != nil {
			return h, cutShort(err)
		}
		if skip%2 == 1 && !isCommonID(chunk) { // A pad byte is due, though some writers omit it.
			_, _ = r.Discard(1) // The byte is buffered.
			h.size++
			if chunk, err = r.Peek(chunkHeaderSize); err != nil {
				return h, cutShort(err)
			}
		}
		id, size := [4]byte(chunk), int64(h.order.Uint32(chunk[4:]))
		skip = chunkHeaderSize + size

		switch string(id[:]) {
		case "fmt ":
			chunk, err := r.Peek(chunkHeaderSize + int(min(size, extensibleFormatSize)))
			if err != nil {
				return h, cutShort(err)
			}
			if h.format.Channels != 0 {
				return h, errors.New("damaged WAV header: it has two format chunks")
			}
			if h.format, err = decodeFormat(chunk[chunkHeaderSize:], h.order); err != nil {
				return h, err
			}
		case "JUNK":
			if chunk, err := r.Peek(chunkHeaderSize + int(min(size, maxLabelBytes))); err == nil {
				h.label = strings.TrimRight(string(chunk[chunkHeaderSize:]), "\x00")
			}
		case "ds64":
			chunk, err := r.Peek(chunkHeaderSize + 16)
			if err != nil {
				return h, cutShort(err)
			}
			h.fileSize = chunkHeaderSize + int64(min(le.Uint64(chunk[8:]), largestSize))
			longDataSize = int64(min(le.Uint64(chunk[16:]), largestSize))
		case "data":
			if h.format.Channels == 0 {
				return h, fmt.Errorf("%w layout, with no format chunk before the audio", ErrUnsupported)
			}
			h.dataSize = size
			if size == unknownSize {
				h.dataSize = longDataSize
			}
			h.size += chunkHeaderSize
			_, err := r.Discard(chunkHeaderSize)
			return h, err
		}
	}
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("damaged WAV header: the file ends before its audio starts")
	}
	return err
}

// statesLength reports whether the data size is likely to be a real one.
// Writers that cannot seek leave 0, or a size at or just under 2 GiB, 4 GiB or the largest there is.
func (h header) statesLength() bool {
	return !slices.ContainsFunc([]int64{0, 1 << 31, 1 << 32, largestSize}, func(placeholder int64) bool {
		return placeholder-1<<16 <= h.dataSize && h.dataSize <= placeholder
	})
}

// isCommonID reports whether b starts with a chunk ID that samples are unlikely to imitate.
func isCommonID(b []byte) bool {
	switch string(b[:4]) {
	case "fmt ", "data", "fact", "LIST", "JUNK", "bext", "iXML", "cue ", "id3 ", "ID3 ":
		return true
	}
	return false
}

// metadataFollows reports whether next, the bytes after the claimed end of the audio, are chunks or
// tags. Otherwise they are more audio: the recorder died before it could update the size.
func (h header) metadataFollows(next []byte) bool {
	room := h.fileSize - h.size - h.dataSize
	isMetadata := func(b []byte) bool {
		if len(b) < chunkHeaderSize {
			return false
		}
		// Taggers append these without updating the RIFF size.
		if isCommonID(b) || string(b[:3]) == "ID3" || string(b[:3]) == "TAG" || string(b[:8]) == "APETAGEX" {
			return true
		}
		printable := !strings.ContainsFunc(string(b[:4]), func(c rune) bool { return c < ' ' || c > '~' })
		return printable && h.fileSize != chunkHeaderSize+unknownSize && chunkHeaderSize+int64(h.order.Uint32(b[4:])) <= room
	}
	pad := int(h.dataSize % 2)
	return len(next) <= pad || isMetadata(next[pad:]) || isMetadata(next)
}

// appendHeader appends the header of a file that holds dataSize bytes of audio. Its length does not
// depend on dataSize: a JUNK chunk keeps room for the ds64 chunk that RF64 needs.
func appendHeader(b, formatChunk, extraChunks []byte, f audio.Format, dataSize int64) []byte {
	frames := dataSize / int64(pcm.FrameSize(f))
	needsFact := le.Uint16(formatChunk) != tagPCM
	riffSize := int64(4+3*chunkHeaderSize+ds64Size+len(formatChunk)+len(extraChunks)) + dataSize + dataSize%2
	if needsFact {
		riffSize += chunkHeaderSize + 4
	}

	var ds64 [ds64Size]byte
	container, reserve := "RIFF", "JUNK"
	if riffSize >= unknownSize {
		container, reserve = "RF64", "ds64"
		le.PutUint64(ds64[0:], uint64(riffSize))
		le.PutUint64(ds64[8:], uint64(dataSize))
		le.PutUint64(ds64[16:], uint64(frames))
		riffSize, dataSize, frames = unknownSize, unknownSize, unknownSize
	}
	b = append(appendChunkHeader(b, container, riffSize), "WAVE"...)
	b = append(appendChunkHeader(b, reserve, ds64Size), ds64[:]...)
	b = append(appendChunkHeader(b, "fmt ", int64(len(formatChunk))), formatChunk...)
	if needsFact {
		b = le.AppendUint32(appendChunkHeader(b, "fact", 4), uint32(frames))
	}
	return appendChunkHeader(append(b, extraChunks...), "data", dataSize)
}

// encodeLabel returns a whole chunk, or nothing for no label. Editors keep tags, but drop JUNK.
func encodeLabel(label string) []byte {
	if label == "" {
		return nil
	}
	padded := label + "\x00\x00\x00"[:-len(label)&3]
	return append(appendChunkHeader(nil, "JUNK", int64(len(padded))), padded...)
}

func appendChunkHeader(b []byte, id string, size int64) []byte {
	return le.AppendUint32(append(b, id...), uint32(size))
}
