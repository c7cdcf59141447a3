package fca

import (
	"github.com/demix-audio/demix/internal/dsp/denoise"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/model/noise"
)

// A cleaner takes the noise out of an output's frame before that is synthesised, and so adds no delay.
type cleaner struct {
	gains    *denoise.Gains
	spectrum plane.Set
	started  bool // The model has heard something.
	filled   bool
	sources  uint      // The slots of those that have a share in it.
	resting  int       // Updates since it had more than room tone.
	mic      int       // That of the frame's first share.
	noisy    []float32 // What the output would have been. It ends with the part that is not yet complete.
}

func newCleaner(p *plan) *cleaner {
	c := &cleaner{gains: denoise.NewGains(p.rate, p.size, noise.Prompt, p.spec.Denoise), spectrum: plane.NewSet(2, p.bins)}
	c.noisy = make([]float32, c.gains.Reach())
	return c
}

func (c *cleaner) take(share plane.Set, mic int, of *source) {
	if !c.filled {
		c.mic = mic
	}
	c.sources |= 1 << of.slot
	accumulate(c.spectrum, share, &c.filled)
}

// clean ends a hop. It gives an output what is kept, and aside the rest unless that is nil.
func (s *separator) clean(o, aside *output, updated bool) {
	c := o.cleaner
	stft.Shift(c.noisy, s.plan.hop)
	if !c.filled {
		return
	}
	if !c.started && s.scene.clock > learnLag+liveFrame {
		s.prime(c)
	}
	c.started = true
	re, im := c.spectrum.Complex(0)
	im[0] = 0
	s.transform.Synthesise(c.noisy[len(c.noisy)-len(s.plan.synthesis):], re, im, s.plan.synthesis)
	if c.sources != 1<<noiseSlot {
		c.resting = 0
	}
	if c.resting > s.plan.updates(pauseSeconds) {
		c.gains.Shut()
	} else if updated {
		c.resting++
		c.gains.Update(c.noisy, s.mics.Last(c.mic, len(c.noisy)))
	}
	s.rest.Mix(s.filtered.x.Numbers(c.mic, c.mic+1), c.spectrum, 1, -1)
	for _, src := range s.wiener.active {
		if wordless := src.slot == noiseSlot || src.state == nonSpeech && src.voiced < 0 && !src.background; !wordless && c.sources>>src.slot&1 == 0 {
			s.wiener.project(s.one, src, c.mic)
			s.rest.Mix(s.rest, s.one, 1, -1)
		}
	}
	c.gains.Restore(s.rest)
	c.gains.Apply(s.one, c.spectrum)
	s.one.Mix(s.one, s.rest, 1, 1)
	o.add(s.one, s.filtered, c.mic)
	if aside != nil {
		s.one.Mix(c.spectrum, s.one, 1, -1)
		aside.add(s.one, s.filtered, c.mic)
	}
	c.filled, c.sources = false, 0
}

// prime lets the model hear the silence before an output's first sound, which it would otherwise take for steady noise.
func (s *separator) prime(c *cleaner) {
	for ago := s.plan.updates(learnLag); ago > 0; ago-- {
		c.gains.Update(c.noisy, s.mics.Last(c.mic, len(c.noisy)+ago*s.plan.updateHops*s.plan.hop)[:len(c.noisy)])
	}
}
