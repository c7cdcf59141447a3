package fca

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/iva"
	"github.com/demix-audio/demix/stream/engine"
)

// mostBacklog bounds the audio that waits for the linear learner, in samples of all microphones.
const mostBacklog = 4 << 20

// A linearModel is what the trainer sends the processor.
type linearModel struct {
	filter engine.Model
	fresh  bool // filter is new.
	linearStatus
}

// linearStatus describes the latest linear filter.
type linearStatus struct {
	awake  bool
	misfit float64          // As in iva.Fit. Where a first pass expects it to play throughout, its hindsight will do.
	mics   [mostTalkers]int // For each of its outputs, or -1 for a silent one.
}

// A trainer runs the learner of package iva, which costs more than all the rest, only while it is of use.
// Meanwhile it keeps the latest audio, from which that learner catches up when it wakes.
type trainer struct {
	*store
	*firstPass
	*namer
	linear  engine.Trainer
	learner *iva.Learner // The one behind linear.
	advice  *adviceRing

	backlog      []engine.Step // A ring.
	heard, given int64         // Steps.
	stepSeconds  float64
	idle         float64 // Seconds since it fell asleep, or since its filter last fitted.
	rest         float64 // How many of those must pass before it wakes.
	proven       bool    // Its filter has fitted since it woke.
	status, sent linearStatus
}

func newTrainer(spec engine.Spec, linear engine.Trainer, learner *iva.Learner, advice *adviceRing) *trainer {
	t := &trainer{linear: linear, learner: learner, advice: advice, stepSeconds: float64(spec.Step) / float64(spec.Rate)}
	steps := min(exchangeSeconds*spec.Rate, mostBacklog/spec.Mics) / spec.Step
	if spec.Offline {
		steps = 0 // It is awake from the start, or never.
	}
	t.backlog = make([]engine.Step, max(1, steps))
	return t
}

func (t *trainer) NewModel() engine.Model { return &linearModel{filter: t.linear.NewModel()} }

func (t *trainer) Train(dst engine.Model, step *engine.Step) engine.Outcome {
	switch advised := t.advice.get(step.Number); {
	case advised.frugal:
		t.sleep(0)
	case t.firstPass == nil:
		t.remember(step)
		t.schedule(advised.outlook)
		t.learner.Pin(advised.pins[:])
	case t.wantsLinear(t.firstPass.mics):
		t.remember(step)
		if !t.status.awake {
			t.wake()
		}
		t.brief(t.learner, t.firstPass.rate/float64(t.firstPass.size))
	}
	model := dst.(*linearModel)
	model.fresh = t.status.awake && t.learn(model.filter)
	model.linearStatus = t.status
	if t.status.awake && t.given < t.heard {
		model.misfit = 1 // The filter is of the past.
	}
	if model.fresh || model.linearStatus != t.sent {
		t.sent = model.linearStatus
		return engine.Learned
	}
	return engine.Unchanged
}

func (t *trainer) slot(step int64) *engine.Step { return &t.backlog[step%int64(len(t.backlog))] }

func (t *trainer) remember(step *engine.Step) {
	slot := t.slot(t.heard)
	t.heard++
	if slot.Mics == nil {
		slot.Mics = audio.NewBlock(len(step.Mics), step.Mics.Frames())
	}
	for m, samples := range step.Mics {
		copy(slot.Mics[m], samples)
	}
	slot.Usable, slot.Damaged = append(slot.Usable[:0], step.Usable...), step.Damaged
}

// schedule wakes the learner when it is wanted, and lets it sleep when its filter does not fit. After each
// waking that came to nothing, it rests for twice as long.
func (t *trainer) schedule(o outlook) {
	t.idle += t.stepSeconds
	t.proven = t.proven || t.status.awake && t.status.misfit < settledMisfit
	usable := t.status.misfit < t.store.youngMisfit*2*trustedMisfit // It would have a share in a crowd.
	switch {
	case !t.status.awake:
		if o == certain || o == promising && t.idle > t.rest {
			t.wake()
		}
	case o == certain, t.given+1 < t.heard, t.status.misfit < settledMisfit, o >= plausible && (t.proven || usable):
		t.idle = 0
	case t.proven && t.idle > exchangeSeconds:
		t.sleep(0)
	case !t.proven && t.idle > turnSeconds:
		t.sleep(min(max(2*t.rest, firstRest), longestRest))
	}
}

func (t *trainer) sleep(rest float64) {
	t.linear.Forget()
	t.status, t.idle, t.rest = linearStatus{}, 0, rest
}

func (t *trainer) wake() {
	t.proven, t.idle = false, 0
	t.given, t.status = max(0, t.heard-int64(len(t.backlog))), linearStatus{awake: true, misfit: 1}
}

// learn gives the learner a few of the steps that it has not had, and reports whether it filled dst.
func (t *trainer) learn(dst engine.Model) (filled bool) {
	for last := min(t.heard, t.given+catchUpSteps); t.given < last; t.given++ {
		switch t.linear.Train(dst, t.slot(t.given)) {
		case engine.Learned, engine.Settled:
			fit := t.learner.Fit()
			filled, t.status.misfit = true, fit.Misfit
			if t.firstPass != nil && t.throughout {
				t.status.misfit = min(fit.Misfit, fit.Hindsight)
			}
			copy(t.status.mics[:], slices.Concat(fit.Mics, slices.Repeat([]int{-1}, mostTalkers)))
		}
	}
	return filled
}

func (t *trainer) Forget() {
	t.heard, t.given = 0, 0
	t.sleep(0)
}
