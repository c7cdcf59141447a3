package echo

import (
	"math"
	"math/bits"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	sincTaps   = 48
	sincPhases = 1024 // So fine that the nearest will do: it errs by -65 dB at half the band.
)

var sincs = sync.OnceValue(func() resample.Sincs { return resample.NewSincs(sincTaps, sincPhases, 1) })

// A delayLine holds the reference, and gives it back late by an amount that glides as the clocks drift.
type delayLine struct {
	*grid
	rings   audio.Block // Each holds its frames twice, so that any run of them is one slice.
	mask    int
	written int // Modulo the ring's length.
	sincs   resample.Sincs

	// The delay is delay + slope·n for the frame n after the start of this tick.
	delay, slope float64
}

func newDelayLine(g *grid) *delayLine {
	length := 1 << bits.Len(uint(g.memory+g.hop+sincTaps))
	return &delayLine{grid: g, rings: audio.NewBlock(g.References, 2*length), mask: length - 1, sincs: sincs()}
}

// write adds a range of frames that lies within one tick, and reports whether they have sound.
func (d *delayLine) write(references audio.Block, from, to int) (loud bool) {
	if d.written%tick == 0 {
		d.move(d.slope * tick)
	}
	for r, ring := range d.rings {
		loud = copySound(ring[d.written:], references[r][from:to]) > silence || loud
		copy(ring[d.written+d.mask+1:], ring[d.written:][:to-from])
	}
	d.written = (d.written + to - from) & d.mask
	return loud
}

// recent returns n frames of a reference, undelayed, which end ago frames before the newest.
func (d *delayLine) recent(r, ago, n int) []float32 {
	return d.rings[r][(d.written-ago-n)&d.mask:][:n]
}

// read fills dst with the delayed reference, up to the newest frame.
func (d *delayLine) read(dst []float32, r int) {
	if d.slope == 0 && d.delay == math.Trunc(d.delay) {
		copy(dst, d.recent(r, int(d.delay), len(dst)))
		return
	}
	newest := (d.written - 1) & (tick - 1) // Frames from the start of its tick.
	for i := range dst {
		ago := len(dst) - 1 - i
		steps := int(max(d.delay+d.slope*float64(newest-ago), sincTaps/2)*sincPhases + 0.5)
		dst[i] = vec.Dot(d.recent(r, ago+steps/sincPhases+1-sincTaps/2, sincTaps), d.sincs.At(sincPhases-steps%sincPhases))
	}
}

// glides reports whether the delay can change smoothly, for which it must hold half a sinc.
func (d *delayLine) glides() bool { return d.delay > sincTaps/2 && d.delay < float64(d.maxDelay) }

// move changes the delay by what the clocks have drifted, as far as it can.
func (d *delayLine) move(frames float64) {
	if d.glides() {
		d.delay = min(max(d.delay+frames, sincTaps/2), float64(d.maxDelay))
	}
	if !d.glides() { // The filters now follow the drift, less well, until the line jumps.
		d.slope = 0
	}
}

// jump changes the delay by whole frames to about the given one, and returns by how many.
func (d *delayLine) jump(delay int) int {
	before := d.delay
	d.delay += float64(delay - int(before))
	if !d.glides() {
		d.delay, d.slope = float64(max(0, delay)), 0
	}
	return int(math.Round(d.delay - before))
}
