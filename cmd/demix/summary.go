package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/demix-audio/demix/stream"
)

const identicalChannels = "all channels hold the same audio, so it is mono and cannot be separated: " +
	"separation needs microphones in different places, each on its own channel"

// faultAdvice says what became of a faulty channel, and what the user can do.
var faultAdvice = map[stream.FaultKind]string{
	stream.FaultSilent:    "it was left out; check its cable, or skip it with --channels",
	stream.FaultCopy:      "it was left out; skip it with --channels",
	stream.FaultNoise:     "it was left out; check its cable",
	stream.FaultProcessed: "it was left out; skip it with --channels",
	stream.FaultWeak:      "raise its gain",
	stream.FaultOffset:    "that was removed",
	stream.FaultClipping:  "lower its gain",
	stream.FaultInvalid:   "they were silenced",
}

// summarise tells the user where the audio is, who spoke and what went wrong.
func (s *session) summarise(interrupted bool) {
	if s.job.Done() == 0 {
		printf(s.stderr, "Stopped before any audio came, so nothing was saved.\n")
		return
	}
	now, length := s.status(), s.duration(s.job.Done())
	verb := "Separated"
	if interrupted && !s.origin.realTime {
		verb = "Stopped after"
	}
	printf(s.stderr, "%s %s from %d microphones%s.\n", verb, brief(length), len(s.channels), s.destination())
	for k, track := range now.Tracks {
		activity := "silent"
		if track.Active > 0 {
			activity = "active for " + brief(min(track.Active, length))
		}
		printf(s.stderr, "  track %d: %s\n", k+1, activity)
	}
	if s.recordPath != "" {
		printf(s.stderr, "The microphones are in %s.\n", s.recordPath)
	}
	var notes []string
	if s.origin.notes != nil && !interrupted { // An interrupted run may have left a Read behind.
		notes = s.origin.notes()
	}
	for _, line := range append(notes, s.problems(now)...) {
		printf(s.stderr, "Note: %s.\n", line)
	}
}

func (s *session) destination() string {
	switch n := len(s.trackPaths); {
	case s.flags.out == "":
		return " (add -o DIR to save the tracks)"
	case n == 0:
		return " to standard output"
	case n > 2:
		return fmt.Sprintf(" into %s to %s", s.trackPaths[0], s.trackPaths[n-1])
	}
	return " into " + strings.Join(s.trackPaths, " and ")
}

// problems lists all that has gone wrong so far, each with what to do about it.
func (s *session) problems(now status) (lines []string) {
	add := func(happened bool, format string, args ...any) {
		if happened {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(now.Identical, identicalChannels)
	for _, fault := range now.Faults {
		lasted := min(fault.Frames, s.job.Done())
		add(true, "%s (for %s): %s", s.describeFault(fault), brief(s.duration(lasted)), faultAdvice[fault.Kind])
	}
	add(now.input.Outages > 0, "the input device went away %s: check its cable and the sound server", times(now.input.Outages))
	add(now.input.Lost > 0, "%s of input was lost, and silence stands in its place", brief(now.input.Lost))
	add(now.input.Glitches > 0, "the input device dropped audio %s: raise --buffer", times(now.input.Glitches))
	add(now.unwritten > 0, "the disk or pipe stalled, and silence stands in for %s of output: write to something faster", brief(now.unwritten))
	add(now.Learner.Late > 0, "the filter was late %s, so a replay will differ: raise --step, or use a lower --rate or fewer --channels",
		times(int(now.Learner.Late)))
	add(now.speaker.Outages > 0, "the output device went away %s: check its cable and the sound server", times(now.speaker.Outages))
	add(now.speaker.Glitches > 0, "playback broke up %s: raise --buffer", times(now.speaker.Glitches))
	add(now.turnedDown > 0, "playback was turned down by %d dB to stop feedback: use headphones, or move the speaker away", now.turnedDown)
	return lines
}

// describeFault names the microphone by the number that its channel has for the user.
func (s *session) describeFault(fault stream.Fault) string {
	return fmt.Sprintf("channel %d %v", s.channels[fault.Mic]+1, fault.Kind)
}

// brief rounds a duration to what a listener would notice.
func brief(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}
