package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// onsets gathers the cells of short frames in which sound has just risen. They hold its direct path
// before the echoes arrive, which is also how human hearing finds a talker.
type onsets struct {
	frame   *frame
	hop     int
	floor   *floor.Floor
	decay   float32
	balance *balance

	band, recent, weight, ones []float32

	sum    plane.Hermitian // Of the onset cells' outer products, each of trace 1 at most.
	frames int
}

func newOnsets(p *plan) *onsets {
	size := p.powerOfTwo(onsetFrame)
	bins, hop := size/2, float64(size/2)/p.rate
	o := &onsets{
		frame: newFrame(p.mics, stft.New(size), stft.Hann(size, 1)), hop: size / 2, decay: float32(level.Decay(hop, phoneSeconds)),
		floor: floor.New(floor.Config{Bins: bins, Hop: hop, Window: exchangeSeconds}),
		band:  plane.New(bins), recent: plane.New(bins), weight: plane.New(bins),
		ones: plane.New(bins), sum: plane.NewHermitian(p.mics, bins),
	}
	plane.Fill(o.ones, 1)
	from, to := int(onsetLowHz*float64(size)/p.rate), bins*7/8
	o.balance = newBalance(band{from, to}, hop)
	for bin := from; bin < to; bin++ {
		o.band[bin] = 1 / float32((to-from)*sightingFrames)
	}
	return o
}

// hear takes the frame that ended some samples ago, and reports whether sum is complete.
func (o *onsets) hear(history *stft.History, ago int, usable []bool) bool {
	if o.frames == sightingFrames {
		o.sum.Clear()
		o.frames = 0
	}
	o.frames++
	if !o.frame.cut(history, ago, usable) {
		return o.frames == sightingFrames
	}
	o.balance.hear(o.frame, usable)
	o.balance.level(o.frame, len(usable))
	power, w := o.frame.power, o.weight
	o.floor.Hear(power)
	plane.Mix(w, o.recent, o.floor.Power, onsetRise, soundFloor)
	plane.Div(w, w, power)
	plane.Affine(w, w, -1, 1)
	plane.AtLeast(w, w, 0)
	vec.Mul(w, w, o.band)
	plane.Mix(o.recent, o.recent, power, o.decay, 1-o.decay)
	if plane.Sum(w) > 0 {
		plane.Div(w, w, power)
		o.sum.Update(o.ones, o.frame.x, w)
	}
	return o.frames == sightingFrames
}

func (o *onsets) reset() {
	o.floor.Reset()
	o.balance.reset()
	clear(o.recent)
	o.frames = sightingFrames
}
