package fca

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/levels"
	"github.com/demix-audio/demix/stream/engine"
)

// A lesson runs the Wiener filter on a mix whose sources are known, and blames its error on the level model.
// No late echoes are taken off, since the sources have theirs.
type lesson struct {
	*plan
	learner   *levels.Learner
	analyser  analyser
	separator *separator
	transform *stft.Transform

	mix     audio.Block
	voices  []*knownVoice
	heard   int // Samples.
	input   audio.Block
	pairing assign.Solver

	// By track.
	mic      [mostTalkers]int
	made     plane.Set // A complex number each: the output, then its error, and then the slope of the loss.
	meanLoss [mostTalkers]level.Mean
	weight   [mostTalkers]float32 // Of a cell's power, in the loss.

	// Scratch.
	shares, pull, column, one     plane.Set
	slope, emphasis, wave, window []float32
}

// A knownVoice is one source of a lesson.
type knownVoice struct {
	sound audio.Block
	loss  float64 // The sum over all frames, each as a share of its mean energy.

	// By microphone.
	power    []float64      // The mean of a sample.
	spectrum plane.Set      // That of this frame,
	cut      [mostMics]bool // where it has been made.

	// By track: its recent correlation with that, and its energy at that one's microphone.
	heldBy, energy [mostTalkers]float64
}

// newLesson mixes some sources and noise at random gains. Without a learner, it has the built-in model.
func newLesson(learner *levels.Learner, sources []audio.Block, noise audio.Block, offline bool, rng *rand.Rand) *lesson {
	mics := len(noise)
	delay := []int{80, 160, 160, 160, 160, 160, 160, 160, 256, 512}[rng.IntN(10)]
	p := newPlan(engine.Spec{Rate: speechRate, Mics: mics, Tracks: min(mics, mostTalkers), MostTracks: mostTalkers, CountTalkers: true, Delay: delay, Offline: offline})
	p.lateGain = 0
	l := &lesson{
		plan: p, learner: learner, transform: stft.New(p.size), mix: audio.NewBlock(mics, noise.Frames()), input: audio.NewBlock(mics, p.hop),
		made: plane.NewSet(2*mostTalkers, p.bins), shares: plane.NewSet(2*slots, p.bins), pull: plane.NewSet(2*mics, p.bins), column: plane.NewSet(2*mics, p.bins),
		one: plane.NewSet(2, p.bins), slope: plane.New(p.bins), emphasis: plane.New(p.bins), wave: make([]float32, p.size), window: plane.New(p.size),
	}
	add := func(sound audio.Block, least, most float64) {
		gain := float32(math.Pow(10, (least+(most-least)*rng.Float64())/20))
		for m, samples := range sound {
			vec.Scale(samples, samples, gain)
			vec.MulAdd(l.mix[m], samples, 1)
		}
	}
	add(noise, -40, -4)
	shifted := rng.Float64() < 0.6 // Then they speak over each other in new ways.
	for _, sound := range sources {
		if by := rng.IntN(sound.Frames()); shifted {
			for m, samples := range sound {
				sound[m] = slices.Concat(samples[by:], samples[:by])
			}
		}
		add(sound, -5, 5)
		v := &knownVoice{sound: sound, spectrum: plane.NewSet(2*mics, p.bins)}
		for _, samples := range sound {
			v.power = append(v.power, float64(vec.Dot(samples, samples))/float64(len(samples)))
		}
		l.voices = append(l.voices, v)
	}
	l.start(rng.IntN(8) > 0)
	if learner != nil {
		learner.Watch(l.separator.wiener.witness.model)
	}
	return l
}

// start takes whether a finished recording gets a first pass, as a pipe does not.
func (l *lesson) start(surveyed bool) {
	k := newStore(l.plan)
	if !l.spec.Offline {
		a := newLiveAnalyser(l.plan, k, nil)
		l.analyser, l.separator = a, newSeparator(a.tracker.scene, a.tracker.eStep, nil)
		return
	}
	inOrder := func(Event) {}
	if surveyed {
		survey := &firstPass{plan: l.plan, store: k, trace: inOrder}
		survey.Survey(&engine.Step{Mics: l.mix, Usable: slices.Repeat([]bool{true}, l.mics)})
		survey.EndSurvey()
	}
	a := newOfflineAnalyser(l.plan, k, inOrder)
	a.advise = func(*scene) {}
	if surveyed {
		a.restore(k.start)
	}
	l.analyser, l.separator = a, newSeparator(a.view, a.eStep, nil)
}

// step takes a hop, and reports whether there was one.
func (l *lesson) step() bool {
	if l.heard+l.hop > l.mix.Frames() {
		return false
	}
	for m, samples := range l.input {
		copy(samples, l.mix[m][l.heard:])
	}
	l.heard += l.hop
	if a, ok := l.analyser.(*offlineAnalyser); ok {
		a.pipeline.echoing = false
	}
	f, updated := l.analyser.analyse(l.input)
	w := l.separator.wiener
	if f == nil || l.heard-l.ahead < l.size {
		return true
	}
	if updated && w.outdated(l.separator.eStep) || len(w.active) == 0 {
		w.design(f, l.separator.scene, l.separator.eStep)
	}
	w.solve(f)
	used := l.extract()
	l.emphasise(f)
	l.compare(used)
	if l.learner != nil && !w.onlyNoise() {
		l.blame()
	}
	return true
}

// route returns where the separator puts a source.
func (l *lesson) route(src *source) (track, mic int) {
	if lead := l.separator.lead(); src.track == noTrack {
		return l.separator.nearest, l.separator.scene.sounding(lead)
	}
	return src.track, l.separator.scene.sounding(src)
}

func number(s plane.Set, i int) plane.Set { return s.Numbers(i, i+1) }

// extract makes the tracks, and returns those that have sound.
func (l *lesson) extract() (used [mostTalkers]bool) {
	l.made.Clear()
	w := l.separator.wiener
	for _, src := range w.active[noiseSlot+1:] {
		track, mic := l.route(src)
		share, made := number(l.shares, src.slot), number(l.made, track)
		w.extract(share, src, mic)
		made.Mix(made, share, 1, 1)
		used[track], l.mic[track] = true, mic
	}
	return used
}

// decibels returns the mean ratio of a voice to its error.
func (l *lesson) decibels() (mean float64) {
	for _, v := range l.voices {
		mean -= 10 * math.Log10(v.loss/float64(l.heard/l.hop)) / float64(len(l.voices))
	}
	return mean
}
