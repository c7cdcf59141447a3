package engine

import (
	"encoding"

	"github.com/demix-audio/demix/audio"
)

// Halves are the two parts of a running engine: what it learns off the audio path, and what it applies
// on it. The same calls always give the same tracks, however the audio is cut into them.
type Halves struct {
	Trainer   Trainer
	Processor Processor

	// Tracks is from Spec.Tracks to Spec.MostTracks, and is the latter unless Spec.CountTalkers is set.
	Tracks int

	// Latency is how many frames the tracks run behind the Processor's input. It is at most Spec.Delay,
	// unless Spec.Offline is set.
	Latency int

	// Foresight is how many frames that input runs behind the Trainer's. It is zero unless Spec.Offline is set.
	Foresight int
}

// A Model carries what a Trainer has learned to its Processor. Three of them go round, and each side
// touches only the one that it was last given.
type Model any

// A Trainer is the half that runs beside the audio path, on one goroutine at a time.
type Trainer interface {
	// NewModel is called before anything else.
	NewModel() Model

	// Train hears a step. If it returns Learned, the Processor is given dst when the next step ends.
	Train(dst Model, step *Step) Outcome

	// Forget drops all that was learned.
	Forget()
}

// A Surveyor is a Trainer that can hear all of a finished recording first, before any call to Train.
type Surveyor interface {
	Survey(step *Step)
	// EndSurvey follows the last step.
	EndSurvey()
}

// A Keeper is a Trainer whose engine can store what it has learned of a room.
type Keeper interface {
	// MarshalBinary may be called from any goroutine at any time. It may lack the last second or two.
	encoding.BinaryMarshaler

	// UnmarshalBinary is called before any audio, with what came from the same Spec.Mics and Spec.Rate.
	encoding.BinaryUnmarshaler
}

// A Step is Spec.Step frames of audio, which are finite and free of DC.
type Step struct {
	Mics audio.Block // The Trainer may change them.

	// Usable says which microphones are the engine's. The others are faulty, or pass the engine by.
	Usable []bool

	Number  int64 // Counting from 0.
	Skipped int64 // Steps just before this one that were not heard: learning was frozen, or too slow.
	Damaged bool  // It holds clipping, garbage or a gap, and is not fit to learn from.

	// Frugal says that the job is for people, on a small board. Once set, it stays so.
	Frugal bool

	// Note is what the Processor returned from EndStep.
	Note int64
}

// An Outcome says what came of a step.
type Outcome int

// The outcomes of Train.
const (
	Unchanged Outcome = iota
	Learned
	Settled // Like Learned, and more of the same audio would change the model little.
	Refused // What it learned was not safe to use.
)

// A Processor is the half on the audio path. It never allocates, and never locks or waits unless Spec.Offline is set.
type Processor interface {
	// Prepare starts each tick, which is a hundredth of a second, rounded down to whole frames.
	Prepare(*Conditions)

	// Process separates audio that lies within one tick and one step. unowned starts as silence, and is
	// for sound that is not yet known to be any track's.
	Process(tracks audio.Block, unowned []float32, mics audio.Block)

	// EndTick says who has just spoken.
	EndTick(*Voices)

	// EndStep takes over a new model, if that is not nil, and returns one that it has no more use for.
	// The note goes to the Trainer with the step.
	EndStep(Model) (spare Model, note int64)

	// Reset clears the audio that is under way, and all that the Processor has learned itself. It is
	// called between ticks, when the user asks to relearn or the tracks were not finite.
	Reset()
}

// Conditions describe a Processor's next input.
type Conditions struct {
	// Usable is as in Step, and is also false while a microphone is muted.
	Usable []bool

	// Reserved marks the tracks that carry a microphone which passes the engine by.
	Reserved []bool

	// Hold says to learn nothing: the user has frozen learning, or the audio is damaged.
	Hold bool
}

// Voices say what the tracks held in the last tick.
type Voices struct {
	// Known is false if the engine cannot tell, and then the other fields mean nothing. Package stream
	// then listens to the tracks.
	Known bool

	Speaking []bool // [track]

	// Sounding may mark the tracks of other sources that have a place, such as a radio that plays music.
	Sounding []bool

	// Nearest is the track that unowned sound should join.
	Nearest int

	// Settled says that the Processor has learned enough of those who speak.
	Settled bool
}

// A builder stands in for a Learner, and is only ever unwrapped by Start.
type builder struct {
	Learner
	build func(Spec) (Halves, error)
}

// Of returns the Engine for one that is not a linear filter, and so makes both of its halves.
func Of(build func(Spec) (Halves, error)) Engine {
	return func(Spec) (Learner, error) { return builder{build: build}, nil }
}

// Start makes the halves for one stream. Those of a Learner are a convolver and what feeds it.
func (e Engine) Start(spec Spec) (Halves, error) {
	learnerSpec := spec
	learnerSpec.Delay -= postfilterDelay(spec)
	learner, err := e(learnerSpec)
	if err != nil {
		return Halves{}, err
	}
	if b, whole := learner.(builder); whole {
		return b.build(spec)
	}
	return adapt(learner, learnerSpec, spec.Delay-learnerSpec.Delay)
}
