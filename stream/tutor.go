package stream

import (
	"sync"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/convolve"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

// largestTap is far above any useful gain, and low enough that filtering cannot overflow.
const largestTap = 1e12

// A tutor checks what goes into the learner and what comes out, on the learner's goroutine.
type tutor struct {
	learner engine.Learner
	shape   engine.Shape
	monitor *health.Monitor
	taps    [][][]float32 // [track][mic]: the learner's responses, or pass.
	pass    []float32

	mu     sync.Mutex // Shared with Stats, never with the audio path.
	faults []Fault
	stats  LearnerStats
}

func newTutor(learner engine.Learner, spec engine.Spec) *tutor {
	t := &tutor{learner: learner, shape: learner.Shape(), monitor: health.NewMonitor(spec.Rate, spec.Mics, spec.Step)}
	t.pass = passThrough(t.shape)
	t.faults = make([]Fault, 0, t.monitor.MostFaults())
	for range spec.Tracks {
		t.taps = append(t.taps, make([][]float32, spec.Mics))
	}
	return t
}

// teach gives the learner one step, and reports whether it has put a new filter in dst.
func (t *tutor) teach(dst *convolve.Filter, step audio.Block, o *order) bool {
	start := time.Now()
	usable, damaged := t.monitor.Check(step, o.marks)
	if damaged {
		for _, samples := range step {
			clear(samples) // Engines learn nothing from digital silence.
		}
	}
	if o.forget {
		t.learner.Forget()
	}
	var filter *engine.Filter
	if !o.frozen {
		filter = t.learner.Learn(step, usable)
	}
	accepted := filter != nil && t.accept(filter)
	if accepted {
		dst.Set(t.taps)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults = t.monitor.Faults(t.faults[:0])
	t.stats.Settled = t.stats.Settled && !o.forget
	if accepted {
		t.stats.Filters++
		t.stats.Settled = filter.Settled
	} else if filter != nil {
		t.stats.Refused++
	}
	took := time.Since(start)
	t.stats.Steps++
	t.stats.Busy += took
	t.stats.Longest = max(t.stats.Longest, took)
	return accepted
}

// accept points t.taps at the filter's responses, if they are safe to play.
func (t *tutor) accept(filter *engine.Filter) bool {
	if len(filter.Taps) != len(t.taps) {
		return false
	}
	for k, row := range filter.Taps {
		if len(row) != len(t.taps[k]) {
			return false
		}
		for _, taps := range row {
			if safe := vec.Peak(taps) <= largestTap; !safe || len(taps) > t.shape.Taps { // NaN is not safe.
				return false
			}
		}
		copy(t.taps[k], row)
		// Passing silence costs nothing, and saves the first words if a gated track opens.
		if t.monitor.Dormant(k) {
			t.taps[k][k] = t.pass
		}
	}
	return true
}
