package timeline

import (
	"slices"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/job/status"
	"github.com/demix-audio/demix/stream"
)

// looksPerSecond counts by the audio, not the clock, since a file can go by in a moment.
const looksPerSecond = 5

// A Watch logs a run's troubles. It is an audio.Sink of the microphones, which only pace it.
type Watch struct {
	log    *Log
	look   func() status.Status
	before status.Status
	frames int // Since the last look.
}

// NewWatch returns a Watch that learns how the run stands from look.
func NewWatch(log *Log, look func() status.Status) *Watch {
	return &Watch{log: log, look: look, before: look()}
}

// Write logs what has changed, if it is time to look. It fails if the log has.
func (w *Watch) Write(mics audio.Block) error {
	w.frames += mics.Frames()
	if w.frames < w.before.Rate/looksPerSecond {
		return nil
	}
	return w.compare()
}

// Close logs what has changed since the last look.
func (w *Watch) Close() error { return w.compare() }

func (w *Watch) compare() error {
	now := w.look()
	for _, fault := range now.Faults {
		w.followFault(now, fault)
	}
	w.followDevice(now, "input", now.Input, w.before.Input)
	w.followDevice(now, "playback", now.Speaker, w.before.Speaker)
	w.followLoss(now, "output", now.Unwritten-w.before.Unwritten)
	w.before, w.frames = now, 0
	return w.log.failure()
}

func (w *Watch) followFault(now status.Status, fault stream.Fault) {
	var before stream.Fault
	if i := slices.IndexFunc(w.before.Faults, func(f stream.Fault) bool { return f.Mic == fault.Mic && f.Kind == fault.Kind }); i >= 0 {
		before = w.before.Faults[i]
	}
	write := func(name string, at time.Duration) {
		w.log.write(Event{Time: max(0, at.Seconds()), Kind: name, Channel: now.Channel(fault.Mic), Fault: status.FaultName(fault.Kind)})
	}
	lasted := now.Duration(fault.Frames - before.Frames)
	began := !before.Now && (fault.Now || lasted > 0)
	if began {
		write("fault_start", checked(now)-lasted)
	}
	switch {
	case !fault.Now && began:
		write("fault_end", checked(now))
	case !fault.Now && before.Now:
		write("fault_end", checked(w.before)+lasted)
	}
}

// checked returns how much of the input has been searched for faults.
func checked(s status.Status) time.Duration {
	return time.Duration(s.Learner.Steps+s.Learner.Dropped) * s.Learner.Step
}

func (w *Watch) followDevice(now status.Status, where string, health, before status.Device) {
	write := func(happened bool, name string) {
		if happened {
			w.log.write(Event{Time: now.Done.Seconds(), Kind: name, Where: where})
		}
	}
	lost, back := status.Outage(health, before)
	write(lost, "device_lost")
	write(back, "device_back")
	write(health.Glitches > before.Glitches, "audio_lost") // Drivers do not say how much.
	w.followLoss(now, where, health.Lost-before.Lost)
}

func (w *Watch) followLoss(now status.Status, where string, lost time.Duration) {
	if lost > 0 {
		w.log.write(Event{Time: max(0, (now.Done - lost).Seconds()), Kind: "audio_lost", Where: where, Duration: lost.Seconds()})
	}
}
