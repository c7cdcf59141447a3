package fca

import (
	"slices"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// A relay listens to a finished recording on several cores. While its caller adds one batch of hops, the
// ear hears the batch before, and the listener the one before that. They meet only between batches, so
// the result does not depend on their speeds.
type relay struct {
	*plan
	ear      *ear
	listener *listener
	follow   func(*listener) // Called after each judgement, on the listener's goroutine.

	ring    []relayedHop
	present engine.Conditions

	// Counts of hops. Each stage works from its own count up to its goal.
	added                int64
	heard, hearGoal      int64
	listened, listenGoal int64

	stages  [2]func()
	working sync.WaitGroup
}

type relayedHop struct {
	samples    audio.Block
	conditions engine.Conditions
	hearing
}

func newRelay(p *plan, trace func(Event), follow func(*listener)) *relay {
	newConditions := func() engine.Conditions {
		return engine.Conditions{Usable: slices.Repeat([]bool{true}, p.mics), Reserved: make([]bool, p.spec.MostTracks)}
	}
	r := &relay{plan: p, ear: newEar(p, p.hop), follow: follow, present: newConditions()}
	r.listener = newListener(newScene(p, trace), func(ago int) *frame { return r.at(r.listened - int64(ago)).sound() })
	for range 1 + max(p.ahead/p.hop, 3*p.batch+p.judgements(pastSeconds)) {
		r.ring = append(r.ring, relayedHop{audio.NewBlock(p.mics, p.hop), newConditions(), r.ear.newHearing()})
	}
	r.stages = [...]func(){r.stage(r.hearBatch), r.stage(r.listenBatch)}
	return r
}

// stage returns a function that a go statement can start without allocating.
func (r *relay) stage(work func()) func() {
	return func() {
		defer r.working.Done()
		defer vec.FlushDenormals().Restore()
		work()
	}
}

// at returns a hop by its number. Those before the first are silent.
func (r *relay) at(n int64) *relayedHop { return &r.ring[(n+int64(len(r.ring)))%int64(len(r.ring))] }

// prepare takes the conditions of the next hop.
func (r *relay) prepare(c *engine.Conditions) {
	copy(r.present.Usable, c.Usable)
	copy(r.present.Reserved, c.Reserved)
	r.present.Hold = r.present.Hold || c.Hold
}

// add reports whether a hop completes a batch. The caller must then wait and start.
func (r *relay) add(samples audio.Block) (complete bool) {
	hop := r.at(r.added)
	for m := range samples {
		copy(hop.samples[m], samples[m])
	}
	copy(hop.conditions.Usable, r.present.Usable)
	copy(hop.conditions.Reserved, r.present.Reserved)
	hop.conditions.Hold, r.present.Hold = r.present.Hold, false
	r.added++
	return r.added-r.hearGoal == int64(r.batch)
}

// wait leaves the ear and the listener at rest.
func (r *relay) wait() { r.working.Wait() }

// start follows wait. A trace is kept on the caller's goroutine, and so in order.
func (r *relay) start() {
	r.hearGoal, r.listenGoal = r.added, r.heard
	r.working.Add(len(r.stages))
	for _, stage := range r.stages {
		if r.listener.trace != nil {
			stage()
		} else {
			go stage()
		}
	}
}

// finish returns once the listener has had every hop.
func (r *relay) finish() {
	for r.wait(); r.listened < r.added; r.wait() {
		r.start()
	}
}

func (r *relay) hearBatch() {
	for ; r.heard < r.hearGoal; r.heard++ {
		hop := r.at(r.heard)
		if r.ear.history.Add(hop.samples, 0, r.hop); hop.conditions.Hold {
			r.ear.hold()
		}
		r.ear.hear(&hop.hearing, hop.conditions.Usable)
	}
}

func (r *relay) listenBatch() {
	for ; r.listened < r.listenGoal; r.listened++ {
		hop := r.at(r.listened)
		r.listener.adapt(hop.conditions.Usable, hop.conditions.Reserved)
		r.listener.listen(&hop.hearing)
		r.follow(r.listener)
	}
}

func (r *relay) reset() {
	r.wait()
	r.ear.reset()
	r.listener.reset()
	r.added, r.heard, r.hearGoal, r.listened, r.listenGoal = 0, 0, 0, 0, 0
	for i := range r.ring {
		r.ring[i].sounds = false
	}
}
