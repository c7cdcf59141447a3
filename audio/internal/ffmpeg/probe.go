// Package ffmpeg reads the audio of a recording through the installed ffmpeg, all streams side by side.
package ffmpeg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/system/process"
)

// A File is what ffprobe knows of one.
type File struct {
	path    string
	format  audio.Format // Of all streams together, at the rate of the first.
	streams []stream     // Those that can be decoded.
	seconds float64      // As claimed, or 0.
	notes   []string     // On the streams that are left out.
}

// A stream is one of a file's audio streams.
type stream struct {
	index   int // Among the file's streams of all kinds.
	format  audio.Format
	order   []int   // For each channel that ffmpeg gives, its place in the stream.
	late    float64 // Seconds from the start of the file to its own.
	rebased bool    // ffmpeg counts its time from its own start, and not from the file's.
	stated  float64 // Its seconds according to a header, or 0.
}

// A description is ffprobe's answer.
type description struct {
	Streams []describedStream
	Format  struct {
		Name     string `json:"format_name"`
		Start    string `json:"start_time"`
		Duration string
	}
	estimated bool // The durations are guesses from the bit rate.
}

type describedStream struct {
	Index, Channels int
	Codec           string `json:"codec_name"`
	Rate            int    `json:"sample_rate,string"`
	Samples         string `json:"sample_fmt"`
	Bits            string `json:"bits_per_raw_sample"`
	Start           string `json:"start_time"`
	Duration        string
	Tags            struct{ Encoder, Comment string }
}

var (
	// In these containers ffmpeg ignores the start of any stream that it is not decoding.
	rebasing = []string{"mpegts", "mpeg"}

	// In these, a stream's duration comes from a header, so that a shorter one has been cut.
	statingLength = []string{"aiff", "ape", "caf", "flac", "mov", "mp3", "tta", "w64", "wav", "wv"}

	// ffprobe looks at the first 5 s of a file. With these options it goes on until it has met every stream.
	searchAll = []string{"-analyzeduration", "100G", "-probesize", "1T", "-fflags", "nobuffer"}
)

// Probe finds a file's audio streams.
func Probe(ctx context.Context, path string) (*File, error) {
	d, err := describe(ctx, path)
	if err == nil && slices.ContainsFunc(d.Streams, func(s describedStream) bool { return s.Channels == 0 }) && slices.Contains(rebasing, d.container()) {
		d, err = describe(ctx, path, searchAll...)
	}
	if err != nil {
		return nil, err
	}
	f := &File{path: path, seconds: seconds(d.Format.Duration)}
	for i, described := range d.Streams {
		s := d.stream(described)
		if s.format.Channels < 1 || s.format.Rate < 1 || len(d.Streams) > 1 && undecodable(ctx, path, s) {
			f.notes = append(f.notes, fmt.Sprintf("audio stream %d of %d is left out, since ffmpeg cannot decode it", i+1, len(d.Streams)))
			continue
		}
		f.streams = append(f.streams, s)
		f.format.Rate, f.format.Channels = cmp.Or(f.format.Rate, s.format.Rate), f.format.Channels+s.format.Channels
		f.format.Encoding = max(f.format.Encoding, s.format.Encoding)
	}
	if f.streams == nil {
		return nil, cmp.Or(ctx.Err(), errors.New("holds no audio that ffmpeg can read"))
	}
	if err := pcm.Check(f.format); err != nil {
		return nil, fmt.Errorf("has %w", err)
	}
	return f, nil
}

func describe(ctx context.Context, path string, options ...string) (*description, error) {
	var answer bytes.Buffer
	var log process.Printout
	cmd := command(ctx, "ffprobe", append([]string{"-v", "level+warning"}, options...), path, "-select_streams", "a", "-of", "json", "-show_entries",
		"stream=index,codec_name,sample_rate,channels,sample_fmt,bits_per_raw_sample,start_time,duration:stream_tags=encoder,comment:"+
			"format=format_name,start_time,duration")
	cmd.Stdout, cmd.Stderr = &answer, &log
	if err := cmd.Run(); err != nil {
		return nil, explain(err, &log, path)
	}
	d := &description{estimated: strings.Contains(log.String(), "Estimating duration from bitrate")}
	if err := json.Unmarshal(answer.Bytes(), d); err != nil {
		return nil, fmt.Errorf("cannot read ffprobe's answer: %w", err)
	}
	return d, nil
}

// container returns the first of the demuxer's names.
func (d *description) container() string {
	name, _, _ := strings.Cut(d.Format.Name, ",")
	return name
}

func (d *description) stream(described describedStream) stream {
	s := stream{
		index:   described.Index,
		format:  audio.Format{Rate: described.Rate, Channels: described.Channels, Encoding: described.encoding()},
		order:   described.order(),
		rebased: slices.Contains(rebasing, d.container()),
	}
	if described.Start != "" {
		s.late = max(0, seconds(described.Start)-seconds(d.Format.Start))
	}
	if !d.estimated && slices.Contains(statingLength, d.container()) {
		s.stated = seconds(described.Duration)
	}
	return s
}

// seconds returns 0 for a time that is missing or absurd.
func seconds(text string) float64 {
	if t, _ := strconv.ParseFloat(text, 64); math.Abs(t) < 1e9 {
		return t
	}
	return 0
}

// encoding returns what holds the stream's samples. Lossy codecs decode to floats, which may pass full scale.
func (s describedStream) encoding() audio.Encoding {
	switch samples := strings.TrimSuffix(s.Samples, "p"); {
	case samples == "u8" || samples == "s16":
		return audio.Int16
	case samples == "s32" && s.Bits == "24":
		return audio.Int24
	}
	return audio.Float32
}

// vorbisOrders gives, by the count of channels, where Vorbis stores each loudspeaker of WAV's order.
var vorbisOrders = map[int][]int{
	3: {0, 2, 1}, 5: {0, 2, 1, 3, 4}, 6: {0, 2, 1, 5, 3, 4}, 7: {0, 2, 1, 6, 5, 3, 4}, 8: {0, 2, 1, 7, 5, 6, 3, 4},
}

// order returns nil if ffmpeg gives the channels as they were encoded. It takes Vorbis from that format's
// order of loudspeakers to WAV's, which undoes what most encoders do. libsndfile and SoX do no such thing.
func (s describedStream) order() []int {
	if s.Codec == "vorbis" && (s.Tags.Encoder == "libsndfile" || s.Tags.Encoder == "" && s.Tags.Comment == "Processed by SoX") {
		return vorbisOrders[s.Channels]
	}
	return nil
}

func (f *File) claimedFrames() int64 {
	if f.seconds <= 0 {
		return -1
	}
	return int64(math.Ceil(f.seconds * float64(f.format.Rate)))
}
