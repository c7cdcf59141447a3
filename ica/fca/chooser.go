package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/stream/engine"
)

// A chooser runs the linear filter beside the Wiener filter, and plays it while its model fits the room. Its long
// taps then cancel echoes that short frames cannot.
//
// Its share of the tracks is the product of how well it fits, and of how much the Wiener filter needs it. Among turns
// that is little but where they overlap.
type chooser struct {
	*matcher
	linear engine.Processor
	status linearStatus

	tick, lag      int           // Frames in a tick, and by which the linear filter is early.
	outputs, rival *stft.History // Its outputs, and the Wiener filter's.
	view           audio.Block
	made           engine.Output // Its Tracks are view.

	pins            [mostTalkers]int // As in advice.
	playing         bool
	lending         bool           // Talkers take its microphones.
	miss, contested level.Mean     // The energy in a tick of the difference between the two filters, and as contested returns.
	routes          [][]fade.Fader // [track][output]
	wiener          []fade.Fader   // One for each of its outputs.
	scratch         []float32
}

func newChooser(spec engine.Spec, linear engine.Halves, lag int) *chooser {
	tracks, outputs, tick := spec.MostTracks, linear.Tracks, spec.Rate/ticksPerSecond
	c := &chooser{
		matcher: newMatcher(tracks, outputs), linear: linear.Processor, tick: tick, lag: lag,
		outputs: stft.NewHistory(outputs, lag+tick), rival: stft.NewSparseHistory(tracks+moreOutputs, tick), view: make(audio.Block, outputs),
		wiener: fade.New(tracks+moreOutputs, spec.Rate, phoneSeconds), scratch: make([]float32, tick),
	}
	for range tracks {
		c.routes = append(c.routes, fade.New(outputs, spec.Rate, phoneSeconds))
	}
	c.linear.Prepare(&engine.Conditions{Reserved: make([]bool, outputs)})
	c.stop()
	return c
}

// process takes the Wiener filter's outputs, and leaves what is chosen.
func (c *chooser) process(out, mics audio.Block) {
	n := mics.Frames()
	if !c.status.awake {
		return
	}
	c.rival.Add(out, 0, n)
	c.outputs.Grow(n)
	for k := range c.view {
		c.view[k] = c.outputs.Last(k, n)
	}
	c.made.Tracks = c.view
	c.linear.Process(&c.made, mics)
	for k := range c.view {
		c.view[k] = c.outputs.Last(k, c.lag+n)
	}
	for k, samples := range out {
		kept := c.scratch[:n]
		clear(kept)
		if k < len(c.routes) {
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

// endTick decides what plays next, and reports whether the linear filter mostly plays, and has a source that the scene lacks.
// The scene then cannot tell who speaks.
func (c *chooser) endTick(s *scene) (blind bool) {
	if !c.status.awake {
		return false
	}
	c.measure()
	if !c.sure { // It may be playing already, so the end of the step is too late.
		c.match(c.status.mics[:], s.placed(), c.playing)
	}
	hidden := c.hasMore(s)
	crowding := max(s.prospects.atOnce.Value, indicator(hidden || s.prospects.roomless || s.prospects.throughout))
	agreed, fit := c.playing || c.pin(s), c.fit(s) // A change of microphone would be heard.
	if playing := agreed && fit > 0 && (c.sure || s.spec.Offline); playing != c.playing {
		s.noteChoice(playing, c.status.misfit)
		c.playing = playing
	}
	share := indicator(c.playing) * fit * need(c.contested.Value, c.miss.Value, crowding)
	c.lending = c.playing && (crowding == 1 || !s.spec.Offline) // Offline, a blend is pinned to the script's microphones.
	c.lendMics(s)
	for track, faders := range c.routes {
		c.wiener[track].Target = float32(1 - share)
		for k := range faders {
			faders[k].Target = float32(share * indicator(c.order[k] == track))
		}
	}
	for _, output := range [...]int{unownedOutput, asideOutput} {
		c.wiener[c.tracks+output].Target = float32(1 - share)
	}
	return hidden && share > 0.5
}

// fit says how far the linear filter can be believed, from 0 to 1. The more that sources are known to sound at once, the worse
// the Wiener filter does, and the more misfit is allowed. Where they may only be hidden, the linear filter must prove them.
func (c *chooser) fit(s *scene) float64 {
	misfit, atOnce := c.status.misfit, max(s.prospects.atOnce.Value, indicator(s.prospects.crowded))
	lacksSomeone := c.voices() < 2 || atOnce < 0.5 && c.voices() < s.countPeople(s.present) // In a crowd, further places may be blends.
	missesBleed := misfit == 0 && !s.prospects.roomless
	if lacksSomeone || missesBleed || slices.Contains(s.reserved, true) {
		return 0
	}
	allowed := trustedMisfit * (1 + atOnce)
	return min(1, max(0, math.Log(s.youngMisfit*allowed/misfit)/math.Log(s.youngMisfit)))
}

// need returns the share of miss, the energy of the difference between the filters, that is the Wiener filter's error.
// That errs where sources sound at once, and throughout once it no longer hears any of them alone.
func need(contested, miss, crowding float64) float64 {
	return min(1, wienerError*contested/(miss+floor.Silence)+crowding*crowding*crowding)
}

// contested returns how much of their energies some signals have at once. That is what a Wiener filter can get wrong.
func contested(energies []float64) float64 {
	var energy, squares float64
	for _, own := range energies {
		energy, squares = energy+own, squares+own*own
	}
	return energy - squares/(energy+floor.Silence)
}

func (c *chooser) measure() {
	for track := range c.tracks {
		c.signals[track] = c.rival.Last(track, c.tick)
	}
	for k := range c.order {
		c.signals[c.tracks+k] = c.outputs.Last(k, c.lag+c.tick)[:c.tick]
	}
	c.miss.Add(c.compare(), 1, syllableSeconds*ticksPerSecond)
	c.contested.Add(max(contested(c.latest[:c.tracks]), contested(c.latest[c.tracks:])), 1, syllableSeconds*ticksPerSecond)
}

// hasMore reports whether the linear filter has a source that sounds, and that is no talker's.
func (c *chooser) hasMore(s *scene) bool {
	for k, track := range c.order {
		if c.status.mics[k] >= 0 && c.loud(k) && s.free(track, talker) {
			return c.voices() > s.talkers()
		}
	}
	return false
}

// pin asks for each output to sound like the microphone that its talker has had, so that the change of filter
// is not heard. It reports whether they do. Offline the learner is too far ahead to ask, and a mix has no places.
func (c *chooser) pin(s *scene) (agreed bool) {
	agreed = true
	asking := c.sure && !s.spec.Offline && !s.prospects.roomless
	for k, track := range c.order {
		c.pins[k] = -1
		for _, src := range s.placed() {
			if asking && src.state == talker && src.spoken > youngSeconds && src.track == track {
				c.pins[k] = s.sounding(src)
			}
		}
		agreed = agreed && (c.pins[k] < 0 || c.status.mics[k] < 0 || c.pins[k] == c.status.mics[k])
	}
	return agreed
}

// lendMics has each talker sound like the microphone that the linear filter gives them, unless they have their own.
// A blend of two microphones would be coloured.
func (c *chooser) lendMics(s *scene) {
	if !c.lending {
		return
	}
	for k, track := range c.order {
		for _, src := range s.placed() {
			known := c.pins[k] < 0 || src.spoken > youngSeconds // Or the filter may still be that of their last seat.
			if mic := c.status.mics[k]; known && src.state == talker && src.track == track && mic >= 0 && src.closeMic == people.NoMic {
				src.mic = mic
			}
		}
	}
}

// endStep takes over a model, if there is one.
func (c *chooser) endStep(model *linearModel, placed []*source) {
	if model != nil {
		if model.fresh {
			model.filter = c.linear.EndStep(model.filter)
		}
		voices, fitted := c.voices(), c.status.misfit < liveStrictness.youngMisfit*settledMisfit
		c.status = model.linearStatus
		if !c.status.awake {
			c.stop()
		} else if (c.voices() != voices || !fitted) && !c.playing { // What the last filter gave says little of this one.
			c.reset()
		}
	}
	if c.status.awake {
		c.match(c.status.mics[:], placed, c.playing)
	}
}

// stop goes back to the Wiener filter at once.
func (c *chooser) stop() {
	c.playing, c.lending, c.status.misfit = false, false, 1
	for k := range c.pins {
		c.pins[k] = -1
	}
	for track := range c.wiener {
		c.wiener[track].Jump(true)
	}
	for _, faders := range c.routes {
		for k := range faders {
			faders[k].Jump(false)
		}
	}
	c.reset()
}
