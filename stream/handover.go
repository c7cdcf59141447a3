package stream

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/conduit"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/ringbuffer"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// backlogSeconds is how far a live learner may fall behind before it misses audio.
	backlogSeconds = 2

	// pollsPerStep is how often a live learner looks for work. Waking it would take a lock.
	pollsPerStep = 10

	// wakeCost is about what it costs to wake another thread and wait for it. Unless the stream is live, the
	// learner runs on the caller's until busySteps in a row have taken longer. A long step between brief ones
	// would only be waited for.
	wakeCost, busySteps = 250 * time.Microsecond, 8
)

// A handover carries audio from the audio path to the learner's goroutine, and models and verdicts back.
type handover struct {
	live bool

	in     *ringbuffer.Producer
	out    *ringbuffer.Consumer
	orders []order // A ring, with one for each step in the ring of audio.

	steps         int64        // Ended on the audio path.
	sent, done    atomic.Int64 // Steps.
	late, dropped atomic.Int64
	dropping      bool // There was no room for this step.

	models   *conduit.Mailbox[engine.Model]
	verdicts *conduit.Mailbox[micVerdict]

	wake, finished chan struct{} // Not used when live.
	stopped        chan struct{}
	stop           func()

	// These belong to whoever takes the learner's step.
	learner *learner
	step    int // Frames.
	view    audio.Block
	long    int // Steps in a row that have taken wakeCost, up to busySteps.

	awake bool // Its goroutine has been woken for a step, and not yet waited for.
}

// An order goes with each step of audio.
type order struct {
	number         int64
	marks          []health.Marks
	frozen, forget bool
}

func startHandover(l *learner, spec engine.Spec, live bool) *handover {
	steps := 2
	if live {
		steps += backlogSeconds * spec.Rate / spec.Step
	}
	h := &handover{
		live:     live,
		orders:   make([]order, steps),
		models:   conduit.NewMailbox(l.trainer.NewModel),
		verdicts: conduit.NewMailbox(func() micVerdict { return micVerdict{} }),
		wake:     make(chan struct{}, 1),
		finished: make(chan struct{}, 1),
		stopped:  make(chan struct{}),
		learner:  l,
		long:     busySteps,
		step:     spec.Step,
		view:     make(audio.Block, spec.Mics),
	}
	h.stop = sync.OnceFunc(func() { close(h.stopped) })
	h.in, h.out = ringbuffer.New(spec.Mics, steps*spec.Step)
	for i := range h.orders {
		h.orders[i].marks = make([]health.Marks, spec.Mics)
	}
	go h.run(spec)
	return h
}

// hear takes audio that lies within one step.
func (h *handover) hear(mics audio.Block) {
	if !h.dropping {
		h.in.Write(mics)
	}
}

// collect ends a step. It gives the processor what was learned from the step before, and returns the
// verdict on that step.
func (h *handover) collect(p engine.Processor) micVerdict {
	sent := h.sent.Load()
	if h.awake {
		select {
		case <-h.finished:
			h.awake = false
		case <-h.stopped:
		}
	}
	if h.live && h.done.Load() < sent {
		h.late.Add(1)
	}
	if model, fresh := h.models.Fetch(); fresh {
		*model = p.EndStep(*model)
	} else {
		p.EndStep(nil)
	}
	latest, _ := h.verdicts.Fetch()
	return *latest
}

// send follows collect, and sends off the step with an order, whose marks it copies. It reports whether
// there was room.
func (h *handover) send(o order) (sent bool) {
	sent = !h.dropping
	if sent {
		slot := &h.orders[h.sent.Load()%int64(len(h.orders))]
		copy(slot.marks, o.marks)
		o.number, o.marks = h.steps, slot.marks
		*slot = o
		h.sent.Add(1)
		if !h.live {
			h.teach()
		}
	} else {
		h.dropped.Add(1)
	}
	h.steps++
	h.dropping = h.sent.Load()-h.done.Load() >= int64(len(h.orders))
	return sent
}

// teach starts the learner of a stream that is not live on the step that was just sent.
func (h *handover) teach() {
	select {
	case <-h.stopped:
	default:
		h.awake = h.long == busySteps
		if h.awake {
			h.wake <- struct{}{}
		} else {
			h.learnStep()
		}
	}
}

// run is the learner's goroutine.
func (h *handover) run(spec engine.Spec) {
	var poll <-chan time.Time
	if h.live {
		ticker := time.NewTicker(time.Duration(spec.Step) * time.Second / time.Duration(spec.Rate*pollsPerStep))
		defer ticker.Stop()
		poll = ticker.C
	}
	for {
		select {
		case <-h.stopped:
			return
		case <-poll:
			for h.done.Load() < h.sent.Load() {
				h.learnStep()
			}
		case <-h.wake:
			h.learnStep()
			h.finished <- struct{}{}
		}
	}
}

func (h *handover) learnStep() {
	start, o := time.Now(), &h.orders[h.done.Load()%int64(len(h.orders))]
	verdict, outcome := h.learner.learn(*h.models.Draft(), h.out.Peek(h.view, h.step), o)
	h.out.Discard(h.step)
	forgot := o.forget
	*h.verdicts.Draft() = verdict
	h.verdicts.Post()
	if outcome == engine.Learned || outcome == engine.Settled {
		h.models.Post()
	}
	h.done.Add(1)
	took := time.Since(start)
	h.long = min(h.long+1, busySteps)
	if took < wakeCost {
		h.long = 0
	}
	h.learner.tally.add(h.learner.checker.monitor, outcome, forgot, took)
}
