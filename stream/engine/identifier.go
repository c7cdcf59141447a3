package engine

// An Identifier is a Trainer whose engine knows people by their voices.
type Identifier interface {
	// Enrol adds a clip of someone's voice, before any audio. It fails if that has too little speech.
	Enrol(name string, clip []float32, rate int) error

	// FollowTurns is called before a survey, and decides who speaks when in its stead.
	FollowTurns([]Turn) error

	// Follow chooses whom Output.Person holds, by a name from those. It is called before any audio.
	Follow(name string) error

	// People may be called from any goroutine at any time. It may lack the last second or two.
	People() []Person
}

// A Turn is a stretch of one person's speech.
type Turn struct {
	Name       string
	Start, End float64 // Seconds.
}

// A Person is someone on a track. Several share one if there are too few.
type Person struct {
	Talker Talker
	Track  int // Counting from 0.

	// Name is that of their clip or their turns, or empty for a stranger.
	Name string

	// Doubt names someone enrolled whom they may be, instead of Name or of a stranger. It is empty if there is no doubt.
	Doubt string

	// MayBe is someone who may be the same person, or zero.
	MayBe Talker
}
