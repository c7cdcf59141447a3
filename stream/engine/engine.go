// Package engine is the contract between package stream and the engines that it runs.
//
// An engine is its two [Halves]. One that learns a linear filter needs only a [Learner], and [Linear] makes the halves.
package engine

import "time"

// An Engine makes the halves for one stream. Package stream has checked the Spec against its limits.
type Engine func(Spec) (Halves, error)

// Spec describes the job.
type Spec struct {
	Rate   int // Frames per second.
	Mics   int
	Tracks int // At most Mics.

	// MostTracks is how many tracks an engine that is not linear may have. It is at least Tracks.
	MostTracks int

	// CountTalkers says that Tracks is only an upper bound, and spare tracks should be silent.
	CountTalkers bool

	// Step is the number of frames in each call to Learn.
	Step int

	// Window is how much audio to learn from. Zero asks for the engine's default.
	Window time.Duration

	// Delay bounds Shape.LookAhead, in frames, unless Offline is set.
	Delay int

	// Offline says that nobody is waiting for the output, so the learner may choose any
	// Shape.LookAhead and Shape.Foresight.
	Offline bool

	// Postfilter asks for more suppression of other talkers, at the cost of some distortion. A Learner
	// leaves that to the postfilter that follows its filters.
	Postfilter bool

	// Denoise, unless it is zero, asks to keep only the voices, and to move the rest to Output.Aside. It is
	// the most decibels by which that is turned down.
	Denoise float64

	// ForegroundOnly says that nobody uses the single tracks, but only the sum of those that are not background.
	ForegroundOnly bool
}
