package ffmpeg

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/demix-audio/demix/audio"
)

// A Reader is an audio.Source of a File. Each stream has an ffmpeg of its own, since the filters that
// join streams reorder their channels, and stop with the shortest.
type Reader struct {
	file     *File
	ctx      context.Context
	decoders []*decoder // Nil until the first Read.
	frames   int64
	err      error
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

// Notes returns a line for the user on each stream that is left out and, once Read has returned io.EOF,
// one on any damage.
func (r *Reader) Notes() []string {
	for _, d := range r.decoders {
		if d.ended && d.damage() != "" {
			return append(slices.Clone(r.file.notes), d.damage())
		}
	}
	return r.file.notes
}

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
	for i, s := range r.file.streams {
		if i == len(r.decoders) {
			d, err := startDecoder(r.ctx, r.file.path, s, r.file.format.Rate)
			if err != nil {
				return 0, err
			}
			r.decoders = append(r.decoders, d)
		}
		n, err := r.decoders[i].fill(dst[:s.format.Channels])
		if err != nil {
			return 0, err
		}
		longest, dst = max(longest, n), dst[s.format.Channels:]
	}
	if longest == 0 {
		return 0, io.EOF
	}
	return longest, nil
}
