// Package levels is the model that says how loud a source is in each bin of a frame, for a Wiener filter. It reads
// only ratios, so the level of the sound does not matter.
package levels

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// What the network reads in each bin. A power is read against the frame's.
const (
	pitch      = iota // The bin's frequency.
	noiseFloor        // The power of steady noise.
	lastFrame         // The frames' own: the last,
	slowFrames        // the last syllable's,
	longFrames        // and the last phrases'.
	nearbyBins        // That around the bin, which tells a harmonic from the gap beside it.

	share // Those from here on are a source's own, as in Evidence.
	fit
	volume
	microphone
	stepLevel
	lastGiven
	slowGiven
	longGiven
	othersGiven

	featureSize
)

// The weights were trained with these.
const (
	slowSeconds, longSeconds = 0.15, 2

	givenShare = 0.7  // The network corrects a guess, which has this much of Evidence.Given and the rest of Evidence.Level,
	leastShare = 1e-5 // and this much of the frame.
	mostBits   = 20   // It does so by up to this.
)

// A Frame is what all sources have in common. Each slice has a power for each bin.
type Frame struct {
	Power, NoiseFloor []float32
	Given             []float32 // The sum of all sources'.
	Mics              int
}

// Evidence is what is known of one source. Each slice has a value for each bin.
type Evidence struct {
	Share     []float32 // The probability that the cell is its own,
	Fit       []float32 // and its power if so.
	Level     []float32 // The recent power of its share.
	Given     []float32 // The power that the filter gave it in the last frame.
	Mic       []float32 // The power at its microphone.
	LogVolume []float32 // The binary logarithm of the determinant of its covariance.
	Context   Context
}

// An Estimator serves the sources of one stream.
type Estimator struct {
	network *Network
	frame   Frame
	pass    *pass
	kept    []*pass // By source, for a Learner. Otherwise nil.

	last       []float32 // The power of the frame before.
	slow, long plane.Set // By source the power that it was given, and after those the frames' own.
	scratch    []float32

	keepSlow, keepLong float32 // In each frame.
}

// New returns an Estimator for frames that are some seconds apart.
func New(network *Network, sources, bins int, binHz, seconds float64) *Estimator {
	e := &Estimator{
		network: network, pass: newPass(bins), last: plane.New(bins), scratch: plane.New(bins),
		slow: plane.NewSet(sources+1, bins), long: plane.NewSet(sources+1, bins),
		keepSlow: float32(level.Decay(seconds, slowSeconds)), keepLong: float32(level.Decay(seconds, longSeconds)),
	}
	for i := range bins {
		e.pass.features.At(pitch)[i] = float32(math.Log2((float64(i)*binHz+50)/600)) / 2
	}
	return e
}

// read sets a feature to a power. It tells apart those within 36 dB of the frame's.
func (e *Estimator) read(feature int, power []float32) {
	plane.LogRatio(e.pass.features.At(feature), power, e.frame.Power, 0.25, 3)
}

// recall reads a power, and its two means.
func (e *Estimator) recall(first int, power []float32, row int) {
	slow, long := e.slow.At(row), e.long.At(row)
	plane.Mix(slow, slow, power, e.keepSlow, 1-e.keepSlow)
	plane.Mix(long, long, power, e.keepLong, 1-e.keepLong)
	e.read(first, power)
	e.read(first+1, slow)
	e.read(first+2, long)
}

// Hear starts on a frame, whose slices must last until its sources have been estimated.
func (e *Estimator) Hear(f Frame) {
	e.frame = f
	e.read(noiseFloor, f.NoiseFloor)
	e.recall(lastFrame, e.last, e.slow.Len()-1)
	copy(e.last, f.Power)
	plane.Smooth(e.scratch, f.Power)
	plane.Smooth(e.scratch, e.scratch)
	plane.Smooth(e.scratch, e.scratch)
	e.read(nearbyBins, e.scratch)
}

// Resume is for a source that was not in the last frame.
func (e *Estimator) Resume(source int) { clear(e.slow.At(source)) }

// Estimate sets dst to a source's power in each bin.
func (e *Estimator) Estimate(dst []float32, source int, v *Evidence) {
	copy(e.pass.context[:], v.Context[:])
	copy(e.pass.features.At(share), v.Share)
	vec.Scale(e.pass.features.At(volume), v.LogVolume, 0.25/float32(max(1, e.frame.Mics)))
	e.read(fit, v.Fit)
	e.read(microphone, v.Mic)
	e.read(stepLevel, v.Level)
	e.recall(lastGiven, v.Given, source)
	plane.Mix(e.scratch, e.frame.Given, v.Given, 1.001, -1) // Rounding must not leave less than nothing.
	e.read(othersGiven, e.scratch)

	plane.Clamp(e.scratch, e.pass.run(e.network), -mostBits, mostBits)
	plane.Exp2(e.scratch, e.scratch)
	plane.Mix(dst, v.Level, v.Given, 1-givenShare, givenShare)
	vec.MulAdd(dst, e.frame.Power, leastShare)
	vec.Mul(dst, dst, e.scratch)
	if e.kept != nil {
		e.kept[source].copy(e.pass)
	}
}

// Reset forgets the sound so far.
func (e *Estimator) Reset() {
	clear(e.last)
	e.slow.Clear()
	e.long.Clear()
}
