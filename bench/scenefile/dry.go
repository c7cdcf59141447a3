package scenefile

import (
	"fmt"
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A drySound is a file in mono, at the scene's rate, with endless silence after it.
type drySound struct {
	*file
	rate      int
	resampler *resample.Resampler // Nil if the file has the rate.

	channels      audio.Block
	mono, pending audio.Block
	peak          float32
}

func newDrySound(f *file, rate int) *drySound {
	d := &drySound{file: f, rate: rate, channels: audio.NewBlock(f.Format().Channels, blockFrames), mono: audio.NewBlock(1, blockFrames)}
	if own := f.Format().Rate; own != rate {
		d.resampler = resample.New(1, float64(own)/float64(rate))
	}
	return d
}

// length returns the frames that the file has given so far, at the scene's rate.
func (d *drySound) length() int {
	own := int64(d.Format().Rate)
	return int((int64(d.frames)*int64(d.rate) + own - 1) / own)
}

// next fills dst, which has blockFrames frames.
func (d *drySound) next(dst []float32) error {
	if d.resampler == nil {
		return d.average(dst)
	}
	for len(dst) > 0 {
		if d.pending.Frames() == 0 {
			if err := d.average(d.mono[0]); err != nil {
				return err
			}
			d.pending = d.mono
		}
		written, consumed := d.resampler.Process(audio.Block{dst}, d.pending)
		dst, d.pending = dst[written:], d.pending.Slice(nil, consumed, d.pending.Frames())
	}
	return nil
}

func (d *drySound) average(dst []float32) error {
	if err := d.fill(d.channels); err != nil {
		return err
	}
	clear(dst)
	for _, channel := range d.channels {
		vec.MulAdd(dst, channel, 1/float32(len(d.channels)))
	}
	d.peak = max(d.peak, vec.Peak(dst))
	if !(d.peak <= math.MaxFloat32) || d.ended && d.peak == 0 {
		return fmt.Errorf("%s is silent or holds NaN or infinity: leave it out", d.path)
	}
	return nil
}
