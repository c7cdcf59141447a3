// Package status describes how a run of the separator stands, for every display and log of it.
package status

import (
	"fmt"
	"time"

	"github.com/demix-audio/demix/stream"
)

// Identical explains Stats.Identical.
const Identical = "all channels hold the same audio, so it is mono and cannot be separated: " +
	"separation needs microphones in different places, each on its own channel"

// A Status is how a run stands at one moment.
type Status struct {
	stream.Stats
	Rate     int           // Frames per second.
	Channels []int         // For each microphone, its channel in the input, counting from 0.
	Done     time.Duration // The length of the tracks so far.

	Input, Speaker        Device
	Reference, VirtualMic Device
	Unwritten             time.Duration // Audio that a stalled disk or pipe missed.
	Unsaved               string        // Why the room could not be saved, or "".
	Uncaptioned           string        // Why the recogniser has missed the latest turn, or "".
	TurnedDown            int           // dB, because of feedback.
}

// A Device counts what has gone wrong with the microphones or the speaker.
type Device struct {
	Gone     bool          // It is away now.
	Outages  int           // Times that it went away.
	Glitches int           // Times that audio was late, which is heard as a click or a short gap.
	Lost     time.Duration // Captured audio that silence stands in for.
}

// faults holds each kind's name, what became of the channel, and what the user can do.
var faults = map[stream.FaultKind]struct{ name, advice string }{
	stream.FaultSilent:    {"silent", "it was left out; if it is a microphone, check its cable"},
	stream.FaultCopy:      {"copy", "it was left out; skip it with --channels"},
	stream.FaultNoise:     {"noise", "it was left out; check its cable"},
	stream.FaultBuzz:      {"buzz", "it was left out; move phones and routers away from its cable"},
	stream.FaultProcessed: {"processed", "it was left out; skip it with --channels"},
	stream.FaultWeak:      {"weak", "raise its gain"},
	stream.FaultOffset:    {"offset", "that was removed"},
	stream.FaultClipping:  {"clipping", "lower its gain"},
	stream.FaultInvalid:   {"invalid", "they were silenced"},
	stream.FaultStray:     {"stray", "it has a track to itself; if it is a microphone, check its cable"},
}

// FaultName returns one word for a kind of fault.
func FaultName(kind stream.FaultKind) string { return faults[kind].name }

// Channel returns the number by which the user knows a microphone.
func (s Status) Channel(mic int) int { return s.Channels[mic] + 1 }

// Holds says what a track has held so far.
func (s Status) Holds(track int) string {
	t := s.Tracks[track]
	speech, other := "active for "+Brief(min(t.Active, s.Done)), "other sound for "+Brief(min(t.OtherSound, s.Done))
	switch {
	case t.Active > 0 && t.OtherSound > t.Active:
		return speech + ", " + other
	case t.Active > 0:
		return speech
	case t.OtherSound > 0:
		return other
	}
	return "no speech found"
}

// Describe puts a fault in words.
func (s Status) Describe(fault stream.Fault) string {
	return fmt.Sprintf("channel %d %v", s.Channel(fault.Mic), fault.Kind)
}

// when lists a fault's times, each after a comma.
func (s Status) when(fault stream.Fault) (list string) {
	for i, span := range fault.Spans[:min(fault.Spells, len(fault.Spans))] {
		list += ", "
		if i == len(fault.Spans)-1 && fault.Spells > len(fault.Spans) {
			list += Times(fault.Spells-i) + " "
		}
		list += fmt.Sprintf("from %s to %s", Brief(min(s.Duration(span.From), s.Done)), Brief(min(s.Duration(span.To), s.Done)))
	}
	return list
}

// Duration returns the length of that many frames.
func (s Status) Duration(frames int64) time.Duration {
	return time.Duration(float64(frames) / float64(s.Rate) * float64(time.Second))
}

// Problems lists all that has gone wrong so far, each with what to do about it.
func (s Status) Problems() (lines []string) {
	add := func(happened bool, format string, args ...any) {
		if happened {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(s.Identical, Identical)
	add(s.GeometryContradicted, "%s", stream.GeometryNote)
	for _, fault := range s.Faults {
		add(true, "%s (for %s%s): %s", s.Describe(fault), Brief(min(s.Duration(fault.Frames), s.Done)), s.when(fault), faults[fault.Kind].advice)
	}
	add(s.Input.Outages > 0, "the input device went away %s: check its cable and the sound server", Times(s.Input.Outages))
	add(s.Input.Lost > 0, "%s of input was lost, and silence stands in its place", Brief(s.Input.Lost))
	add(s.Input.Glitches > 0, "the input device dropped audio %s: raise --buffer", Times(s.Input.Glitches))
	add(s.Unwritten > 0, "the disk or pipe stalled, and silence stands in for %s of output: write to something faster", Brief(s.Unwritten))
	add(s.Unsaved != "", "%s", s.Unsaved)
	add(s.Uncaptioned != "", "%s", s.Uncaptioned)
	add(s.Learner.Late > 0, "the filter was late %s, so a replay will differ: raise --step, or use a lower --rate or fewer --channels",
		Times(int(s.Learner.Late)))
	add(s.Reference.Outages > 0, "the reference device went away %s, and the echo then stayed in: check the sound server", Times(s.Reference.Outages))
	add(s.VirtualMic.Outages > 0, "the virtual microphone went away %s: check the sound server", Times(s.VirtualMic.Outages))
	add(s.VirtualMic.Glitches > 0, "the virtual microphone broke up %s: raise --buffer", Times(s.VirtualMic.Glitches))
	add(s.Speaker.Outages > 0, "the output device went away %s: check its cable and the sound server", Times(s.Speaker.Outages))
	add(s.Speaker.Glitches > 0, "playback broke up %s: raise --buffer", Times(s.Speaker.Glitches))
	add(s.TurnedDown > 0, "playback was turned down by %d dB to stop feedback: use headphones, or move the speaker away", s.TurnedDown)
	return lines
}

// Brief rounds a duration to what a listener would notice.
func Brief(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// Times puts a count in words, such as "once".
func Times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}

// Outage reports whether a device has gone away between two looks, and whether it has come back.
func Outage(now, before Device) (lost, back bool) {
	lost = now.Outages > before.Outages
	return lost, !now.Gone && (lost || before.Gone)
}
