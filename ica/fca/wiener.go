package fca

import (
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A wiener is the multichannel Wiener filter of a scene. It shares each frame out among the sources that
// sound, by their covariances and their powers of the moment. The shares add up to the microphones.
type wiener struct {
	plan   *plan
	active []*source

	levels  plane.Set      // By slot: the power in each bin.
	parts   plane.Set      // By slot: its part of all levels.
	shared  plane.Set      // By slot: the power that it was last given.
	inverse plane.Cholesky // Of the covariance of the frame.
	solved  plane.Set      // That times the frame.

	// The power of the frames, smoothed once and twice.
	early, late          []float32
	ones, total, scratch []float32
}

func newWiener(p *plan) *wiener {
	w := &wiener{
		plan: p, active: make([]*source, 0, slots),
		levels: plane.NewSet(slots, p.bins), parts: plane.NewSet(slots, p.bins), shared: plane.NewSet(slots, p.bins),
		inverse: plane.NewCholesky(p.mics, p.bins), solved: plane.NewSet(2*p.mics, p.bins),
		early: plane.New(p.bins), late: plane.New(p.bins), ones: plane.New(p.bins), total: plane.New(p.bins), scratch: plane.New(p.bins),
	}
	plane.Fill(w.ones, 1)
	return w
}

// design makes the filter for a frame that has had its E-step.
func (w *wiener) design(f *frame, s *scene, e *eStep) {
	w.active = w.active[:0]
	unexplained := e.unexplained(s.placed())
	background := s.hasBackground()
	if background {
		unexplained = 1
	}
	for _, src := range s.all {
		level := w.levels.At(src.slot)
		if src.state == vacant || src.slot == roomSlot && unexplained == 0 || src.state != ambient && !w.takesPart(src, f, e) {
			clear(level)
			clear(w.shared.At(src.slot))
			continue
		}
		w.active = append(w.active, src)
		vec.Mul(w.total, e.share(src), f.power)
		if src.state == talker && src.closeMic != people.NoMic {
			plane.Max(w.total, w.total, w.nearPower(src, f))
		}
		plane.Smooth(w.scratch, w.total)
		w.smooth(level, w.scratch, levelSeconds)
	}
	if w.plan.lateGain > 0 {
		w.smooth(w.late, w.early, lateSeconds)
		w.smooth(w.early, f.power, lateRise)
	}
	if w.onlyNoise() {
		return
	}
	w.factorise(s.floor.Power, unexplained, background, w.plan.lateGain > 0 && s.echoing())
}

// takesPart reports whether a placed source has enough of a frame to be in the filter.
func (w *wiener) takesPart(src *source, f *frame, e *eStep) bool {
	if max(e.recent[src.slot], e.now[src.slot]) >= leastActive {
		return true
	}
	return src.state == talker && src.closeMic != people.NoMic && plane.Sum(w.nearPower(src, f)) > leastActive*plane.Sum(f.power)
}

// nearPower returns, in scratch, what a source's own microphone has beyond any bleed. The E-step gives each cell
// to one source, and so overlooks a word whose few cells a louder voice has too.
func (w *wiener) nearPower(src *source, f *frame) []float32 {
	f.x.Numbers(src.closeMic, src.closeMic+1).Power(w.scratch)
	plane.Mix(w.scratch, w.scratch, f.power, 1+nearLead, -nearLead)
	plane.AtLeast(w.scratch, w.scratch, 0)
	return w.scratch
}

// onlyNoise reports whether the frame has nothing for any track, and so needs no filter.
func (w *wiener) onlyNoise() bool { return len(w.active) <= noiseSlot+1 }

func (w *wiener) smooth(mean, latest []float32, memory float64) {
	keep := float32(level.Decay(w.plan.updateSeconds(), memory))
	plane.Mix(mean, mean, latest, keep, 1-keep)
}

// factorise adds up the covariances. A power follows both the E-step and what its source was last given.
func (w *wiener) factorise(noiseFloor []float32, unexplained float32, background, echoing bool) {
	plane.Fill(w.total, floor.Silence)
	for _, src := range w.active {
		switch level, part := w.levels.At(src.slot), w.parts.At(src.slot); src.slot {
		case noiseSlot:
			plane.Mix(part, noiseFloor, level, w.plan.noiseGain, noiseOwn)
			if echoing {
				vec.MulAdd(part, w.late, w.plan.lateGain)
			}
		case roomSlot:
			vec.Scale(part, level, unexplained)
		default:
			gain, fed := float32(1), float32(feedback)
			if src.background && background {
				gain = 1.0 / caution
			}
			if background { // Feedback would starve a talker whose covariance is still a guess.
				fed = 0
			}
			plane.Mix(part, level, w.shared.At(src.slot), gain*(1-fed), fed)
		}
		vec.MulAdd(w.total, w.parts.At(src.slot), 1)
	}
	for _, src := range w.active {
		plane.Div(w.parts.At(src.slot), w.parts.At(src.slot), w.total)
	}
	sum, gain := w.active[noiseSlot].covariance, w.parts.At(noiseSlot)
	for _, src := range w.active[noiseSlot+1:] {
		w.inverse.Matrix().Blend(sum, src.covariance, gain, w.parts.At(src.slot))
		sum, gain = w.inverse.Matrix(), w.ones
	}
	w.inverse.Factor(sum)
}

// solve starts on a frame.
func (w *wiener) solve(f *frame) {
	if !w.onlyNoise() {
		w.inverse.Solve(w.solved, f.x)
	}
}

// project sets the complex number dst to an active source's share of the frame at a microphone.
func (w *wiener) project(dst plane.Set, src *source, mic int) {
	src.covariance.RowTimes(dst, mic, w.solved)
	dst.SetScaled(dst, w.parts.At(src.slot))
}

// extract is like project, and notes what the source was given.
func (w *wiener) extract(dst plane.Set, src *source, mic int) {
	w.project(dst, src, mic)
	shared := w.shared.At(src.slot)
	dst.Power(shared)
	src.covariance.Diagonal(w.scratch, mic)
	plane.Div(shared, shared, w.scratch)
}

// suppress turns down the cells of a source's share in which other sources are stronger, by up to 12 dB.
func (w *wiener) suppress(share plane.Set, src *source) {
	const leastGain = 0.25
	gain := w.scratch
	plane.Affine(gain, w.parts.At(noiseSlot), -0.5, 0.5+1e-6) // Half of all but the noise.
	plane.Div(gain, w.parts.At(src.slot), gain)
	plane.Clamp(gain, gain, leastGain*leastGain, 1)
	plane.Sqrt(gain, gain)
	share.SetScaled(share, gain)
}

func (w *wiener) reset() {
	w.levels.Clear()
	w.shared.Clear()
	clear(w.early)
	clear(w.late)
	w.active = w.active[:0]
}
