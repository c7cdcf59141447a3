package ffmpeg

import (
	"encoding/binary"
	"os/exec"

	"github.com/demix-audio/demix/audio"
)

// OpeningBytes is how much of a file DescribeMP3 needs: a frame's header, its side information and a Xing tag.
const OpeningBytes = 4 + 32 + 16

// DescribeMP3 does Probe's work for an MP3 whose first frame states its length, as most encoders make it. Starting
// ffprobe costs as much as decoding a minute of audio. opening and size leave out an ID3v2 tag. It returns nil for
// any other file, and for one that was cut or joined, whose length is for ffprobe to judge.
func DescribeMP3(path string, opening []byte, size int64) *File {
	if len(opening) < OpeningBytes || opening[0] != 0xFF || opening[1]&0xE6 != 0xE2 { // The sync code, and layer III.
		return nil
	}
	version, channels := opening[1]>>3&3, 2
	if opening[3]>>6 == 3 {
		channels = 1
	}
	rate := [4]int{44100, 48000, 32000}[opening[2]>>2&3] * [4]int{1, 0, 2, 4}[version] / 4 // MPEG-2.5, none, 2 and 1.
	frameSamples, sideBytes := 576, 8*channels+1
	if version == 3 {
		frameSamples, sideBytes = 1152, 15*channels+2
	}
	const hasFramesAndBytes = 3
	tag := opening[4+sideBytes:]
	if name := string(tag[:4]); rate == 0 || name != "Xing" && name != "Info" || tag[7]&hasFramesAndBytes != hasFramesAndBytes {
		return nil
	}
	frames, stated := binary.BigEndian.Uint32(tag[8:]), int64(binary.BigEndian.Uint32(tag[12:]))
	if _, err := exec.LookPath("ffmpeg"); err != nil || frames == 0 || size < stated || size > stated+stated/16 {
		return nil
	}
	s := stream{format: audio.Format{Rate: rate, Channels: channels, Encoding: audio.Float32}, stated: float64(frames) * float64(frameSamples) / float64(rate)}
	return &File{path: path, format: s.format, streams: []stream{s}, seconds: s.stated}
}
