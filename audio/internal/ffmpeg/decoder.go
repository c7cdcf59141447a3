package ffmpeg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/wavfile"
	"github.com/demix-audio/demix/internal/system/process"
)

// lengthDoubt is how many seconds a whole stream may lack of what its header states, which can count an encoder's padding.
const lengthDoubt = 0.25

var errNothing = errors.New("has audio that ffmpeg decodes to nothing: convert it to WAV with another program")

// A decoder is one ffmpeg at work on one stream.
type decoder struct {
	stream
	path    string
	samples *wavfile.Reader
	stop    context.CancelFunc
	exit    chan error
	log     process.Printout // Not to be read before the exit.

	lead   int64 // Frames of silence that are still due before the stream starts.
	frames int64 // Decoded so far.
	ended  bool
	view   audio.Block
}

// undecodable reports whether ffmpeg ends without any audio from a stream. That it cannot even be started
// is for the Reader to report.
func undecodable(ctx context.Context, path string, s stream) bool {
	s.late, s.order = 0, nil
	d := &decoder{stream: s, path: path}
	err := d.start(ctx, s.format.Rate)
	if err == nil {
		defer d.stop()
		_, err = d.fill(audio.NewBlock(d.samples.Format().Channels, 1))
	}
	return err != nil && d.ended
}

// startDecoder returns a decoder that serves until ctx ends.
//
// It asks for no count or layout of channels, since ffmpeg would remix the stream to its usual layout
// for that count. Only a stream whose count changes as it plays has to bear that.
func startDecoder(ctx context.Context, path string, s stream, rate int) (*decoder, error) {
	d := &decoder{stream: s, path: path}
	if err := d.start(ctx, rate); err != nil {
		return nil, err
	}
	if d.samples.Format().Channels == s.format.Channels {
		return d, nil
	}
	d.stop()
	d = &decoder{stream: s, path: path}
	return d, d.start(ctx, rate, "-ac", fmt.Sprint(s.format.Channels))
}

func (d *decoder) start(ctx context.Context, rate int, options ...string) error {
	filter := fmt.Sprintf("aresample=%d:async=1", rate) // It follows the time stamps, so silence fills any gaps.
	if d.rebased {
		d.lead = int64(math.Round(d.late * float64(rate)))
	} else if d.late > 0 {
		filter += ":first_pts=0" // Not for all streams: it would pad again wherever their format changes.
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	ctx, d.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = ours.Close() })
	cmd := command(ctx, "ffmpeg", []string{"-v", "level+error", "-nostdin"}, d.path, append(options,
		"-map", fmt.Sprint("0:", d.index), "-map_metadata", "-1", "-af", filter, "-c:a", "pcm_f32le", "-flush_packets", "0", "-f", "wav", "-")...)
	cmd.Stdout, cmd.Stderr = theirs, &d.log
	err = cmd.Start()
	_ = theirs.Close() // ffmpeg has its own.
	if err != nil {
		d.stop()
		return explain(err, &d.log, d.path)
	}
	d.exit = make(chan error, 1)
	go func() { d.exit <- cmd.Wait() }()
	if d.samples, err = wavfile.NewReader(ours); err != nil {
		_ = ours.Close() // In case ffmpeg is still writing.
		return d.end()
	}
	return nil
}

// fill returns how much of dst the stream had audio for, and clears the rest.
func (d *decoder) fill(dst audio.Block) (done int, err error) {
	done = int(min(d.lead, int64(dst.Frames())))
	d.lead -= int64(done)
	for _, channel := range dst {
		clear(channel[:done])
	}
	for !d.ended && done < dst.Frames() && err == nil {
		d.view = dst.Slice(d.view, done, dst.Frames())
		for c, place := range d.order {
			d.view[c] = dst[place][done:]
		}
		var n int
		n, err = d.samples.Read(d.view)
		done, d.frames = done+n, d.frames+int64(n)
		if errors.Is(err, io.EOF) {
			err = d.end()
		}
	}
	for _, channel := range dst {
		clear(channel[done:])
	}
	return done, err
}

func (d *decoder) end() error {
	defer d.stop()
	d.ended = true
	if err := <-d.exit; err != nil {
		return explain(err, &d.log, d.path)
	}
	if d.frames == 0 {
		return errNothing
	}
	return nil
}

// damage returns, after the end, a line for the user or "".
func (d *decoder) damage() string {
	if read := float64(d.frames) / float64(d.samples.Format().Rate); read < d.stated-lengthDoubt {
		return fmt.Sprintf("truncated: read the %.3f s that remain of %.3f s", read, d.stated)
	}
	if line := firstError(&d.log, d.path); line != "" {
		return "may be damaged, since ffmpeg said: " + line
	}
	return ""
}
