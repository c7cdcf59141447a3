// Package ffmpeg reads the audio of any file that the installed ffmpeg can, all streams side by side.
package ffmpeg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/system/process"
)

// ErrMissing says that ffmpeg is not installed.
var ErrMissing = errors.New("ffmpeg is not installed")

// A File is what ffprobe knows of one.
type File struct {
	path    string
	format  audio.Format // Of all streams together, at the rate of the first.
	streams []int        // The channels of each.
	seconds float64      // As claimed, or 0.
}

// input returns the options that name a file. With the prefix, no name can pass for an option or an
// address, and with the list, neither can a line of a playlist.
func input(path string) []string {
	return []string{"-v", "error", "-protocol_whitelist", "file", "-i", "file:" + path}
}

// Probe finds a file's audio streams.
func Probe(ctx context.Context, path string) (*File, error) {
	var complaints process.Printout
	cmd := process.Command(ctx, "ffprobe", append(input(path), "-select_streams", "a", "-of", "json",
		"-show_entries", "stream=sample_rate,channels,sample_fmt,bits_per_raw_sample:format=duration")...)
	cmd.Stderr = &complaints
	answer, err := cmd.Output()
	if err != nil {
		return nil, explain(err, &complaints, path)
	}
	var found struct {
		Streams []struct {
			Rate     int `json:"sample_rate,string"`
			Channels int
			Samples  string `json:"sample_fmt"`
			Bits     string `json:"bits_per_raw_sample"`
		}
		Format struct{ Duration string }
	}
	if err := json.Unmarshal(answer, &found); err != nil {
		return nil, fmt.Errorf("cannot read ffprobe's answer: %w", err)
	}
	f := &File{path: path}
	f.seconds, _ = strconv.ParseFloat(found.Format.Duration, 64) // Not every file has one.
	for _, s := range found.Streams {
		f.streams = append(f.streams, s.Channels)
		f.format.Rate, f.format.Channels = cmp.Or(f.format.Rate, s.Rate), f.format.Channels+s.Channels
		f.format.Encoding = max(f.format.Encoding, encodingOf(s.Samples, s.Bits))
	}
	if f.streams == nil || slices.Min(f.streams) < 1 {
		return nil, errors.New("holds no audio that ffmpeg can read")
	}
	if err := pcm.Check(f.format); err != nil {
		return nil, fmt.Errorf("has %w", err)
	}
	return f, nil
}

// encodingOf returns what holds a stream's samples. Lossy codecs decode to floats, which may pass full scale.
func encodingOf(samples, bits string) audio.Encoding {
	switch samples = strings.TrimSuffix(samples, "p"); {
	case samples == "u8" || samples == "s16":
		return audio.Int16
	case samples == "s32" && bits == "24":
		return audio.Int24
	}
	return audio.Float32
}

func (f *File) claimedFrames() int64 {
	if !(f.seconds > 0 && f.seconds < 1e9) {
		return -1
	}
	return int64(math.Ceil(f.seconds * float64(f.format.Rate)))
}

// explain words the failure of ffmpeg or ffprobe.
func explain(err error, complaints *process.Printout, path string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return ErrMissing
	}
	why := strings.TrimPrefix(complaints.LastLine(), "file:"+path+": ")
	return fmt.Errorf("ffmpeg cannot read it: %s", cmp.Or(why, err.Error()))
}
