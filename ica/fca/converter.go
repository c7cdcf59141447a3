package fca

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A converter goes between the input and the decimated audio that is separated, a hop at a time. An output
// is the separator's, interpolated, plus the microphones at full rate times the gains of its treble.
type converter struct {
	*plan
	input  *stft.History // [mic]: at the input's rate.
	taps   [][]float32   // [phase]: of a low-pass filter.
	phases *stft.History // [mic][phase]: every factor-th frame of the input.
	hopped audio.Block   // [mic]: the last hop, decimated.
	low    *stft.History // [output]: decimated.
	raised audio.Block   // [phase]: of a hop of one output at the input's rate.
	view   audio.Block   // [phase]
	echoes *stft.History // [mic]: the late echoes that were taken off the filtered frame.

	crossfade, lowCrossfade []float32   // What analysis and synthesis come to together, at the input's rate and decimated.
	trebles                 audio.Block // [output]: an overlap-add.
	ringing                 []int       // [output]: hops until it is silent.
	scratch                 []float32
}

func newConverter(p *plan, outputs int) *converter {
	c := &converter{plan: p}
	if p.factor == 1 {
		return c
	}
	taps := 2 * p.reach
	kernel := resample.NewSincs(taps*p.factor, 2, float64(p.factor)).At(1)
	var sum float32
	for _, tap := range kernel {
		sum += tap
	}
	c.taps = audio.NewBlock(p.factor, taps)
	for i, tap := range kernel {
		c.taps[i%p.factor][i/p.factor] = tap / sum
	}
	for i := range p.delay {
		gain := p.analysis[p.size-p.delay+i] * p.synthesis[i] * float32(p.size)
		c.lowCrossfade, c.crossfade = append(c.lowCrossfade, gain), append(c.crossfade, slices.Repeat([]float32{gain}, p.factor)...)
	}
	c.echoes = stft.NewHistory(p.mics, p.delay)
	c.input, c.hopped = stft.NewHistory(p.mics, p.latency()), audio.NewBlock(p.mics, p.hop)
	c.phases, c.low = stft.NewHistory(p.mics*p.factor, p.hop+taps), stft.NewHistory(outputs, p.hop+taps)
	c.trebles, c.ringing = audio.NewBlock(outputs, (p.delay+p.reach)*p.factor), make([]int, outputs)
	c.raised, c.view = audio.NewBlock(p.factor, p.hop), make(audio.Block, p.factor)
	c.scratch = make([]float32, len(c.crossfade))
	return c
}

// convert returns a hop of microphones decimated, until the next call.
func (c *converter) convert(mics audio.Block) audio.Block {
	if c.factor == 1 {
		return mics
	}
	c.decimate(mics)
	if len(c.trebles) > 0 {
		c.input.Add(mics, 0, mics.Frames())
	}
	return c.hopped
}

func (c *converter) decimate(mics audio.Block) {
	c.phases.Grow(c.hop)
	for m, samples := range mics {
		for phase := range c.factor {
			c.view[c.factor-1-phase] = c.phases.Last(m*c.factor+phase, c.hop)
		}
		vec.Deinterleave(c.view, 0, samples)
		clear(c.hopped[m])
		for phase, taps := range c.taps {
			vec.FIR(c.hopped[m], c.phases.Last(m*c.factor+phase, c.hop+len(taps)-1), taps)
		}
	}
}

// interpolate sets dst to a hop of each output. It may be a view, which lasts until the next is made.
// echo is what analyser.echo returns.
func (c *converter) interpolate(dst audio.Block, outputs []output, echo audio.Block) {
	if c.factor == 1 {
		for i := range outputs {
			dst[i] = outputs[i].sums[:c.hop]
		}
		return
	}
	c.echoes.Add(echo, 0, c.hop)
	c.low.Grow(c.hop)
	for i := range outputs {
		o := &outputs[i]
		c.takeEchoes(o)
		vec.Scale(c.low.Last(i, c.hop), o.sums, float32(c.factor))
		if o.ringing > 0 {
			c.ringing[i] = 2 + 2*c.reach/c.hop
		}
		if c.ringing[i] == 0 {
			clear(dst[i])
			continue
		}
		c.ringing[i]--
		for phase, taps := range c.taps {
			clear(c.raised[phase])
			vec.FIR(c.raised[phase], c.low.Last(i, c.hop+len(taps)-1), taps)
		}
		vec.Interleave(dst[i], c.raised, 0)
		c.addTreble(dst[i], c.trebles[i], o)
	}
}

// takeEchoes makes up for the late echoes that an output's treble gains will bring back with the microphones.
func (c *converter) takeEchoes(o *output) {
	for m, gain := range o.treble[:c.mics] {
		if echo := c.scratch[:c.delay]; gain > 0 {
			vec.Mul(echo, c.echoes.Last(m, c.delay), c.lowCrossfade)
			vec.MulAdd(o.sums, echo, -gain)
		}
	}
}

// addTreble uses up an output's treble gains, and adds to dst the hop that is then complete.
func (c *converter) addTreble(dst, sums []float32, o *output) {
	offset := c.reach*c.factor - c.factor/2 // The interpolator's delay.
	for m, gain := range o.treble[:c.mics] {
		if gain > 0 {
			vec.Mul(c.scratch, c.input.Last(m, c.latency()-offset), c.crossfade)
			vec.MulAdd(sums[offset:][:len(c.scratch)], c.scratch, gain)
		}
	}
	clear(o.treble[:])
	vec.MulAdd(dst, sums, 1)
	stft.Shift(sums, len(dst))
}

func (c *converter) reset() {
	if c.factor > 1 {
		c.echoes.Clear()
		c.input.Clear()
		c.phases.Clear()
		c.low.Clear()
		for _, sums := range c.trebles {
			clear(sums)
		}
	}
}
