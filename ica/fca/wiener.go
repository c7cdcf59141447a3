package fca

import (
	"slices"

	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A wiener is the multichannel Wiener filter of a scene. It shares each frame out among the sources that
// sound, by their covariances and their powers of the moment. The shares add up to the microphones.
type wiener struct {
	plan      *plan
	active    []*source
	refreshes [slots]uint // Theirs, when it was made.
	witness   *witness

	levels  plane.Set      // By slot: the recent power of its share of each bin.
	parts   plane.Set      // By slot: its part of all levels.
	shared  plane.Set      // By slot: the power that it was last given.
	inverse plane.Cholesky // Of the covariance of the frame.
	solved  plane.Set      // That times the frame.

	// The power of the frames, smoothed once and twice.
	early, late         []float32
	total, scratch, mic []float32

	keepLevel, keepLate float32 // In each update.

	// Scratch for factorise.
	covariances [slots]plane.Hermitian
	gains       [slots][]float32
	ones        []float32
}

func newWiener(p *plan) *wiener {
	keep := func(memory float64) float32 { return float32(level.Decay(p.updateSeconds(), memory)) }
	return &wiener{
		plan: p, active: make([]*source, 0, slots), witness: newWitness(p),
		levels: plane.NewSet(slots, p.bins), parts: plane.NewSet(slots, p.bins), shared: plane.NewSet(slots, p.bins),
		inverse: plane.NewCholesky(p.mics, p.bins), solved: plane.NewSet(2*p.mics, p.bins),
		early: plane.New(p.bins), late: plane.New(p.bins), total: plane.New(p.bins), scratch: plane.New(p.bins), mic: plane.New(p.bins),
		keepLevel: keep(phoneSeconds), keepLate: keep(lateSeconds), ones: slices.Repeat([]float32{1}, slots),
	}
}

// design makes the filter for a frame that has had its E-step.
func (w *wiener) design(f *frame, s *scene, e *eStep) {
	var before [slots]bool
	for _, src := range w.active {
		before[src.slot] = true
	}
	w.active = w.active[:0]
	unexplained := e.unexplained(s.placed())
	background := s.hasBackground()
	if background {
		unexplained = 1
	}
	for _, src := range s.all {
		if src.state == vacant || src.slot == roomSlot && unexplained == 0 || src.state != ambient && !w.takesPart(src, f, s, e) {
			continue
		}
		level := w.levels.At(src.slot)
		if !before[src.slot] {
			clear(level)
			clear(w.shared.At(src.slot))
			w.witness.model.Resume(src.slot)
		}
		w.active, w.refreshes[src.slot] = append(w.active, src), src.refreshes
		vec.Mul(w.total, e.share(src), f.power)
		if src.state == talker && src.closeMic != people.NoMic {
			plane.Max(w.total, w.total, w.nearPower(src, f, s))
		}
		plane.Follow(level, w.total, w.keepLevel)
	}
	if w.plan.lateGain > 0 {
		plane.Mix(w.late, w.late, w.early, w.keepLate, 1-w.keepLate)
		plane.Mix(w.early, w.early, f.power, w.keepLevel, 1-w.keepLevel)
	}
	w.witness.hear(f, s, e, w.active[noiseSlot+1:], w.shared, unexplained)
	if w.onlyNoise() {
		return
	}
	w.factorise(s.floor.Power, unexplained, background, w.plan.lateGain > 0 && s.echoing())
}

// outdated reports whether there has been an E-step since the filter was made, or a source has changed. Its shares would then not add up.
func (w *wiener) outdated(e *eStep) bool {
	return !e.coasted || slices.ContainsFunc(w.active, func(src *source) bool { return src.state == vacant || src.refreshes != w.refreshes[src.slot] })
}

// takesPart reports whether a placed source has enough of a frame to be in the filter.
func (w *wiener) takesPart(src *source, f *frame, s *scene, e *eStep) bool {
	if max(e.recent[src.slot], e.now[src.slot]) >= leastActive {
		return true
	}
	return src.state == talker && src.closeMic != people.NoMic && plane.Sum(w.nearPower(src, f, s)) > leastActive*plane.Sum(f.power)
}

// nearPower returns, in scratch, what a source's own microphone has beyond any bleed. The E-step gives each cell
// to one source, and so overlooks a word whose few cells a louder voice has too.
func (w *wiener) nearPower(src *source, f *frame, s *scene) []float32 {
	clear(w.scratch)
	for m, sensitivity := range s.sensitivities[:s.mics] {
		gain := -closeLead * square(s.sensitivities[src.closeMic]/sensitivity)
		if m == src.closeMic {
			gain = 1
		}
		f.x.Numbers(m, m+1).Power(w.mic)
		vec.MulAdd(w.scratch, w.mic, gain)
	}
	plane.AtLeast(w.scratch, w.scratch, 0)
	return w.scratch
}

// onlyNoise reports whether the frame has nothing for any track, and so needs no filter.
func (w *wiener) onlyNoise() bool { return len(w.active) <= noiseSlot+1 }

// factorise adds up the covariances, each times its source's power. Beside a background those are the E-step's: the model
// follows what a source was last given, which would starve a talker whose covariance is still a guess.
func (w *wiener) factorise(noiseFloor []float32, unexplained float32, background, echoing bool) {
	for i, src := range w.active {
		switch level, part := w.levels.At(src.slot), w.parts.At(src.slot); {
		case src.slot == noiseSlot:
			plane.Mix(part, noiseFloor, level, w.plan.noiseGain, noiseOwn)
			if echoing {
				vec.MulAdd(part, w.late, w.plan.lateGain)
			}
		case background && src.background:
			vec.Scale(part, level, 1.0/caution)
		case background:
			copy(part, level)
		default:
			w.witness.estimate(part, src, level, w.shared.At(src.slot))
			if src.slot == roomSlot {
				vec.Scale(part, part, unexplained)
			} else if src.arriving() { // The model has learned to starve a place that has no track, and is slow to relent.
				plane.Max(part, part, level)
			}
		}
		w.covariances[i], w.gains[i] = src.covariance, w.parts.At(src.slot)
	}
	parts := w.gains[:len(w.active)]
	plane.InverseSum(w.total, parts, w.ones, floor.Silence)
	for _, part := range parts {
		vec.Mul(part, part, w.total)
	}
	w.inverse.Matrix().Blend(w.covariances[:len(parts)], parts)
	w.inverse.Factor(w.inverse.Matrix())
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
	plane.RootRatio(gain, w.parts.At(src.slot), gain, leastGain, 1)
	share.SetScaled(share, gain)
}

func (w *wiener) reset() {
	clear(w.early)
	clear(w.late)
	w.active = w.active[:0]
	w.witness.reset()
}
