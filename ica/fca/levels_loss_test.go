package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The loss. Errors and powers are shares of a voice's mean energy.
const (
	lossPower, lossFloor  = 0.6, 0.01 // A track weighs this power of its mean error less, down to this error. At 1, that would be decibels.
	faintCell, faintPower = 0.5, 0.6  // Cells under the first weigh up by this power of how far they are under it,
	silentCell            = 3e-4      // until they come to this.
	anchoring             = 0.002     // The cost of a squared bit of correction.
)

// image returns a voice's part of the frame at a microphone.
func (l *lesson) image(v *knownVoice, mic int) plane.Set {
	if !v.cut[mic] {
		re, im := v.spectrum.Complex(mic)
		l.transform.Analyse(re, im, v.sound[mic][l.heard-l.ahead-l.size:], l.analysis)
		im[0], v.cut[mic] = 0, true
	}
	return number(v.spectrum, mic)
}

// pair returns each voice's track. Two share one only if the tracker has left no choice.
func (l *lesson) pair(used [mostTalkers]bool) []int {
	keep := level.Decay(float64(l.hop)/l.rate, youngSeconds)
	var held []float64
	for _, v := range l.voices {
		clear(v.cut[:])
		for track, mic := range l.mic {
			image := l.image(v, mic)
			v.heldBy[track], v.energy[track] = keep*v.heldBy[track], keep*v.energy[track]+float64(dot(image, image))
			if used[track] {
				v.heldBy[track] += float64(dot(image, number(l.made, track)))
			}
			held = append(held, v.heldBy[track]/(v.energy[track]+1e-9))
		}
	}
	tracks := l.pairing.Best(held, len(l.voices), mostTalkers)
	for k, track := range tracks {
		if own := held[k*mostTalkers:][:mostTalkers]; own[track] < 0.2*slices.Max(own) {
			tracks[k] = slices.Index(own, slices.Max(own))
		}
	}
	return tracks
}

// emphasise weighs faint cells up, as hearing does. They would otherwise count for nothing.
func (l *lesson) emphasise(f *frame) {
	var mean float64
	for _, v := range l.voices {
		for _, power := range v.power {
			mean += power * float64(vec.Dot(l.analysis, l.analysis))
		}
	}
	vec.Scale(l.emphasis, f.power, float32(1/mean))
	for range 4 {
		plane.Smooth(l.emphasis, l.emphasis)
	}
	plane.Affine(l.emphasis, l.emphasis, 1/faintCell, silentCell/faintCell)
	plane.Log2(l.emphasis, l.emphasis)
	vec.Scale(l.emphasis, l.emphasis, -faintPower)
	plane.Exp2(l.emphasis, l.emphasis)
	plane.Affine(l.emphasis, l.emphasis, 1, 1)
}

// compare turns the tracks into the slopes of the loss. That is the error of the waveform, which counts for
// less while it is large anyway, as it does in decibels.
func (l *lesson) compare(used [mostTalkers]bool) {
	tracks := l.pair(used)
	var usual, gain float64
	var owed [mostTalkers]float64
	for i, w := range l.synthesis {
		gain += math.Pow(float64(w*l.analysis[l.size-len(l.synthesis)+i])*float64(l.size), 2)
	}
	for k, v := range l.voices {
		track := tracks[k]
		made := number(l.made, track)
		made.Mix(made, l.image(v, l.mic[track]), 1, -1)
		owed[track] += gain * v.power[l.mic[track]]
		usual += gain * slices.Max(v.power) / float64(len(l.voices))
	}
	for track := range mostTalkers {
		if !used[track] && owed[track] == 0 {
			continue
		}
		if owed[track] == 0 {
			owed[track] = usual
		}
		made := number(l.made, track)
		re, im := made.Complex(0)
		im[0] = 0
		clear(l.wave)
		end := l.wave[l.size-len(l.synthesis):]
		l.transform.Synthesise(end, re, im, l.synthesis)
		loss := float64(vec.Dot(end, end)) / owed[track]
		l.meanLoss[track].Add(loss, float64(l.hop)/l.rate, turnSeconds)
		for k, v := range l.voices {
			if tracks[k] == track {
				v.loss += loss
			}
		}
		vec.Mul(end, end, l.synthesis)
		weight := math.Pow(lossFloor+l.meanLoss[track].Value, -lossPower) / owed[track]
		l.weight[track] = float32(weight*gain) / float32(l.size) / vec.Dot(l.analysis, l.analysis)
		plane.Fill(l.window, float32(weight))
		l.transform.Analyse(re, im, l.wave, l.window)
		im[0] = 0
		made.SetScaled(made, l.emphasis)
	}
}

// blame takes the slopes back through the filter. A source's share is a·R·z at its microphone, where z = C⁻¹·x and
// C is the sum of all a·R. So its level a acts on its own share, and through z on all of them.
func (l *lesson) blame() {
	w := l.separator.wiener
	sources := w.active[noiseSlot+1:]
	l.pull.Clear()
	for _, src := range sources {
		track, mic := l.route(src)
		l.column.Clear()
		number(l.column, mic).SetScaled(number(l.made, track), w.parts.At(src.slot))
		for m := range l.mics {
			src.covariance.RowTimes(l.one, m, l.column)
			number(l.pull, m).Mix(number(l.pull, m), l.one, 1, 1)
		}
	}
	w.inverse.Solve(l.column, l.pull)
	for _, src := range sources {
		track, _ := l.route(src)
		clear(l.slope)
		for m := range l.mics {
			src.covariance.RowTimes(l.one, m, w.solved)
			l.one.SetConjugateProduct(l.one, number(l.column, m))
			vec.MulAdd(l.slope, l.one.At(0), -1)
		}
		vec.Mul(l.slope, l.slope, w.parts.At(src.slot))
		l.one.SetConjugateProduct(number(l.shares, src.slot), number(l.made, track))
		vec.MulAdd(l.slope, l.one.At(0), 1)
		l.anchor(src, l.weight[track])
		l.learner.Blame(w.witness.model, src.slot, l.slope)
	}
}

// anchor adds the slope that keeps a source's loud cells near the first guess. Only ratios matter in a lesson, but
// separate weighs the late echoes against these levels.
func (l *lesson) anchor(src *source, weight float32) {
	pull := l.one.At(0)
	number(l.shares, src.slot).Power(pull)
	vec.Mul(pull, pull, l.learner.Correction(l.separator.wiener.witness.model, src.slot))
	vec.MulAdd(l.slope, pull, anchoring*weight)
}
