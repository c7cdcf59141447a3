package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The outputs that follow the tracks, as in engine.Output.
const (
	unownedOutput = iota
	foregroundOutput
	personOutput
	asideOutput
	moreOutputs
)

// An output is one channel's overlap-add.
type output struct {
	plan     *plan
	spectrum plane.Set
	filled   bool
	sums     []float32 // The first hop is complete.
	ringing  int       // Samples of sums that may not be zero.

	treble  [mostMics]float32 // How much of each microphone it has at the top of the band.
	cleaner *cleaner          // Nil unless its noise is taken out frame by frame.
}

func newOutput(p *plan) output {
	return output{plan: p, spectrum: plane.NewSet(2, p.bins), sums: make([]float32, len(p.synthesis))}
}

// give adds a source's share of a frame at a microphone. Room tone counts as the noise's.
func (o *output) give(share plane.Set, f *frame, mic int, of *source) {
	if o.cleaner != nil {
		o.cleaner.take(share, mic, of)
	} else {
		o.add(share, f, mic)
	}
}

// add is like give, but final. Decimated audio lacks the treble, so the part that a plain gain gives is left to the
// converter, which has all of the band.
func (o *output) add(share plane.Set, f *frame, mic int) {
	accumulate(o.spectrum, share, &o.filled)
	if x := f.x.Numbers(mic, mic+1); o.plan.factor > 1 {
		var cross, power float32
		for i := range 2 {
			top := x.At(i)[o.plan.bins/2:]
			cross, power = cross+vec.Dot(top, share.At(i)[o.plan.bins/2:]), power+vec.Dot(top, top)
		}
		gain := min(max(cross/(power+floor.Silence), 0), 1)
		o.treble[mic] += gain
		o.spectrum.Mix(o.spectrum, x, 1, -gain)
	}
}

func accumulate(sum, x plane.Set, filled *bool) {
	if *filled {
		sum.Mix(sum, x, 1, 1)
	} else {
		sum.Copy(x)
	}
	*filled = true
}

func (o *output) synthesise(transform *stft.Transform) {
	if o.ringing > 0 {
		stft.Shift(o.sums, o.plan.hop)
		o.ringing -= o.plan.hop
	}
	if o.filled {
		re, im := o.spectrum.Complex(0)
		im[0] = 0
		transform.Synthesise(o.sums, re, im, o.plan.synthesis)
		o.filled, o.ringing = false, len(o.sums)
	}
}

// join follows synthesise, and adds another output that holds only this frame.
func (o *output) join(other *output) {
	vec.MulAdd(o.sums, other.sums, 1)
	vec.MulAdd(o.treble[:], other.treble[:], 1)
	o.ringing = len(o.sums)
}

func (o *output) reset() {
	clear(o.sums)
	if o.cleaner != nil {
		clear(o.cleaner.noisy)
		o.cleaner.gains.Reset()
		o.cleaner.started = false
	}
}
