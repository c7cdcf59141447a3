package recording

import (
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
)

// A track plays a source on another timeline, with endless silence on both sides.
type track struct {
	source    audio.Source
	step      float64
	resampler *resample.Resampler // Nil if the frames coincide, so that samples pass untouched.
	lead      int                 // Frames of silence still due before the source starts.
	unwanted  int                 // Frames of the source still to drop, if there is no resampler.

	input, pending, view audio.Block

	frames int64 // Read from the source so far.
	ended  bool
}

// newTrack returns a track whose frame n is the source's frame start + n*step.
func newTrack(source audio.Source, start, step float64, newResampler func(int, float64) *resample.Resampler) *track {
	channels := source.Format().Channels
	t := &track{
		source: source, step: step, lead: int(max(0, math.Ceil(-start/step))),
		input:   audio.NewBlock(channels, blockFrames),
		pending: make(audio.Block, channels), view: make(audio.Block, channels),
	}
	start = max(0, start+float64(t.lead)*step)
	if step == 1 && start == math.Round(start) {
		t.unwanted = int(start)
	} else {
		t.resampler = newResampler(channels, step)
		t.resampler.Skip(start)
	}
	return t
}

// skip passes over frames of the track, once its lead is over.
func (t *track) skip(frames int) {
	if t.resampler == nil {
		t.unwanted += frames
	} else {
		t.resampler.Skip(float64(frames) * t.step)
	}
}

// fill writes the next frames to all of dst.
func (t *track) fill(dst audio.Block) error {
	done := min(t.lead, dst.Frames())
	t.lead -= done
	for _, channel := range dst {
		clear(channel[:done])
	}
	for done < dst.Frames() {
		if t.pending.Frames() == 0 {
			if err := t.refill(); err != nil {
				return err
			}
		}
		written, consumed := t.convert(dst.Slice(t.view, done, dst.Frames()))
		t.pending = t.pending.Slice(t.pending, consumed, t.pending.Frames())
		done += written
	}
	return nil
}

func (t *track) convert(dst audio.Block) (written, consumed int) {
	if t.resampler != nil {
		return t.resampler.Process(dst, t.pending)
	}
	dropped := min(t.unwanted, t.pending.Frames())
	t.unwanted -= dropped
	for c := range dst {
		written = copy(dst[c], t.pending[c][dropped:])
	}
	return written, dropped + written
}

// refill replaces the pending frames with more of the source, or with silence after its end.
func (t *track) refill() error {
	if !t.ended {
		n, err := t.source.Read(t.input)
		t.frames += int64(n)
		t.pending = t.input.Slice(t.pending, 0, n)
		if !errors.Is(err, io.EOF) {
			return err
		}
		t.ended = true
		for _, channel := range t.input {
			clear(channel)
		}
	}
	t.pending = t.input.Slice(t.pending, 0, blockFrames)
	return nil
}

// drain reads the source to its end.
func (t *track) drain() error {
	for !t.ended {
		if err := t.refill(); err != nil {
			return err
		}
	}
	return nil
}
