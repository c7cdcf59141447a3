package wavfile

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-audio/wav"
)

// Sizes and offsets in bytes.
const (
	// maxMetadataBytes bounds each chunk that is read. Larger ones hold pictures, or are damaged.
	maxMetadataBytes = 256 << 10

	// A bext chunk says who made the recording and when, then gives its timecode (EBU Tech 3285).
	timecodeAt    = 338
	broadcastSize = 602

	regionSize = 20 // Of an ltxt chunk without text.
)

// maxChunks bounds the search for metadata, in a file that is damaged.
const maxChunks = 10000

// Metadata is what a file says of its audio, beyond the format.
type Metadata struct {
	Broadcast *Broadcast // Nil if it is not a Broadcast WAV.
	Tags      Tags
	Cues      []Cue

	// TrackNames are those of the channels, from a recorder's iXML. They are read, but never written.
	TrackNames map[int]string
}

// Broadcast is what a Broadcast WAV adds.
type Broadcast struct {
	Origin   [timecodeAt]byte // The description, the recorder and the date, as they were stored.
	Timecode int64            // Of the first frame, in frames since midnight.
}

// Tags are the title, the artist and so on. The zero value has none.
type Tags struct{ list string } // The body of a LIST chunk.

// A Cue marks a place, or a region if it has a length.
type Cue struct {
	Frame, Frames int64
	Label         string
}

// ReadMetadata returns what a WAV file says before and after its audio. It passes over what is damaged,
// since the audio is of use without it.
func ReadMetadata(file *io.SectionReader) (m Metadata) {
	h, err := readHeader(bufio.NewReader(io.NewSectionReader(file, 0, file.Size())))
	if err != nil || h.order != le {
		return m
	}
	var points, labels []byte
	after := h.size + h.dataSize
	for _, part := range [][2]int64{{riffHeaderSize, h.size}, {after, file.Size()}} {
		for id, body := range chunks(file, part[0], part[1]) {
			switch {
			case id == "bext" && len(body) >= timecodeAt+8:
				m.Broadcast = &Broadcast{[timecodeAt]byte(body), int64(min(le.Uint64(body[timecodeAt:]), largestSize))}
			case id == "iXML":
				m.TrackNames = decodeTrackNames(body)
			case id == "cue ":
				points = body
			case id == "LIST" && bytes.HasPrefix(body, []byte("adtl")):
				labels = body
			case id == "LIST" && bytes.HasPrefix(body, wav.CIDInfo):
				m.Tags = decodeTags(body)
			}
		}
	}
	m.Cues = decodeCues(points, labels)
	return m
}

// chunks yields the ID and body of each whole chunk that lies between two offsets and is not too large.
func chunks(file io.ReaderAt, at, end int64) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var head [chunkHeaderSize]byte
		for range maxChunks {
			if n, _ := file.ReadAt(head[:], at); n == len(head) && head[0] == 0 { // The pad byte, which some writers omit.
				at++
			}
			n, _ := file.ReadAt(head[:], at)
			size := int64(le.Uint32(head[4:]))
			at += chunkHeaderSize
			if n < len(head) || head[0] == 0 || at+size > end {
				return
			}
			if size <= maxMetadataBytes {
				body := make([]byte, size)
				if n, _ := file.ReadAt(body, at); n < len(body) || !yield(string(head[:4]), body) {
					return
				}
			}
			at += size
		}
	}
}

// entries is chunks for the body of a LIST chunk.
func entries(list []byte) iter.Seq2[string, []byte] {
	return chunks(bytes.NewReader(list), 4, int64(len(list)))
}

// decodeCuePoints has the library read the body of a cue chunk, as part of a file that holds nothing else.
func decodeCuePoints(body []byte) []*wav.CuePoint {
	const anyFormat = "\x01\x00\x01\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x08\x00"
	decoder := wav.NewDecoder(bytes.NewReader(appendChunk([]byte(plainPrefix+anyFormat), "cue ", body)))
	decoder.ReadMetadata()
	if decoder.Metadata == nil {
		return nil
	}
	return decoder.Metadata.CuePoints
}

// decodeTags keeps every entry that is whole. The library would drop those that it has no name for, and
// writes the rest without their pad bytes.
func decodeTags(list []byte) Tags {
	var kept []byte
	for id, text := range entries(list) {
		if id != "ISFT" { // It names the program that wrote the file.
			kept = appendChunk(kept, id, text)
		}
	}
	if kept == nil {
		return Tags{}
	}
	return Tags{string(wav.CIDInfo) + string(kept)}
}

func decodeCues(points, labels []byte) (cues []Cue) {
	byID := make(map[[4]byte]int)
	for i, point := range decodeCuePoints(points) {
		byID[point.ID], cues = i, append(cues, Cue{Frame: int64(point.SampleOffset)})
	}
	for id, body := range entries(labels) {
		if len(body) < 4 {
			continue
		}
		switch i, known := byID[[4]byte(body)]; {
		case known && id == "labl":
			cues[i].Label, _, _ = strings.Cut(string(body[4:]), "\x00")
		case known && id == "ltxt" && len(body) >= regionSize:
			cues[i].Frames = int64(le.Uint32(body[4:]))
		}
	}
	return cues
}

func decodeTrackNames(body []byte) map[int]string {
	var list struct {
		Tracks []struct {
			Channel int    `xml:"INTERLEAVE_INDEX"`
			Name    string `xml:"NAME"`
		} `xml:"TRACK_LIST>TRACK"`
	}
	_ = xml.Unmarshal(body, &list) // The names before any fault are good.
	names := make(map[int]string)
	for _, track := range list.Tracks {
		names[track.Channel-1] = strings.TrimSpace(track.Name)
	}
	return names
}

// encode returns whole chunks. Cues past 32 bits of frames are left out, since WAV has no room for them.
func (m Metadata) encode() (b []byte) {
	if m.Broadcast != nil {
		body := make([]byte, broadcastSize)
		copy(body, m.Broadcast.Origin[:])
		le.PutUint64(body[timecodeAt:], uint64(m.Broadcast.Timecode))
		b = appendChunk(b, "bext", body)
	}
	if m.Tags.list != "" {
		b = appendChunk(b, "LIST", []byte(m.Tags.list))
	}
	var points, labels, regions []byte // ffmpeg stops reading labels at a region.
	var count uint32
	for _, cue := range m.Cues {
		if cue.Frame < 0 || cue.Frame+cue.Frames > unknownSize {
			continue
		}
		count++
		id, frame := le.AppendUint32(nil, count), le.AppendUint32(nil, uint32(cue.Frame))
		points = append(points, slices.Concat(id, frame, []byte("data"), make([]byte, 8), frame)...)
		if cue.Frames > 0 {
			regions = appendChunk(regions, "ltxt", slices.Concat(id, le.AppendUint32(nil, uint32(cue.Frames)), []byte("rgn "), make([]byte, 8)))
		}
		if cue.Label != "" {
			labels = appendChunk(labels, "labl", slices.Concat(id, []byte(cue.Label+"\x00")))
		}
	}
	if count > 0 {
		b = appendChunk(b, "cue ", append(le.AppendUint32(nil, count), points...))
	}
	if labels != nil || regions != nil {
		b = appendChunk(b, "LIST", slices.Concat([]byte("adtl"), labels, regions))
	}
	return b
}

func appendChunk(b []byte, id string, body []byte) []byte {
	return append(append(appendChunkHeader(b, id, int64(len(body))), body...), "\x00"[:len(body)%2]...)
}
