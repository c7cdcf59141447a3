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

	// Selects says that the Processor knows what is background, and fills Output.Foreground and Output.Person.
	Selects bool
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

	Number  int64 // Counting from 0. It skips the steps that were not heard: learning was frozen, or too slow.
	Damaged bool  // It holds clipping, garbage or a gap, and is not fit to learn from.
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

	// Process separates audio that lies within one tick and one step.
	Process(dst *Output, mics audio.Block)

	// EndTick says who has just spoken.
	EndTick(*Voices)

	// EndStep takes over a new model, if that is not nil, and returns one that it has no more use for.
	EndStep(Model) (spare Model)

	// Reset clears the audio that is under way, and all that the Processor has learned itself. It is
	// called between ticks, when the user asks to relearn or the tracks were not finite.
	Reset()
}

// An Output takes what a Processor makes of some frames. The Processor fills Tracks. The rest starts as silence.
type Output struct {
	Tracks audio.Block

	// Unowned is sound that is not yet known to be any track's. It joins the track that Voices.Nearest names.
	Unowned []float32

	// Aside is sound that was left out on purpose. Package stream puts back only what is in none of the three.
	Aside []float32

	// Foreground is all of the tracks and Unowned but the sources that are background. Person also lacks
	// whoever is not the one whom an Identifier follows. They count only with Conditions.Selecting.
	Foreground, Person []float32
}

// Conditions describe a Processor's next input.
type Conditions struct {
	// Usable is as in Step, and is also false while a microphone is muted.
	Usable []bool

	// Reserved marks the tracks that carry a microphone which passes the engine by.
	Reserved []bool

	// Hold says to learn nothing: the user has frozen learning, or the audio is damaged.
	Hold bool

	// Played says that a reference has had sound, so the device has a loudspeaker of its own in use.
	Played bool

	// Selecting says that somebody listens to Output.Foreground or Output.Person.
	Selecting bool
}
