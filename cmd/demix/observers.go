package main

import (
	"context"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/demix-audio/demix/audio/device"
	"github.com/demix-audio/demix/stream"
)

// observeEvery is how often observers look at a session.
const observeEvery = 200 * time.Millisecond

// tick waits until it is time to look again, and reports whether the session still runs.
func tick(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(observeEvery):
		return true
	}
}

// announce prints a line for each trouble as it begins, while the user can still act on it.
func announce(ctx context.Context, s *session) {
	told := make(map[string]bool)
	var before status
	for tick(ctx) {
		now := s.status()
		say := func(happened bool, line string) {
			if happened {
				printf(s.stderr, "%s: %s.\n", brief(s.duration(s.job.Done())), line)
			}
		}
		once := func(happened bool, line string) {
			say(happened && !told[line], line)
			told[line] = told[line] || happened
		}
		follow := func(name string, now, before device.Health) {
			lost := now.Outages > before.Outages
			say(lost, "lost the "+name+" device; waiting for it to return")
			say(!now.Gone && (lost || before.Gone), "the "+name+" device is back")
		}
		follow("input", now.input, before.input)
		follow("output", now.speaker, before.speaker)
		once(now.turnedDown > 0, "turned playback down to stop feedback")
		once(now.unwritten > 0, "the disk or pipe has stalled, and is losing audio")
		once(now.Identical, identicalChannels)
		for _, fault := range now.Faults {
			once(fault.Kind != stream.FaultOffset, s.describeFault(fault)) // An offset needs no action.
		}
		before = now
	}
}

// showProgress draws a bar once a job has proved to be long, and wipes it at the end.
func showProgress(ctx context.Context, s *session) {
	if !tick(ctx) {
		return
	}
	bar := progressbar.NewOptions64(s.origin.frames, progressbar.OptionSetWriter(s.stderr),
		progressbar.OptionSetDescription("Separating"), progressbar.OptionClearOnFinish())
	for running := true; running; running = tick(ctx) {
		_ = bar.Set64(s.job.Done()) // A bar that cannot be drawn is no reason to stop.
	}
	_ = bar.Finish()
}
