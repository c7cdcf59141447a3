package fca

import (
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A wiener is the multichannel Wiener filter of a scene. It shares each frame out among the sources that
// sound, by their covariances and their powers of the moment. The shares add up to the microphones.
type wiener struct {
	*scene
	active []*source

	levels  plane.Set      // By slot: the power in each bin.
	parts   plane.Set      // By slot: its part of all levels.
	shared  plane.Set      // By slot: the power that it was last given.
	inverse plane.Cholesky // Of the covariance of the frame.
	solved  plane.Set      // That times the frame.

	// The power of the frames, smoothed once and twice.
	early, late    []float32
	total, scratch []float32
}

func newWiener(s *scene) *wiener {
	return &wiener{
		scene: s, active: make([]*source, 0, slots),
		levels: plane.NewSet(slots, s.bins), parts: plane.NewSet(slots, s.bins), shared: plane.NewSet(slots, s.bins),
		early: plane.New(s.bins), late: plane.New(s.bins), inverse: plane.NewCholesky(s.mics, s.bins), solved: plane.NewSet(2*s.mics, s.bins), total: plane.New(s.bins), scratch: plane.New(s.bins),
	}
}

// design makes the filter for a frame that has been judged.
func (w *wiener) design(f *frame, j *judge) {
	w.active = w.active[:0]
	strange := j.strangeness()
	for _, src := range w.all {
		level := w.levels.At(src.slot)
		if src.state == vacant || src.slot == roomSlot && strange == 0 || src.state != ambient && max(j.recent[src.slot], j.now[src.slot]) < leastActive {
			clear(level)
			clear(w.shared.At(src.slot))
			continue
		}
		w.active = append(w.active, src)
		vec.Mul(w.total, j.share.At(src.slot), f.power)
		plane.Smooth(w.scratch, w.total)
		w.smooth(level, w.scratch, levelSeconds)
	}
	if w.lateGain > 0 {
		w.smooth(w.late, w.early, lateSeconds)
		w.smooth(w.early, f.power, lateRise)
	}
	if w.onlyNoise() {
		return
	}
	w.factorise(strange)
}

// onlyNoise reports whether the frame has nothing for any track, and so needs no filter.
func (w *wiener) onlyNoise() bool { return len(w.active) <= noiseSlot+1 }

func (w *wiener) smooth(mean, latest []float32, memory float64) {
	keep := float32(level.Decay(w.judgeSeconds(), memory))
	plane.Mix(mean, mean, latest, keep, 1-keep)
}

// factorise adds up the covariances. A power follows both the judge and what its source was last given.
func (w *wiener) factorise(strange float32) {
	plane.Fill(w.total, floor.Silence)
	for _, src := range w.active {
		switch level, part := w.levels.At(src.slot), w.parts.At(src.slot); src.slot {
		case noiseSlot:
			plane.Mix(part, w.floor.Power, level, w.noiseGain, noiseOwn)
			if w.lateGain > 0 && w.echoing() {
				vec.MulAdd(part, w.late, w.lateGain)
			}
		case roomSlot:
			vec.Scale(part, level, strange)
		default:
			plane.Mix(part, level, w.shared.At(src.slot), 1-feedback, feedback)
		}
		vec.MulAdd(w.total, w.parts.At(src.slot), 1)
	}
	for _, src := range w.active {
		plane.Div(w.parts.At(src.slot), w.parts.At(src.slot), w.total)
	}
	sum, gain := w.all[noiseSlot].covariance, w.parts.At(noiseSlot)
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

// extract sets the complex number dst to an active source's share of the frame at a microphone.
func (w *wiener) extract(dst plane.Set, src *source, mic int) {
	src.covariance.RowTimes(dst, mic, w.solved)
	dst.SetScaled(dst, w.parts.At(src.slot))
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
