package fca

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// An analyser gives a separator its frames, and keeps the scene and the E-step that say what is in them.
type analyser interface {
	// restore is called before any audio.
	restore(*snapshot)
	prepare(*engine.Conditions)
	// analyse uses up a hop of decimated microphones. It returns the frame to filter, or nil for digital
	// silence, and whether the E-step has just had that.
	analyse(hop audio.Block) (f *frame, updated bool)
	// echo returns the late echoes that were taken off the last hop of that frame.
	echo() audio.Block
	reset()
}

// A liveAnalyser tracks on the audio path, so that a newcomer is known at once.
type liveAnalyser struct {
	plan        *plan
	frontEnd    *frontEnd
	tracker     *tracker
	observation observation
	past        *frame
	taken       audio.Block // As echo returns.
	store       *store
	phase       int // Hops since the last update.
}

func newLiveAnalyser(p *plan, k *store, trace func(Event)) *liveAnalyser {
	a := &liveAnalyser{plan: p, frontEnd: newFrontEnd(p, k.dry, p.updates(learnLag)*p.updateHops*p.hop), store: k, taken: audio.NewBlock(p.mics, p.hop)}
	even := stft.Sine(p.size, math.Sqrt(2*float64(vec.Dot(p.analysis, p.analysis))/float64(p.size))) // It has the energy of analysis.
	a.past = newFrame(p.mics, a.frontEnd.transform, even)
	a.tracker, a.observation = newTracker(newScene(p, trace), a.recall), a.frontEnd.newObservation()
	a.tracker.store = k
	return a
}

// recall cuts a frame again, since an even window gives a better covariance than the one for a short delay.
func (a *liveAnalyser) recall(ago int) *frame {
	if !a.past.cut(a.frontEnd.history, ago*a.plan.updateHops*a.plan.hop, a.tracker.usable) {
		return nil
	}
	return a.past
}

func (a *liveAnalyser) restore(from *snapshot) { a.tracker.restore(from) }

func (a *liveAnalyser) prepare(c *engine.Conditions) {
	a.tracker.adapt(c.Usable, c.Reserved)
	a.frontEnd.dry.Prepare(a.tracker.echoing(), c.Usable, c.Hold)
	if c.Hold {
		a.frontEnd.hold()
	}
}

func (a *liveAnalyser) analyse(hop audio.Block) (f *frame, updated bool) {
	a.frontEnd.hear(hop, a.taken)
	a.phase = (a.phase + 1) % a.plan.updateHops
	if a.phase == 0 {
		a.frontEnd.observe(&a.observation, a.tracker.usable)
		a.tracker.update(&a.observation)
		a.store.follow(a.tracker)
	} else if a.observation.sounds {
		a.observation.frame.cut(a.frontEnd.history, 0, a.tracker.usable)
	}
	return a.observation.sound(), a.phase == 0
}

func (a *liveAnalyser) echo() audio.Block { return a.taken }

func (a *liveAnalyser) reset() {
	a.tracker.reset()
	a.frontEnd.reset()
	a.observation.sounds = false
}

// An offlineAnalyser has a pipeline track ahead, and repeats each frame's E-step with what has been learned since.
type offlineAnalyser struct {
	pipeline *pipeline
	behind   int64  // Hops from the pipeline's input to the filtered frame.
	view     *scene // The tracker's, as of the last batch.
	eStep    *eStep
	advise   func(*scene) // Lets the separator's side change the tracker's scene, while that is at rest.
}

func newOfflineAnalyser(p *plan, k *store, trace func(Event)) *offlineAnalyser {
	a := &offlineAnalyser{pipeline: newPipeline(k, trace, k.follow), behind: int64(p.ahead / p.hop), view: newScene(p, trace), eStep: newEStep(p)}
	a.pipeline.tracker.store = k
	return a
}

func (a *offlineAnalyser) restore(from *snapshot) {
	if from.balance != nil {
		a.pipeline.frontEnd.onsets.balance, a.pipeline.tracker.sensitivities = from.balance, from.balance.sensitivities
	}
	a.pipeline.tracker.restore(from)
	a.view.mirror(a.pipeline.tracker.scene)
	a.pipeline.echoing = a.view.echoing()
}

func (a *offlineAnalyser) prepare(c *engine.Conditions) { a.pipeline.prepare(c) }

func (a *offlineAnalyser) analyse(hop audio.Block) (f *frame, updated bool) {
	p := a.pipeline
	if p.add(hop) {
		p.wait()
		a.advise(p.tracker.scene)
		a.view.mirror(p.tracker.scene)
		p.echoing = a.view.echoing()
		p.start()
	}
	due := a.due()
	for _, src := range a.view.sources {
		then := &due.places[src.slot]
		if then.id != src.id { // It was found later, so its present state is the nearest.
			continue
		}
		src.speech = then.speech
		if then.person != people.Nobody && src.state == talker {
			src.person, src.track, src.talker, src.presence = then.person, then.seat.track, then.seat.talker, then.presence
			src.mic = a.view.seats[src.person].mic
		}
	}
	if due.sounds {
		a.eStep.run(due.frame, a.view.sources, a.view.floor.Power, a.view.heard)
	} else {
		a.eStep.runOnSilence()
	}
	return due.sound(), true
}

// due returns the hop whose frame is filtered.
func (a *offlineAnalyser) due() *queuedHop { return a.pipeline.at(a.pipeline.added - 1 - a.behind) }

func (a *offlineAnalyser) echo() audio.Block { return a.due().echo }

func (a *offlineAnalyser) reset() {
	a.pipeline.reset()
	a.view.mirror(a.pipeline.tracker.scene)
	a.eStep.runOnSilence()
}
