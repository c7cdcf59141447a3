package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	ticksPerSecond = 100
	chooseSeconds  = 0.03 // The length of a crossfade between the two filters.
)

// A chooser runs the linear filter beside the Wiener filter, and plays it in that one's stead while its
// model fits the room and several sources sound. Its long taps then cancel echoes that short frames cannot.
type chooser struct {
	linear     engine.Processor
	conditions engine.Conditions
	status     linearStatus
	lag        int           // Frames by which its outputs must be delayed.
	outputs    *stft.History // The linear filter's.
	view       audio.Block

	trusted bool
	playing bool
	solo    int            // Ticks since sources overlapped.
	routes  [][]fade.Fader // [track][output]
	wiener  []fade.Fader   // [track], then unowned sound.
	scratch []float32

	// The outputs are matched with the tracks by the correlation of their envelopes.
	tracks   *stft.History
	tick     int
	envelope []float64 // The tracks, then the outputs: the last tick's amplitude, less the mean.
	mean     []float64
	variance []float64
	cross    []float64 // [output][track]
	score    []float64
	compared int   // Ticks since the outputs changed in number.
	matched  bool  // That was long enough for order to be sure.
	order    []int // [output]: its track.
	solver   assign.Solver
}

func newChooser(spec engine.Spec, linear engine.Halves, lag int) *chooser {
	tracks, outputs, tick := spec.MostTracks, linear.Tracks, spec.Rate/ticksPerSecond
	c := &chooser{
		linear: linear.Processor, conditions: engine.Conditions{Reserved: make([]bool, outputs)}, lag: lag,
		outputs: stft.NewHistory(outputs, lag+tick), view: make(audio.Block, outputs),
		wiener: fade.New(tracks+1, spec.Rate, chooseSeconds), scratch: make([]float32, tick),
		tracks: stft.NewHistory(tracks, tick), tick: tick,
		envelope: make([]float64, tracks+outputs), mean: make([]float64, tracks+outputs), variance: make([]float64, tracks+outputs),
		cross: make([]float64, outputs*tracks), score: make([]float64, outputs*tracks), order: make([]int, outputs),
	}
	for range tracks {
		c.routes = append(c.routes, fade.New(outputs, spec.Rate, chooseSeconds))
	}
	for k := range c.wiener {
		c.wiener[k].Jump(true)
	}
	c.linear.Prepare(&c.conditions)
	copy(c.order, c.solver.Best(c.score, outputs, tracks)) // It allocates only the first time.
	return c
}

// process takes the Wiener filter's tracks and unowned sound, and leaves what is chosen.
func (c *chooser) process(out, mics audio.Block) {
	if !c.status.awake {
		return
	}
	n := mics.Frames()
	c.tracks.Add(out, 0, n)
	c.outputs.Grow(n)
	for k := range c.view {
		c.view[k] = c.outputs.Last(k, n)
	}
	c.linear.Process(c.view, nil, mics)
	for k := range c.view {
		c.view[k] = c.outputs.Last(k, c.lag+n)
	}
	for k, samples := range out {
		kept := c.scratch[:n]
		if clear(kept); k < len(c.routes) {
			fade.Mix(kept, c.routes[k], c.view, 0)
		}
		c.wiener[k].Add(kept, samples)
		copy(samples, kept)
	}
}

// voices returns how many of the linear filter's outputs are not silent.
func (c *chooser) voices() (n int) {
	for _, mic := range c.status.mics[:len(c.order)] {
		if mic >= 0 {
			n++
		}
	}
	return n
}

// sounds reports whether an output has lately been within 14 dB of the loudest.
func (c *chooser) sounds(output int) bool {
	levels := c.mean[len(c.routes):]
	return c.status.awake && c.status.mics[output] >= 0 && levels[output] > slices.Max(levels)/5
}

// evidence is what the Wiener filter's side knows that bears on the choice.
type evidence struct {
	overlap  bool // Several sources may be sounding,
	dense    bool // and have been for long.
	still    bool
	roomless bool
	mics     [mostTalkers]int // [track]: what its talker sounds like, or -1 unless they have lately spoken.
}

// endTick decides what plays next.
func (c *chooser) endTick(e *evidence, reserved []bool) {
	if c.solo++; e.overlap {
		c.solo = 0
	}
	if !c.status.awake {
		return
	}
	c.compare()
	c.trusted = c.trusts(e, reserved)
	c.playing = c.trusted && c.solo < linearSeconds*ticksPerSecond
	for track := range c.wiener {
		c.wiener[track].Open(!c.playing)
	}
	for track, faders := range c.routes {
		for k := range faders {
			faders[k].Open(c.playing && c.order[k] == track)
		}
	}
}

// trusts reports whether the linear filter would do better in overlap. Among people who take turns it must fit
// well, and sound like the same microphones, since it is then heard only for moments.
func (c *chooser) trusts(e *evidence, reserved []bool) bool {
	if c.status.misfit == 0 && !e.roomless { // It has taken faint bleed for none.
		return false
	}
	fits := c.status.misfit < mostMisfit || e.still && e.dense && c.status.misfit < stillMisfit
	speakers := 0
	for _, mic := range e.mics {
		if mic >= 0 {
			speakers++
		}
	}
	for k, track := range c.order {
		if mic := c.status.mics[k]; mic >= 0 && (reserved[track] || !e.dense && e.mics[track] >= 0 && e.mics[track] != mic) {
			return false
		}
	}
	return fits && c.matched && c.voices() >= max(2, speakers)
}

func (c *chooser) compare() {
	const rate = 1 / (matchSeconds * ticksPerSecond)
	tracks := len(c.routes)
	c.compared++
	for i := range c.envelope {
		var x []float32
		if i < tracks {
			x = c.tracks.Last(i, c.tick)
		} else {
			x = c.outputs.Last(i-tracks, c.lag+c.tick)[:c.tick]
		}
		c.envelope[i] = math.Sqrt(float64(vec.Dot(x, x))) - c.mean[i]
		c.mean[i] += rate * c.envelope[i]
		c.variance[i] += rate * (c.envelope[i]*c.envelope[i] - c.variance[i])
	}
	for i := range c.cross {
		c.cross[i] += rate * (c.envelope[tracks+i/tracks]*c.envelope[i%tracks] - c.cross[i])
	}
}

// endStep takes over a model, if there is one, and matches its outputs with the tracks.
func (c *chooser) endStep(model *linearModel) {
	if model != nil {
		if model.fresh {
			model.filter, _ = c.linear.EndStep(model.filter)
		}
		voices := c.voices()
		if c.status = model.linearStatus; !c.status.awake {
			c.stop()
		} else if c.voices() != voices && !c.playing {
			c.compared = 0
		}
	}
	if !c.status.awake {
		return
	}
	c.matched = c.compared > ticksPerSecond/2
	const loyalty, firstFree = 2, 1e-3 // An output that is playing keeps its track.
	tracks := len(c.routes)
	for i, cross := range c.cross {
		k, track := i/tracks, i%tracks
		if c.score[i] = 0; c.status.mics[k] < 0 {
			continue
		}
		c.score[i] = cross/math.Sqrt(c.variance[tracks+k]*c.variance[track]+1e-30) - firstFree*float64(track)
		if c.playing && c.order[k] == track {
			c.score[i] += loyalty
		}
	}
	copy(c.order, c.solver.Best(c.score, len(c.order), tracks))
}

// stop goes back to the Wiener filter at once.
func (c *chooser) stop() {
	c.trusted, c.playing, c.matched, c.compared, c.status.misfit = false, false, false, 0, 1
	for track := range c.wiener {
		c.wiener[track].Jump(true)
	}
	for _, faders := range c.routes {
		for k := range faders {
			faders[k].Jump(false)
		}
	}
	for _, sums := range [][]float64{c.mean, c.variance, c.cross} {
		clear(sums)
	}
}
