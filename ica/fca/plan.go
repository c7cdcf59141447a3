package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/stream/engine"
)

// Audio is decimated to about speechRate, as speech carries little above half of it.
const speechRate = 16000

// A plan holds the sizes that follow from a Spec, and never changes. Lengths are in samples at the decimated rate.
type plan struct {
	strictness
	spec   engine.Spec
	mics   int
	factor int     // Input frames for each sample.
	reach  int     // Samples on each side of the centre of the decimation filter.
	rate   float64 // Samples per second.

	size, bins int
	hop, delay int // Between filtered frames, and from input to output.
	updateHops int // Hops between estimates of who sounds.
	batch      int // Hops that a pipeline takes at once. Zero unless the job is offline,
	ahead      int // as are the samples by which its input is ahead of the filtered frame.

	analysis, synthesis []float32
	band                band // The bins that say who speaks.
}

// A band is a range of bins.
type band struct{ from, to int }

func (b band) of(x []float32) []float32 { return x[b.from:b.to] }

func newPlan(spec engine.Spec) *plan {
	p := &plan{spec: spec, mics: spec.Mics, factor: (spec.Rate + speechRate/2) / speechRate}
	p.rate = float64(spec.Rate) / float64(p.factor)
	allowed := spec.Delay / p.factor
	if spec.Offline {
		allowed = math.MaxInt32
	} else if spec.Denoise > 0 {
		allowed = min(allowed, p.samples(denoise.MostDelay))
	}
	if p.factor > 1 {
		p.reach = max(1, min(8, allowed/16))
	}
	if spec.Offline {
		p.strictness, p.size = offlineStrictness, p.powerOfTwo(offlineFrame)
		p.hop = p.size / 4
		p.batch = p.samples(batchSeconds) / p.hop
		p.ahead = (p.samples(lookAhead)/p.hop + 2*p.batch + p.batch/2) * p.hop // The front end and the tracker each take a batch.
		p.delay = p.size
		p.analysis, p.synthesis = stft.Even(p.size, p.hop)
	} else {
		p.strictness, p.size = liveStrictness, p.powerOfTwo(liveFrame)
		p.delay = min(allowed-p.resampling(), p.size/2)
		p.hop = min(allowed*4/5, p.size/4) // Resampling comes out of the crossfade, so a faster rate has no more hops.
		p.analysis, p.synthesis = stft.LowDelay(p.size, p.hop, p.delay)
	}
	p.bins, p.updateHops = p.size/2, max(1, int(math.Round(updateHop*p.rate/float64(p.hop))))
	p.band = band{p.wholeBins(bandLowHz), p.wholeBins(bandHighHz)}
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

// updateSeconds returns the time between estimates of who sounds.
func (p *plan) updateSeconds() float64 { return float64(p.updateHops*p.hop) / p.rate }

// updates returns how many of those estimates span some time, and at least one.
func (p *plan) updates(seconds float64) int {
	return max(1, int(math.Round(seconds/p.updateSeconds())))
}

// latency returns the input frames by which the tracks run behind.
func (p *plan) latency() int { return (p.delay + p.ahead + p.resampling()) * p.factor }

// resampling returns the delay of going down to the decimated rate and up again.
func (p *plan) resampling() int { return max(0, 2*p.reach-1) }
