package fca

import (
	"slices"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/ica/fca/people"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// A pipeline tracks a finished recording on several cores. While its caller adds one batch of hops, the
// front end observes the batch before, and the tracker the one before that. They hand over only whole batches, so
// the result does not depend on their speeds.
type pipeline struct {
	*plan
	frontEnd *frontEnd
	tracker  *tracker
	follow   func(*tracker) // Called after each update, on the tracker's goroutine.

	ring    []queuedHop
	present engine.Conditions
	echoing bool // Late echoes are to be taken off the hops that are added.

	added, observed, tracked int64 // Counts of hops.

	batches  [3]batch // A ring.
	started  int      // The latest of those.
	tracking sync.WaitGroup
}

// A batch is the hops up to a goal. The tracker may still wait for one when the caller starts the next but one.
type batch struct {
	goal      int64
	observing sync.WaitGroup
	stages    [2]func() // The tracker's on the batch before, and the front end's on this.
}

type queuedHop struct {
	samples, echo audio.Block
	conditions    engine.Conditions
	echoing       bool
	observation
	places [slots]placeState // As the tracker had them after this hop.
}

// A placeState is the part of a source that holds only for a moment.
type placeState struct {
	id               people.Place
	person           int
	seat             seat
	presence, speech float32
}

func newPipeline(k *store, trace func(Event), follow func(*tracker)) *pipeline {
	p := k.plan
	newConditions := func() engine.Conditions {
		return engine.Conditions{Usable: slices.Repeat([]bool{true}, p.mics), Reserved: make([]bool, p.spec.MostTracks)}
	}
	r := &pipeline{plan: p, frontEnd: newFrontEnd(p, k.dry, p.hop), follow: follow, present: newConditions()}
	r.tracker = newTracker(newScene(p, trace), func(ago int) *frame { return r.at(r.tracked - int64(ago)).sound() })
	for range 1 + max(p.ahead/p.hop, 3*p.batch+p.updates(learnLag)) {
		r.ring = append(r.ring, queuedHop{
			samples: audio.NewBlock(p.mics, p.hop), echo: audio.NewBlock(p.mics, p.hop), conditions: newConditions(), observation: r.frontEnd.newObservation(),
		})
	}
	for i := range r.batches {
		before, b := &r.batches[i], &r.batches[(i+1)%len(r.batches)]
		// A free core takes the first, so that is the longer.
		b.stages = [...]func(){stage(before, r.trackBatch, before, &r.tracking), stage(before, r.observeBatch, b, &b.observing)}
	}
	return r
}

// stage returns a function that a go statement can start without allocating.
func stage(after *batch, work func(goal int64), upTo *batch, working *sync.WaitGroup) func() {
	return func() {
		defer working.Done()
		after.observing.Wait()
		defer vec.FlushDenormals().Restore()
		work(upTo.goal)
	}
}

// at returns a hop by its number. Those before the first are silent.
func (r *pipeline) at(n int64) *queuedHop { return &r.ring[(n+int64(len(r.ring)))%int64(len(r.ring))] }

// prepare takes the conditions of the next hop.
func (r *pipeline) prepare(c *engine.Conditions) {
	copy(r.present.Usable, c.Usable)
	copy(r.present.Reserved, c.Reserved)
	r.present.Hold = r.present.Hold || c.Hold
}

// add reports whether a hop completes a batch. The caller must then wait and start.
func (r *pipeline) add(samples audio.Block) (complete bool) {
	hop := r.at(r.added)
	for m := range samples {
		copy(hop.samples[m], samples[m])
	}
	copy(hop.conditions.Usable, r.present.Usable)
	copy(hop.conditions.Reserved, r.present.Reserved)
	hop.conditions.Hold, r.present.Hold = r.present.Hold, false
	hop.echoing = r.echoing
	r.added++
	return r.added-r.batches[r.started].goal == int64(r.batch)
}

// wait leaves the tracker at rest. The front end may go on, which keeps a core busy meanwhile.
func (r *pipeline) wait() { r.tracking.Wait() }

// start follows wait. A trace is kept on the caller's goroutine, and so in order.
func (r *pipeline) start() {
	r.started = (r.started + 1) % len(r.batches)
	b := &r.batches[r.started]
	b.goal = r.added
	b.observing.Add(1)
	r.tracking.Add(1)
	for _, stage := range b.stages {
		if r.tracker.trace != nil {
			stage()
		} else {
			go stage()
		}
	}
	go func() {}() // Go keeps the newest goroutine for the core that started it, even while another is idle.
}

// finish returns once the tracker has had every hop.
func (r *pipeline) finish() {
	r.wait()
	for r.tracked < r.added {
		r.start()
		r.wait()
	}
	r.batches[r.started].observing.Wait()
}

func (r *pipeline) observeBatch(goal int64) {
	for ; r.observed < goal; r.observed++ {
		hop := r.at(r.observed)
		if hop.conditions.Hold {
			r.frontEnd.hold()
		}
		r.frontEnd.dry.Prepare(hop.echoing, hop.conditions.Usable, r.frontEnd.held > 0)
		r.frontEnd.hear(hop.samples, hop.echo)
		r.frontEnd.observe(&hop.observation, hop.conditions.Usable)
	}
}

func (r *pipeline) trackBatch(goal int64) {
	for ; r.tracked < goal; r.tracked++ {
		hop := r.at(r.tracked)
		r.tracker.adapt(hop.conditions.Usable, hop.conditions.Reserved)
		r.tracker.update(&hop.observation)
		for slot, src := range r.tracker.all {
			hop.places[slot] = placeState{src.id, src.person, src.seat, src.presence, src.speech}
		}
		r.follow(r.tracker)
	}
}

func (r *pipeline) reset() {
	r.wait()
	r.batches[r.started].observing.Wait()
	r.frontEnd.reset()
	r.tracker.reset()
	r.added, r.observed, r.tracked, r.batches[r.started].goal = 0, 0, 0, 0
	for i := range r.ring {
		r.ring[i].sounds = false
		for _, echo := range r.ring[i].echo {
			clear(echo)
		}
	}
}
