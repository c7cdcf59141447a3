// Package convolve applies a matrix of long filters to a stream without buffering it.
//
// The first taps are applied directly. Later taps act on audio that has already arrived, so they
// are applied a block ahead by overlap-save, in stages whose blocks grow along the filter
// (Gardner, 1995). Blocks lie on a fixed grid, so the output does not depend on call lengths.
package convolve

import (
	"math"
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Config describes a Convolver. Lengths are in frames.
type Config struct {
	Inputs, Outputs int
	Taps            int // The greatest length of a response.
	Period          int // Switch is called only at multiples of this, itself a multiple of MinPeriod.
	Fade            int // The length of a crossfade, from 0 to Period.
	MaxLatency      int // Buffering that the caller can hide. It makes long filters cheaper.
}

// A Convolver filters one stream, on one goroutine.
type Convolver struct {
	layout
	history audio.Block // [input][2*span]: the last span, then this one.
	at      int         // Frames of this span that have been filtered.
	stages  []*stage

	current, previous voice
	retired           atomic.Pointer[store]

	fadeIn, fadeOut []float32
	faded           int // Frames of the crossfade that are done.
	scratch         []float32
}

// A voice is a filter with the output that the stages have worked out ahead for it.
type voice struct {
	filter *Filter
	ahead  audio.Block // [output][span]
}

// New returns a Convolver that starts with the given responses, shaped [output][input][tap].
func New(config Config, taps [][][]float32) *Convolver {
	c := &Convolver{layout: plan(config), faded: config.Fade}
	c.history = audio.NewBlock(c.inputs, 2*c.span)
	for _, cut := range c.cuts {
		c.stages = append(c.stages, newStage(cut, c.inputs))
	}
	c.retired.Store(c.newStore())
	c.current = voice{c.NewFilter(), audio.NewBlock(c.outputs, c.span)}
	c.current.filter.Set(taps)
	c.previous = voice{c.NewFilter(), audio.NewBlock(c.outputs, c.span)}
	c.scratch = make([]float32, c.span)
	for i := range config.Fade {
		sin := math.Sin(math.Pi / 2 * (float64(i) + 0.5) / float64(config.Fade))
		c.fadeIn = append(c.fadeIn, float32(sin*sin))
		c.fadeOut = append(c.fadeOut, float32(1-sin*sin))
	}
	return c
}

// Latency returns the frames by which every response is delayed: at most Config.MaxLatency.
func (c *Convolver) Latency() int { return c.latency }

// Switch starts a crossfade to f, and gives back a filter that is no longer in use and must be set
// anew. It panics unless the frames so far are a multiple of Config.Period.
func (c *Convolver) Switch(f *Filter) (spare *Filter) {
	if c.at != 0 {
		panic("convolve: Switch in the middle of a period")
	}
	spare = c.previous.filter
	if spare.written {
		spare.store = c.retired.Swap(spare.store)
	}
	c.previous.filter, c.current.filter = c.current.filter, f
	c.faded = 0
	return spare
}

// Process filters src into dst, which has the same number of frames.
func (c *Convolver) Process(dst, src audio.Block) {
	for done := 0; done < src.Frames(); {
		n := min(src.Frames()-done, c.block-c.at%c.block)
		for m, history := range c.history {
			copy(history[c.span+c.at:], src[m][done:done+n])
		}
		if c.at%c.block == 0 {
			c.workAhead()
		}
		for k, out := range dst {
			c.emit(out[done:done+n], k)
		}
		done += n
		c.advance(n)
	}
}

// workAhead renders each stage whose block starts now.
func (c *Convolver) workAhead() {
	for i, s := range c.stages {
		if c.at%s.block != 0 {
			continue
		}
		s.render(c.current, i, c.at)
		if c.faded < len(c.fadeIn) {
			s.render(c.previous, i, c.at)
		}
	}
}

func (c *Convolver) emit(dst []float32, output int) {
	c.play(dst, c.current, output)
	if n := min(len(dst), len(c.fadeIn)-c.faded); n > 0 {
		old := c.scratch[:n]
		c.play(old, c.previous, output)
		vec.Mul(old, old, c.fadeOut[c.faded:])
		vec.Mul(dst[:n], dst, c.fadeIn[c.faded:])
		vec.MulAdd(dst[:n], old, 1)
	}
}

func (c *Convolver) play(dst []float32, v voice, output int) {
	copy(dst, v.ahead[output][c.at:])
	now := c.span + c.at
	for m, head := range v.filter.heads[output] {
		if len(head) > 0 {
			vec.FIR(dst, c.history[m][now+1-len(head):now+len(dst)], head)
		}
	}
}

func (c *Convolver) advance(frames int) {
	c.at += frames
	c.faded = min(c.faded+frames, len(c.fadeIn))
	for _, s := range c.stages {
		if c.at%s.block == 0 {
			s.hear(c.history, c.span+c.at)
		}
	}
	if c.at == c.span {
		c.at = 0
		for _, history := range c.history {
			copy(history, history[c.span:])
		}
	}
}
