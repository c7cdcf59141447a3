package iva

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// Engine is the linear engine for rooms. The default window is 30 s.
func Engine(spec engine.Spec) (engine.Halves, error) { return engine.Linear(spec, NewLearner) }

// NewLearner returns the learner behind [Engine].
func NewLearner(spec engine.Spec) (*Learner, error) {
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	return &Learner{plan: p}, nil
}

// A Learner is an [engine.Learner]. It passes audio through its parts in the order of its fields.
type Learner struct {
	plan

	decimator   *decimator // Nil at a factor of 1.
	memory      *memory
	spectra     spectra
	guides      guides
	changes     cusum
	model       model
	correlation envelopeCorrelation
	assignment  assignment
	designer    designer
	hindsight   hindsight

	epoch    epoch
	polished int // Updates since the last sound.
	trial    trial
	unrest   level.Mean // Fit.Misfit. Once settled, it is under 0.007 in a still room, and above among people.
	latest   *design
	reviews  bool
}

// A Fit describes a filter to an engine that chooses between it and another way to separate.
type Fit struct {
	Mics   []int   // [track]: the microphone that it sounds like, or -1 if it is silent.
	Misfit float64 // The share of the latest sound that the model behind the filter does not explain.

	// Hindsight is the same of all the sound that it has learned from, or 1 with under two sources or without Review. Unlike Misfit, it
	// needs no time to settle: a filter that is fitted to a few seconds of someone who moves still leaks in each.
	Hindsight float64
}

// Fit describes the filter that Learn has just returned, until that is called again.
func (l *Learner) Fit() Fit { return l.latest.Fit }

// Expect says that there are at least so many sources, until it forgets.
func (l *Learner) Expect(sources int) { l.assignment.least = sources }

// Review makes it measure Fit.Hindsight, which takes time, until it forgets.
func (l *Learner) Review() { l.reviews = true }

// Shape is that of [engine.Learner].
func (l *Learner) Shape() engine.Shape { return l.shape }

// Forget keeps only the room for the spectra, so that a fresh start leaves little garbage.
func (l *Learner) Forget() {
	*l = Learner{plan: l.plan, spectra: spectra{x: l.spectra.x, high: l.spectra.high}}
}

// start waits for the first audio, since an engine that only sometimes needs this one may never send any.
func (l *Learner) start() {
	l.memory, l.trial, l.unrest = newMemory(l.spec.Mics, l.longest, l.window), newTrial(), level.Mean{Value: 1}
	if l.factor > 1 {
		l.decimator = newDecimator(l.spec.Mics, l.factor, l.spec.Step)
	}
	l.spectra.start(l.memory, l.spec.Rate, l.shortest)
	l.model = model{spectra: &l.spectra, guides: &l.guides, solver: newSolver(l.spec.Mics)}
	l.assignment.tracks, l.assignment.expect = l.spec.Tracks, !l.spec.CountTalkers
	l.designer = newDesigner(l.plan)
}

// Learn is that of [engine.Learner].
func (l *Learner) Learn(mics audio.Block, usable []bool) *engine.Filter {
	defer vec.FlushDenormals().Restore()
	if l.memory == nil {
		l.start()
	}
	if l.decimator != nil {
		mics = l.decimator.process(mics)
	}
	var good set
	for mic, ok := range usable {
		if ok {
			good |= 1 << mic
		}
	}
	l.chooseMics(good)
	l.hear(mics, firstOf(l.spec.Mics)&^good)
	updating := l.designer.pending == 0 && l.due()
	if updating {
		l.update()
	}
	var filter *design
	if l.designer.pending != 0 {
		filter = l.designer.work(&l.model, &l.assignment, updating)
	}
	if l.spec.Offline {
		filter = l.hindsight.next(filter, l.memory.now()+int64(l.spec.Step-l.shape.Foresight/l.factor), l.spec.Step)
	}
	if filter == nil {
		return nil
	}
	l.latest = filter
	return &filter.Filter
}

// Pin makes each track sound like a microphone, or leaves that to the learner where it is -1. It serves an
// engine that has other tracks for these to join.
func (l *Learner) Pin(mics []int) {
	a := &l.assignment
	a.pins = append(a.pins[:0], mics...)
	for _, s := range a.roles {
		if pin := a.pin(s.track); pin >= 0 && pin != s.mic && l.spectra.mics.has(pin) {
			l.epoch.cause = pinned
		}
	}
}

// hear remembers a step of audio, and shows each new frame to the change detector.
func (l *Learner) hear(mics audio.Block, faulty set) {
	for done := 0; done < mics.Frames(); {
		if l.memory.full() {
			l.memory.turn(l.spectra.release)
		}
		done += l.memory.record(mics, done, faulty)
		l.spectra.catchUp(func(slot int) {
			l.epoch.hear(l.spectra.hopSeconds())
			l.polished = 0
			if l.model.rows > 0 {
				frame, seconds := l.changes.observe(&l.model, slot, l.epoch.phase() >= watching, l.assignment.talkers() == 0)
				l.unrest.Add(frame.unrest(), seconds, unrestSeconds)
			}
		})
	}
	if l.spec.Offline && l.polished < polishUpdates && vec.Peak(mics[l.spectra.mics.nth(0)]) == 0 {
		l.polished++
		l.epoch.cause = polishing
	}
}

// due acts on what the change detector has seen, sets the frame size, and reports whether to update the model.
func (l *Learner) due() bool {
	switch {
	case l.changes.alarmed():
		l.relearn()
	case l.changes.suspicious() && !l.epoch.urgent():
		return false // The newest audio may not belong with the rest.
	case l.epoch.phase() >= reviewing && l.memory.doubts():
		l.review()
	}
	size := l.frameSize(l.epoch.age/l.model.appetite(), l.spectra.seconds(), l.spectra.mics.len(), l.spectra.size)
	if l.model.instant.holds { // There are no echoes to span.
		size = min(size, 2*l.shortest)
	}
	if size != l.spectra.size {
		l.analyse(size, l.spectra.mics)
	}
	return l.spectra.count >= fewestFrames && (l.followDrift() || l.epoch.due())
}

// analyse transforms the whole memory again, and carries the model over.
func (l *Learner) analyse(size int, mics set) {
	oldSize, oldMics := l.spectra.size, l.spectra.mics
	l.spectra.analyse(size, mics)
	l.epoch.cause, l.designer.pending = reanalysed, 0
	if l.model.rows == 0 {
		return
	}
	if size != oldSize {
		l.model.regrid(oldSize)
	}
	if mics != oldMics {
		l.model.changeMics()
	}
	l.changes.restart(&l.model)
}

// update improves the model, and decides what its rows are.
func (l *Learner) update() {
	before := l.model.rows
	l.recruit()
	sweeps := sweepsPerUpdate(l.epoch.age, l.spectra.seconds(), l.model.rows)
	if l.epoch.urgent() {
		sweeps++
	}
	if l.model.rows > before {
		sweeps += 2
	}
	if l.epoch.phase() >= unanchored {
		l.model.anchored = 0
	}
	if l.epoch.urgent() && !l.spec.CountTalkers && l.epoch.age > judgeSeconds && l.epoch.phase() < settled { // Counting has its trials.
		l.model.rescue()
	}
	for i := range sweeps {
		l.model.sweep(i%2 == 0)
	}
	if l.model.rows != before { // What is usual depends on the rows.
		l.changes.rehearse(&l.model)
		l.model.treble.current = false
	}
	l.model.treble.unheard += l.epoch.fresh
	l.correlation.measure(&l.model.envelopes, l.assignment.talkers())
	if t := &l.model.aligner.tdoas; l.spec.CountTalkers && !l.model.instant.holds && t.expected.Rows == l.model.rows {
		l.correlation.suspectTwins(t)
	}
	l.assignment.judge(&l.correlation, l.epoch.age, l.spectra.seconds(), l.epoch.fresh)
	l.model.envelopes.markPages(l.assignment.talkers())
	l.assignment.place(&l.model)
	// A settled model's last filters are better than those with a row on trial.
	onTrial := l.spec.CountTalkers && l.model.rows > max(1, l.assignment.talkers().len())
	if !onTrial || l.epoch.age < 2*trialSeconds {
		if l.polished == polishUpdates || l.model.treble.due(l.epoch.age) {
			l.model.treble.learn(&l.model)
		}
		misfit, hindsight := l.misfits()
		l.designer.begin(l.epoch.phase() == settled, misfit, hindsight)
	}
	l.epoch.updated()
	l.changes.sinceUpdate = misfit{}
}

// misfits returns those of Fit.
func (l *Learner) misfits() (latest, hindsight float64) {
	switch latest = min(1, max(0, l.unrest.Value)); {
	case l.model.instant.holds: // One matrix explains all of the sound.
		return 0, 1
	case l.assignment.talkers().len() < 2:
		return latest, 1
	case l.spec.CountTalkers && l.assignment.least < 2 && l.model.spread() < leastSpread: // They are parts of one source, such as its notes.
		return 1, 1
	case !l.reviews:
		return latest, 1
	}
	return latest, misfitOfMemory(&l.model)
}

// recruit adds or drops rows until there are as many as are needed.
func (l *Learner) recruit() {
	m, a := &l.model, &l.assignment
	wanted := min(l.spec.Tracks, l.spectra.mics.len())
	if l.spec.CountTalkers {
		rows := max(1, a.talkers().len())
		if l.polished <= 1 { // Later filters may be final, so a row that has found nobody goes.
			rows = l.trial.rows(l.epoch.age, l.spectra.seconds(), rows)
		}
		wanted = min(wanted, max(rows, a.least))
	}
	if wanted == m.rows {
		return
	}
	if m.rows == 0 {
		m.start(wanted, l.spec.Tracks+1) // With room for a rescue.
	}
	for m.rows < wanted {
		m.addRow()
	}
	for m.rows > wanted {
		m.dropRow(a.dropLeast())
	}
	a.fill(m.rows)
}
