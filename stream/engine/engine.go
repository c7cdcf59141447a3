// Package engine is the contract between package stream and the engines that it runs.
//
// An engine that learns a linear filter needs only a [Learner]. Any other makes its own [Halves].
package engine

import (
	"time"

	"github.com/demix-audio/demix/audio"
)

// An Engine makes a Learner for one stream. Package stream has checked the Spec against its limits.
type Engine func(Spec) (Learner, error)

// Spec describes the job.
type Spec struct {
	Rate   int // Frames per second.
	Mics   int
	Tracks int // At most Mics.

	// MostTracks is how many tracks an engine that makes its own Halves may have. It is at least Tracks.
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
}

// Shape describes all of a Learner's filters, in frames.
type Shape struct {
	// Taps is the greatest length of a filter.
	Taps int

	// LookAhead is the index of the tap that passes a microphone through in time with the input.
	LookAhead int

	// Foresight is how far the filtered audio runs behind the audio that the learner hears.
	// It is zero unless Spec.Offline is set, and a multiple of Spec.Step.
	Foresight int
}

// A Learner turns audio into filters. One goroutine at a time calls it, and never that of a live
// audio path. The same calls always give the same filters.
type Learner interface {
	// Shape is the same on every call.
	Shape() Shape

	// Learn hears the next Spec.Step frames, which are finite and free of DC, and returns a new
	// filter, or nil to keep the last. A microphone that is not usable is faulty: its samples
	// mean nothing, and the filter for those frames must leave it out.
	//
	// The filter from call i, counting from 0, fades in at input frame (i+2)*Step - Foresight.
	// It is valid until the next call.
	Learn(mics audio.Block, usable []bool) *Filter

	// Forget drops all that was learned.
	Forget()
}

// A Filter turns microphones into tracks:
//
//	track[k][n] = Σ Taps[k][m][i] · mic[m][n + Shape.LookAhead - i], over m and i.
type Filter struct {
	// Taps is [track][mic][tap]. A response may be shorter than Shape.Taps; an empty one is silent.
	Taps [][][]float32

	// Settled says that more of the same audio would change the filter little.
	Settled bool

	// These are optional, and serve an engine that chooses between this filter and another way.
	Mics   []int   // [track]: the microphone that it sounds like, or -1 if it is silent.
	Misfit float64 // The share of the latest sound that the model behind the filter does not explain.
}
