package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/stream/engine"
)

// Audio is decimated to about speechRate, as speech carries little above half of it.
const speechRate = 16000

// A plan holds the sizes that follow from a Spec. Lengths are in samples at the decimated rate.
type plan struct {
	strictness
	spec   engine.Spec
	mics   int
	factor int     // Input frames for each sample.
	reach  int     // Samples on each side of the centre of the decimation filter.
	rate   float64 // Samples per second.

	size, bins int
	hop, delay int // Between filtered frames, and from input to output.
	judgeHops  int // Hops between estimates of who sounds.
	batch      int // Hops that a relay takes at once. Zero unless the job is offline,
	ahead      int // as are the samples by which its input is ahead of the filtered frame.

	analysis, synthesis []float32
	bandFrom, bandTo    int // Bins.
}

func newPlan(spec engine.Spec) *plan {
	p := &plan{spec: spec, mics: spec.Mics, factor: (spec.Rate + speechRate/2) / speechRate}
	p.rate = float64(spec.Rate) / float64(p.factor)
	allowed := spec.Delay / p.factor
	if spec.Offline {
		allowed = math.MaxInt32
	}
	if p.factor > 1 {
		p.reach = max(1, min(8, allowed/16))
	}
	if spec.Offline {
		p.strictness, p.size = offlineStrictness, p.powerOfTwo(offlineFrame)
		p.hop = p.size / 4
		p.batch = p.samples(batchSeconds) / p.hop
		p.ahead = (p.samples(lookAhead)/p.hop + 2*p.batch + p.batch/2) * p.hop // The ear and the listener each take a batch.
		p.delay = p.size
		p.analysis, p.synthesis = stft.Even(p.size, p.hop)
	} else {
		p.strictness, p.size = liveStrictness, p.powerOfTwo(liveFrame)
		p.delay = min(allowed-p.resampling(), p.size/2)
		p.hop = min(allowed*4/5, p.size/4) // Resampling comes out of the crossfade, so a faster rate has no more hops.
		p.analysis, p.synthesis = stft.LowDelay(p.size, p.hop, p.delay)
	}
	p.bins, p.judgeHops = p.size/2, max(1, int(math.Round(judgeHop*p.rate/float64(p.hop))))
	p.bandFrom, p.bandTo = p.wholeBins(bandLowHz), p.wholeBins(bandHighHz)
	return p
}

func (p *plan) samples(seconds float64) int { return int(math.Round(seconds * p.rate)) }

// powerOfTwo returns the length of a frame of about some seconds.
func (p *plan) powerOfTwo(seconds float64) int {
	return 1 << int(math.Round(math.Log2(seconds*min(p.rate, speechRate))))
}

// wholeBins returns the bin near a frequency at which a kernel can start or end.
func (p *plan) wholeBins(hz float64) int {
	return min(p.bins, int(math.Round(hz*float64(p.size)/p.rate/plane.Width))*plane.Width)
}

// trebleBins returns the bins whose wavelengths are short enough to show small movements and delays.
func (p *plan) trebleBins() (from, to int) {
	return p.wholeBins(min(trebleLowHz, p.rate/4)), min(p.wholeBins(trebleHighHz), p.bins-plane.Width)
}

// band returns the part of a plane that says who speaks.
func (p *plan) band(x []float32) []float32 { return x[p.bandFrom:p.bandTo] }

// judgeSeconds returns the time between estimates of who sounds.
func (p *plan) judgeSeconds() float64 { return float64(p.judgeHops*p.hop) / p.rate }

// judgements returns how many of those estimates span some time, and at least one.
func (p *plan) judgements(seconds float64) int {
	return max(1, int(math.Round(seconds/p.judgeSeconds())))
}

// latency returns the input frames by which the tracks run behind.
func (p *plan) latency() int { return (p.delay + p.ahead + p.resampling()) * p.factor }

// resampling returns the delay of going down to the decimated rate and up again.
func (p *plan) resampling() int { return max(0, 2*p.reach-1) }
