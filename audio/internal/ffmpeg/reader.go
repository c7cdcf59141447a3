package ffmpeg

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
	"github.com/demix-audio/demix/internal/system/process"
)

// A Reader is an audio.Source of a File. Each stream has an ffmpeg of its own, since the filters that
// join streams reorder their channels, and stop with the shortest.
type Reader struct {
	file    *File
	ctx     context.Context
	streams []*stream // Nil until the first Read.
	frames  int64
	notes   []string
	err     error
	view    audio.Block
}

// A stream is one ffmpeg at work.
type stream struct {
	samples    *pcm.Reader
	exit       chan error
	complaints process.Printout // Not to be read before the exit.
	ended      bool
}

// NewReader returns a Reader that starts ffmpeg at the first Read. The end of ctx stops that.
func (f *File) NewReader(ctx context.Context) *Reader { return &Reader{file: f, ctx: ctx} }

// Format has the channels of all streams, and the rate of the first.
func (r *Reader) Format() audio.Format { return r.file.format }

// Frames returns the length that the file claims, or -1 if it claims none, until the end is reached.
func (r *Reader) Frames() int64 {
	if errors.Is(r.err, io.EOF) {
		return r.frames
	}
	return r.file.claimedFrames()
}

// Notes returns, once Read has returned io.EOF, a line for the user if ffmpeg met damage.
func (r *Reader) Notes() []string { return r.notes }

// Read fills dst, unless all streams end first. Silence follows those that are shorter.
func (r *Reader) Read(dst audio.Block) (n int, err error) {
	if r.err == nil {
		n, r.err = r.read(dst)
	}
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		r.err = cmp.Or(r.ctx.Err(), r.err) // That ffmpeg was stopped is no fault of the file.
	}
	if r.err != nil {
		return 0, r.err
	}
	r.frames += int64(n)
	return n, nil
}

func (r *Reader) read(dst audio.Block) (longest int, err error) {
	for i, channels := range r.file.streams {
		if i == len(r.streams) {
			if err := r.start(i); err != nil {
				return 0, err
			}
		}
		n, err := r.fill(r.streams[i], dst[:channels])
		if err != nil {
			return 0, err
		}
		if n == 0 && r.frames == 0 {
			return 0, errors.New("has audio that ffmpeg decodes to nothing: convert it to WAV with another program")
		}
		longest, dst = max(longest, n), dst[channels:]
	}
	if longest == 0 {
		return 0, io.EOF
	}
	return longest, nil
}

func (r *Reader) start(index int) error {
	format := audio.Format{Rate: r.file.format.Rate, Channels: r.file.streams[index], Encoding: audio.Float32}
	// The filter follows the time stamps, so silence stands in where a stream starts late or has gaps.
	cmd := process.Command(r.ctx, "ffmpeg", append(input(r.file.path), "-nostdin", "-map", fmt.Sprint("0:a:", index),
		"-af", fmt.Sprintf("aresample=%d:async=1:first_pts=0", format.Rate), "-ac", fmt.Sprint(format.Channels), "-f", "f32le", "-")...)
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	context.AfterFunc(r.ctx, func() { _ = ours.Close() })
	s := &stream{samples: pcm.NewReader(ours, format, binary.LittleEndian), exit: make(chan error, 1)}
	cmd.Stdout, cmd.Stderr = theirs, &s.complaints
	if err := cmd.Start(); err != nil {
		return explain(err, &s.complaints, r.file.path)
	}
	go func() { s.exit <- cmd.Wait() }()
	r.streams = append(r.streams, s)
	return nil
}

// fill returns how much of dst the stream had audio for.
func (r *Reader) fill(s *stream, dst audio.Block) (done int, err error) {
	for !s.ended && done < dst.Frames() && err == nil {
		var n int
		r.view = dst.Slice(r.view, done, dst.Frames())
		if n, err = s.samples.Read(r.view); errors.Is(err, io.EOF) {
			err = r.end(s)
		}
		done += n
	}
	for _, channel := range dst {
		clear(channel[done:])
	}
	return done, err
}

func (r *Reader) end(s *stream) error {
	s.ended = true
	if err := <-s.exit; err != nil {
		return explain(err, &s.complaints, r.file.path)
	}
	if line := s.complaints.LastLine(); line != "" && r.notes == nil {
		r.notes = []string{"may be damaged, since ffmpeg said: " + strings.TrimRight(line, ".")}
	}
	return nil
}
