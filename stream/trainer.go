package stream

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/ringbuffer"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// backlogSeconds is how far a live learner may fall behind before it misses audio.
	backlogSeconds = 2

	// pollsPerStep is how often a live learner looks for work. Waking it would take a lock.
	pollsPerStep = 25
)

// A trainer carries audio from the audio path to the learner's goroutine, and filters back.
type trainer struct {
	live      bool
	convolver *convolve.Convolver

	in     *ringbuffer.Producer
	out    *ringbuffer.Consumer
	orders []order // A ring, with one for each step in the ring of audio.

	sent, done     atomic.Int64 // Steps.
	late, dropped  atomic.Int64
	frozen, forget atomic.Bool
	dropping       bool // There was no room for this step.

	// Each side owns a parcel, and trades it for the one in the mailbox.
	mailbox atomic.Pointer[parcel]
	spare   *parcel

	wake, finished chan struct{} // Not used when live.
	stopped        chan struct{}
	stop           func()

	tutor *tutor
}

// An order goes with each step of audio.
type order struct {
	marks          []health.Marks
	frozen, forget bool
}

type parcel struct {
	filter *convolve.Filter
	fresh  atomic.Bool
}

func startTrainer(learner engine.Learner, spec engine.Spec, live bool, convolver *convolve.Convolver) *trainer {
	steps := 2
	if live {
		steps += backlogSeconds * spec.Rate / spec.Step
	}
	t := &trainer{
		live:      live,
		convolver: convolver,
		orders:    make([]order, steps),
		spare:     &parcel{filter: convolver.NewFilter()},
		wake:      make(chan struct{}, 1),
		finished:  make(chan struct{}, 1),
		stopped:   make(chan struct{}),
		tutor:     newTutor(learner, spec),
	}
	t.stop = sync.OnceFunc(func() { close(t.stopped) })
	t.in, t.out = ringbuffer.New(spec.Mics, steps*spec.Step)
	for i := range t.orders {
		t.orders[i].marks = make([]health.Marks, spec.Mics)
	}
	t.mailbox.Store(&parcel{filter: convolver.NewFilter()})
	go t.run(spec, &parcel{filter: convolver.NewFilter()}, audio.NewBlock(spec.Mics, spec.Step))
	return t
}

// hear takes audio that lies within one step.
func (t *trainer) hear(mics audio.Block) {
	if !t.dropping {
		t.in.Write(mics)
	}
}

// endStep installs the filter that was learned from the step before, and sends off this one.
func (t *trainer) endStep(marks []health.Marks) {
	sent := t.sent.Load()
	if !t.live && sent > 0 {
		select {
		case <-t.finished:
		case <-t.stopped:
		}
	}
	if t.live && t.done.Load() < sent {
		t.late.Add(1)
	}
	if t.mailbox.Load().fresh.Load() {
		t.spare = t.mailbox.Swap(t.spare)
		t.spare.filter = t.convolver.Switch(t.spare.filter)
		t.spare.fresh.Store(false)
	}
	if t.dropping {
		t.dropped.Add(1)
	} else {
		t.send(marks)
	}
	t.dropping = t.sent.Load()-t.done.Load() >= int64(len(t.orders))
}

func (t *trainer) send(marks []health.Marks) {
	o := &t.orders[t.sent.Load()%int64(len(t.orders))]
	copy(o.marks, marks)
	o.frozen, o.forget = t.frozen.Load(), t.forget.Swap(false)
	t.sent.Add(1)
	if !t.live {
		select {
		case t.wake <- struct{}{}:
		case <-t.stopped:
		}
	}
}

// run is the learner's goroutine.
func (t *trainer) run(spec engine.Spec, own *parcel, step audio.Block) {
	var poll <-chan time.Time
	if t.live {
		ticker := time.NewTicker(time.Duration(spec.Step) * time.Second / time.Duration(spec.Rate*pollsPerStep))
		defer ticker.Stop()
		poll = ticker.C
	}
	for {
		select {
		case <-t.stopped:
			return
		case <-poll:
			for t.done.Load() < t.sent.Load() {
				own = t.learnStep(own, step)
			}
		case <-t.wake:
			own = t.learnStep(own, step)
			t.finished <- struct{}{}
		}
	}
}

func (t *trainer) learnStep(own *parcel, step audio.Block) *parcel {
	t.out.Read(step)
	if t.tutor.teach(own.filter, step, &t.orders[t.done.Load()%int64(len(t.orders))]) {
		own.fresh.Store(true)
		own = t.mailbox.Swap(own)
	}
	t.done.Add(1)
	return own
}
