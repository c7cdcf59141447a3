package stream

import (
	"cmp"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// speechSeconds is the longest that speech goes without a dip, and so how long noise takes to be steady.
	speechSeconds = 2

	// A track's own sound is at least this share of any other track's recent peak.
	overLeakage = 0.3

	// leakSeconds is how long that peak takes to fall by e. It is slower than an echo dies.
	leakSeconds = 0.08
)

// A detector hears which tracks speak, for engines that cannot say. Steady noise and the leakage of
// another track do not count.
type detector struct {
	tick    int
	history *stft.History
	meters  []*floor.Meter
	recent  []level.Mean // [track]: energy in a tick, beyond the noise.
	peaks   []level.Peak // [track]: of that.
	view    audio.Block
}

func newDetector(rate, tracks int) *detector {
	d := &detector{
		tick: rate / ticksPerSecond, recent: make([]level.Mean, tracks), peaks: make([]level.Peak, tracks), view: make(audio.Block, 1),
	}
	for range tracks {
		d.meters = append(d.meters, floor.NewMeter(rate, 1, speechSeconds, false))
	}
	d.history = stft.NewHistory(tracks, d.meters[0].Frames())
	return d
}

// energy returns that of a track in the last tick.
func (d *detector) energy(track int) float64 {
	x := d.history.Last(track, d.tick)
	return float64(vec.Dot(x, x))
}

// sounds ends a tick of one track, and reports whether it had more than steady noise.
func (d *detector) sounds(track int) bool {
	meter, energy := d.meters[track], d.energy(track)
	d.view[0] = d.history.Last(track, meter.Frames())
	if energy > 0 {
		if meter.Heard() == 0 {
			d.wake(meter)
		}
		meter.Hear(d.view)
	}
	const smoothTicks = 3
	d.recent[track].Add(energy*meter.Share, 1, smoothTicks)
	d.peaks[track].Follow(d.recent[track].Value, level.Decay(1.0/ticksPerSecond, leakSeconds))
	return energy > 0 && meter.Sounds
}

// wake gives a track that has been silent so far the noise floor of the oldest. It starts with a word,
// which it would otherwise take for its noise.
func (d *detector) wake(meter *floor.Meter) {
	oldest := slices.MaxFunc(d.meters, func(a, b *floor.Meter) int { return cmp.Compare(a.Heard(), b.Heard()) })
	if oldest.Heard() >= speechSeconds {
		meter.Resume(oldest)
	}
}

// judge ends a tick of all tracks.
func (d *detector) judge(speaking []bool) {
	for k := range speaking {
		speaking[k] = d.sounds(k)
	}
	for k := range speaking {
		for other, peak := range d.peaks {
			speaking[k] = speaking[k] && (other == k || d.recent[k].Value >= overLeakage*float64(peak))
		}
	}
}

// A clock cuts a stream into ticks.
type clock struct{ tick, phase int }

func (c *clock) room() int { return c.tick - c.phase }

// advance reports whether n frames, at most room, have ended a tick.
func (c *clock) advance(n int) bool {
	c.phase = (c.phase + n) % c.tick
	return c.phase == 0
}
