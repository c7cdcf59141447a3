package stream

import (
	"slices"
	"sync"
	"time"

	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/stream/engine"
)

// A tally holds what the learner publishes for Stats. The audio path never takes its lock.
type tally struct {
	mu     sync.Mutex
	faults []Fault
	stats  LearnerStats
}

// add counts a step.
func (t *tally) add(monitor *health.Monitor, outcome engine.Outcome, forgot bool, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults = monitor.Faults(slices.Grow(t.faults[:0], monitor.MostFaults()))
	t.stats.Settled = t.stats.Settled && !forgot
	switch outcome {
	case engine.Learned, engine.Settled:
		t.stats.Filters++
		t.stats.Settled = outcome == engine.Settled
	case engine.Refused:
		t.stats.Refused++
	}
	t.stats.Steps++
	t.stats.Busy += took
	t.stats.Longest = max(t.stats.Longest, took)
}

func (t *tally) read() (LearnerStats, []Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stats, slices.Clone(t.faults)
}
