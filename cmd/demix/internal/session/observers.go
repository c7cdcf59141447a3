package session

import (
	"context"
	"time"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/console"
	"github.com/demix-audio/demix/internal/job/status"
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

// announce prints each caption, and a line for each trouble as it begins, while the user can still act on it.
func (s *session) announce(ctx context.Context) {
	told := make(map[string]bool)
	var before status.Status
	shown := 0
	for tick(ctx) {
		recent, count := s.recentCaptions()
		for _, line := range recent[max(0, len(recent)-(count-shown)):] {
			console.Printf(s.Stderr, "%s\n", line.Describe(s.namesNow()))
		}
		shown = count
		now := s.status()
		say := func(happened bool, line string) {
			if happened {
				console.Printf(s.Stderr, "%s: %s.\n", status.Brief(now.Done), line)
			}
		}
		once := func(happened bool, line string) {
			say(happened && !told[line], line)
			told[line] = told[line] || happened
		}
		follow := func(name string, now, before status.Device) {
			lost, back := status.Outage(now, before)
			say(lost, "lost the "+name+" device; waiting for it to return")
			say(back, "the "+name+" device is back")
		}
		follow("input", now.Input, before.Input)
		follow("reference", now.Reference, before.Reference)
		follow("virtual", now.VirtualMic, before.VirtualMic)
		follow("output", now.Speaker, before.Speaker)
		once(now.TurnedDown > 0, "turned playback down to stop feedback")
		once(now.Unwritten > 0, "the disk or pipe has stalled, and is losing audio")
		once(now.Unsaved != "", now.Unsaved)
		say(now.Uncaptioned != "" && before.Uncaptioned == "", now.Uncaptioned)
		once(now.Identical, status.Identical)
		once(now.GeometryContradicted, stream.GeometryNote)
		for _, fault := range now.Faults {
			once(fault.Kind != stream.FaultOffset, now.Describe(fault)) // An offset needs no action.
		}
		before = now
	}
}

// showProgress keeps a bar up to date until the session ends.
func (s *session) showProgress(ctx context.Context) {
	progress := console.StartProgress(s.Stderr)
	defer progress.Stop()
	for running := s.length > 0; running; running = tick(ctx) {
		progress.Set("Separating", float64(s.job.Done())/float64(s.length))
	}
}
