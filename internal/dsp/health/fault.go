// Package health keeps bad microphones from spoiling the separation.
//
// A Cleaner and a Gate run on the audio path and deal with what cannot wait. A Monitor runs beside
// the learner and decides, step by step, which microphones and which audio it may learn from.
// All three give the same results however the audio is cut into calls.
package health

// A Kind is a thing that can be wrong with a microphone.
type Kind int

// The kinds of fault. The first five make a microphone unusable.
const (
	Silent Kind = iota
	Copy
	Noise
	Buzz
	Processed
	Weak
	Offset
	Clipping
	Invalid
	Stray
	kinds
)

// String describes the fault in words that follow "microphone 2".
func (k Kind) String() string {
	return [kinds]string{
		Silent:    "is silent",
		Copy:      "is a copy of another",
		Noise:     "carries only noise",
		Buzz:      "has regular bursts of interference",
		Processed: "is a processed mix of the others",
		Weak:      "is very quiet",
		Offset:    "has a DC offset",
		Clipping:  "clips",
		Invalid:   "has samples that are not numbers or far out of range",
		Stray:     "has loud noise, and shares no sound with the others",
	}[k]
}

// A Fault is one kind of trouble on one microphone.
type Fault struct {
	Mic    int // Counting from 0.
	Kind   Kind
	Now    bool  // False once it is over.
	Frames int64 // How long it has lasted in all.

	// Spells counts the times that it came, and Spans holds the first of them. If there are too many, the
	// last of Spans runs to the end of the latest.
	Spells int
	Spans  [4]Span
}

// A Span is a stretch of the input, in frames from its start.
type Span struct{ From, To int64 }

// Marks say what the audio path met on one microphone during a step.
type Marks struct {
	invalid int  // Samples that were replaced.
	flat    int  // Samples on a flat top of the wave.
	offset  bool // DC is being removed.
	jolted  bool // The DC changed suddenly, so some got through.
	muted   bool // The Gate closed.
}

// Broken reports whether samples were silenced, or jumped.
func (m Marks) Broken() bool { return m.invalid > 0 || m.jolted }
