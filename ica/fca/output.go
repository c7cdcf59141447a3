package fca

import (
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/noise"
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

// give adds a share of a frame at a microphone. voiced says that it may be more than room tone.
func (o *output) give(share plane.Set, f *frame, mic int, voiced bool) {
	if o.cleaner != nil {
		o.cleaner.take(share, mic, voiced)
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

// A cleaner takes the noise out of an output's frame before that is synthesised, and so adds no delay.
type cleaner struct {
	gains          *denoise.Gains
	spectrum       plane.Set
	filled, voiced bool
	resting        int       // Updates since it was last voiced.
	mic            int       // That of the frame's first share.
	noisy          []float32 // What the output would have been. It ends with the part that is not yet complete.
}

func newCleaner(p *plan) *cleaner {
	c := &cleaner{gains: denoise.NewGains(p.rate, p.size, noise.Prompt, p.spec.Denoise), spectrum: plane.NewSet(2, p.bins)}
	c.noisy = make([]float32, c.gains.Reach())
	return c
}

func (c *cleaner) take(share plane.Set, mic int, voiced bool) {
	if !c.filled {
		c.mic = mic
	}
	c.voiced = c.voiced || voiced
	accumulate(c.spectrum, share, &c.filled)
}

// clean ends a hop. It gives an output what is kept, and aside the rest unless that is nil.
func (s *separator) clean(o, aside *output, updated bool) {
	c := o.cleaner
	stft.Shift(c.noisy, s.plan.hop)
	if !c.filled {
		return
	}
	re, im := c.spectrum.Complex(0)
	im[0] = 0
	s.transform.Synthesise(c.noisy[len(c.noisy)-len(s.plan.synthesis):], re, im, s.plan.synthesis)
	if c.voiced {
		c.resting = 0
	}
	if c.resting > s.plan.updates(pauseSeconds) {
		c.gains.Shut()
	} else if updated {
		c.resting++
		c.gains.Update(c.noisy, s.mics.Last(c.mic, len(c.noisy)))
	}
	c.gains.Apply(s.one, c.spectrum, s.filtered.x.Numbers(c.mic, c.mic+1))
	o.add(s.one, s.filtered, c.mic)
	if aside != nil {
		s.one.Mix(c.spectrum, s.one, 1, -1)
		aside.add(s.one, s.filtered, c.mic)
	}
	c.filled, c.voiced = false, false
}

func (o *output) reset() {
	clear(o.sums)
	if o.cleaner != nil {
		clear(o.cleaner.noisy)
		o.cleaner.gains.Reset()
	}
}
