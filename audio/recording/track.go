package recording

import (
	"errors"
	"io"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
)

// A track plays a source along a route, with endless silence on both sides.
type track struct {
	source    audio.Source
	route     route
	resampler *resample.Resampler // Nil if the frames coincide, so that samples pass untouched.

	done     int64   // Frames of the output.
	next     int     // The leg after this one.
	reached  float64 // Where in the source this leg will end.
	lead     int64   // Frames of silence still due before the source goes on.
	unwanted int     // Frames of the source still to drop, if there is no resampler.

	input, pending, view audio.Block

	frames int64 // Read from the source so far.
	ended  bool
}

func newTrack(source audio.Source, r route, newResampler func(int, float64) *resample.Resampler) *track {
	channels := source.Format().Channels
	t := &track{
		source: source, route: r, input: audio.NewBlock(channels, blockFrames),
		pending: make(audio.Block, channels), view: make(audio.Block, channels),
	}
	if !r.coincides() {
		t.resampler = newResampler(channels, r.legs[0].step)
	}
	return t
}

// turn starts the next leg.
func (t *track) turn() {
	l, end := t.route.legs[t.next], t.route.end(t.next)
	t.next++
	// A leg that goes on from the last may miss it by a rounding error, which is no cause for a silent frame.
	t.lead = min(end-l.at, int64(max(0, math.Ceil((t.reached-l.start)/l.step-1e-3))))
	if l.at+t.lead == end {
		return
	}
	skip := max(0, l.position(l.at+t.lead)-t.reached)
	t.reached = l.position(end)
	if t.resampler == nil {
		t.unwanted += int(skip)
	} else {
		t.resampler.SetStep(l.step)
		t.resampler.Skip(skip)
	}
}

// fill writes the next frames to all of dst.
func (t *track) fill(dst audio.Block) error {
	for filled := 0; filled < dst.Frames(); {
		for t.next == 0 || t.done == t.route.end(t.next-1) {
			t.turn()
		}
		n := min(int64(dst.Frames()-filled), t.route.end(t.next-1)-t.done)
		if t.lead > 0 {
			n = min(n, t.lead)
		}
		written, err := t.play(dst.Slice(t.view, filled, filled+int(n)))
		if err != nil {
			return err
		}
		filled, t.done = filled+written, t.done+int64(written)
	}
	return nil
}

// play writes to the start of dst, which lies within one leg and is all silence or all audio.
func (t *track) play(dst audio.Block) (int, error) {
	if t.lead > 0 {
		for _, channel := range dst {
			clear(channel)
		}
		t.lead -= int64(dst.Frames())
		return dst.Frames(), nil
	}
	if t.pending.Frames() == 0 {
		if err := t.refill(); err != nil {
			return 0, err
		}
	}
	written, consumed := t.convert(dst)
	t.pending = t.pending.Slice(t.pending, consumed, t.pending.Frames())
	return written, nil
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
