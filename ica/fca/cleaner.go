package fca

import (
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/model/noise"
)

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
