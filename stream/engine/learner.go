package engine

import "github.com/demix-audio/demix/audio"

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
}
