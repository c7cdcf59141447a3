package iva

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// fewestFrames is how many frames the first sweep needs.
	fewestFrames = 8

	// polishUpdates is how many more updates a finished recording gets once it falls silent.
	polishUpdates = 3

	// unrestSeconds is how much sound Filter.Misfit is averaged over.
	unrestSeconds = 3
)

// Engine makes a learner for rooms. The default window is 30 s.
func Engine(spec engine.Spec) (engine.Learner, error) {
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	l := &learner{plan: p}
	l.Forget()
	return l, nil
}

// A learner passes audio through its parts in the order of its fields.
type learner struct {
	plan

	memory    *memory
	spectra   spectra
	watch     watch
	model     model
	census    census
	roster    roster
	designer  designer
	hindsight hindsight

	age      float64 // Seconds of sound since the last change, or the start.
	fresh    float64 // Seconds of sound since the last update.
	stale    bool    // The model needs an update, however little is fresh.
	polished int     // Updates since the last sound.
	trial    trial
	unrest   level.Mean // Filter.Misfit. Once settled, it is under 0.007 in a still room, and above among people.
}

func (l *learner) Shape() engine.Shape { return l.shape }

func (l *learner) Forget() {
	*l = learner{plan: l.plan, memory: newMemory(l.spec.Mics, l.longest, l.window), trial: newTrial(), unrest: level.Mean{Value: 1}}
	l.spectra.start(l.memory, l.spec.Rate, l.shortest)
	l.model = model{spectra: &l.spectra, solver: newSolver(l.spec.Mics)}
	l.roster = roster{tracks: l.spec.Tracks, expect: !l.spec.CountTalkers}
	l.designer = newDesigner(l.plan)
}

func (l *learner) Learn(mics audio.Block, usable []bool) *engine.Filter {
	defer vec.FlushDenormals().Restore()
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
	var filter *engine.Filter
	if l.designer.pending != 0 {
		filter = l.designer.work(&l.model, &l.roster, updating)
	}
	if l.spec.Offline {
		return l.hindsight.next(filter, l.memory.now()+int64(l.spec.Step-l.shape.Foresight), l.spec.Step)
	}
	return filter
}

// hear remembers a step of audio, and shows each new frame to the watch.
func (l *learner) hear(mics audio.Block, faulty set) {
	for done := 0; done < mics.Frames(); {
		if l.memory.full() {
			l.memory.turn(l.spectra.release)
		}
		done += l.memory.record(mics, done, faulty)
		l.spectra.catchUp(func(slot int) {
			l.age += l.spectra.hopSeconds()
			l.fresh += l.spectra.hopSeconds()
			l.polished = 0
			if l.model.rows > 0 {
				frame, seconds := l.watch.observe(&l.model, slot, l.age > watchAge, l.roster.talkers() == 0)
				l.unrest.Add(frame.unrest(), seconds, unrestSeconds)
			}
		})
	}
	if l.spec.Offline && l.polished < polishUpdates && vec.Peak(mics[l.spectra.mics.nth(0)]) == 0 {
		l.polished++
		l.stale = true
	}
}

// due acts on what the watch has seen, sets the frame size, and reports whether to update the model.
func (l *learner) due() bool {
	switch {
	case l.watch.alarmed():
		l.relearn()
	case l.watch.suspicious() && !l.stale:
		return false // The newest audio may not belong with the rest.
	case l.age > reviewAge && l.memory.doubts():
		l.review()
	}
	size := l.frameSize(l.age/l.model.appetite(), l.spectra.seconds(), l.spectra.mics.len(), l.spectra.size)
	if l.model.instant.holds { // There are no echoes to span.
		size = min(size, 2*l.shortest)
	}
	if size != l.spectra.size {
		l.analyse(size, l.spectra.mics)
	}
	return l.spectra.count >= fewestFrames && (l.followDrift() || l.stale || l.fresh >= updateInterval(l.age))
}

// analyse transforms the whole memory again, and carries the model over.
func (l *learner) analyse(size int, mics set) {
	oldSize, oldMics := l.spectra.size, l.spectra.mics
	l.spectra.analyse(size, mics)
	l.stale, l.designer.pending = true, 0
	if l.model.rows == 0 {
		return
	}
	if size != oldSize {
		l.model.regrid(oldSize)
	}
	if mics != oldMics {
		l.model.changeMics()
	}
	l.watch.restart(&l.model)
}

// update improves the model, and decides what its rows are.
func (l *learner) update() {
	sweeps := sweepsPerUpdate(l.age, l.spectra.seconds(), l.spectra.mics.len())
	if l.stale {
		sweeps++
	}
	before := l.model.rows
	if l.recruit(); l.model.rows > before {
		sweeps += 2
	}
	if l.age > anchorAge {
		l.model.anchored = 0
	}
	if l.stale && !l.spec.CountTalkers && judgeSeconds < l.age && l.age < settledAge { // Counting has its trials.
		l.model.rescue()
	}
	for i := range sweeps {
		l.model.sweep(i%2 == 0)
	}
	if l.model.rows != before { // What is usual depends on the rows.
		l.watch.rehearse(&l.model)
	}
	l.census.take(&l.model.envelopes, l.roster.talkers())
	l.roster.judge(&l.census, l.age, l.spectra.seconds(), l.fresh)
	l.model.envelopes.markPages(l.roster.talkers())
	l.roster.place(&l.model)
	// A settled model's last filters are better than those with a row on trial.
	onTrial := l.spec.CountTalkers && l.model.rows > max(1, l.roster.talkers().len())
	if !onTrial || l.age < 2*trialSeconds {
		misfit := min(1, max(0, l.unrest.Value))
		if l.model.instant.holds { // One matrix explains all of the sound.
			misfit = 0
		}
		l.designer.begin(l.age, misfit)
	}
	l.fresh, l.stale, l.watch.sinceUpdate = 0, false, misfit{}
}

// recruit adds or drops rows until there are as many as are needed.
func (l *learner) recruit() {
	m, r := &l.model, &l.roster
	wanted := min(l.spec.Tracks, l.spectra.mics.len())
	if l.spec.CountTalkers {
		rows := max(1, r.talkers().len())
		if l.polished <= 1 { // Later filters may be final, so a row that has found nobody goes.
			rows = l.trial.rows(l.age, l.spectra.seconds(), rows)
		}
		wanted = min(wanted, rows)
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
		m.dropRow(r.dismiss())
	}
	r.fill(m.rows)
}
