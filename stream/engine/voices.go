package engine

// A Talker is someone whom an engine tells from the others. Numbers count from 1 and are never used again,
// whereas a track may be shared, or pass to someone else.
type Talker int32

// A Merge says that one who was taken for a newcomer is someone known. What they said is that one's.
type Merge struct {
	Talker, Into Talker
	Track        int // That of Into, counting from 0.
}

// Voices say what the tracks held in the last tick.
type Voices struct {
	// Known is false if the engine cannot tell, and then the other fields mean nothing. Package stream
	// then listens to the tracks.
	Known bool

	Speaking []bool // [track]. It starts each tick as all false, and so does Sounding.

	// Talkers says whose speech that is, for each track. An engine that does not know leaves it at zero.
	Talkers []Talker

	// Merge, unless it is zero, is news of this tick.
	Merge Merge

	// Sounding may mark the tracks on which any source sounds, speech or not, such as a radio that plays music.
	Sounding []bool

	// Background may mark the tracks that have a source which is left out of Output.Foreground. It counts even without Known.
	Background []bool

	// TurnedDown may say, for each track, by what factor of amplitude the microphone that it sounds like is fainter than the others.
	// Its sound then counts for that much more against theirs, when package stream checks that nothing is lost.
	TurnedDown []float32

	// Nearest is the track that unowned sound should join.
	Nearest int

	// Settled says that the Processor has learned enough of those who speak.
	Settled bool
}

// NewVoices returns those of some tracks on which nobody speaks.
func NewVoices(tracks int) Voices {
	return Voices{
		Speaking: make([]bool, tracks), Talkers: make([]Talker, tracks), Sounding: make([]bool, tracks), Background: make([]bool, tracks),
		TurnedDown: make([]float32, tracks),
	}
}
