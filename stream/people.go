package stream

import (
	"errors"

	"github.com/demix-audio/demix/stream/engine"
)

// ErrNoVoices is what Enrol and FollowTurns return for an engine that cannot tell people apart by voice.
var ErrNoVoices = errors.New("only the engine fca, with two or more microphones, knows who is who")

type (
	// A Turn is a stretch of one person's speech.
	Turn = engine.Turn

	// A Person is someone who has a track.
	Person = engine.Person
)

func (s *Separator) identifier() engine.Identifier {
	identifier, _ := s.handover.learner.trainer.(engine.Identifier)
	return identifier
}

// Enrol lets People name someone by a mono clip of their voice, from any room. It needs 3 s of speech, and
// 15 s do better. Call it before Survey, Process or Run.
func (s *Separator) Enrol(name string, clip []float32, rate int) error {
	switch {
	case s.identifier() == nil:
		return ErrNoVoices
	case rate < MinRate || rate > MaxRate:
		return rateError(rate)
	}
	return s.identifier().Enrol(name, clip, rate)
}

// FollowTurns has Survey take who speaks when, and their names, as given. Call it before that.
func (s *Separator) FollowTurns(turns []Turn) error {
	switch {
	case s.identifier() == nil:
		return ErrNoVoices
	case !s.config.Offline:
		return errors.New("given turns are for a finished recording")
	}
	return s.identifier().FollowTurns(turns)
}

// Follow chooses the person of the PersonSelection, by a name that was given to Enrol or FollowTurns. Call it before
// Survey, Process or Run. Someone else is heard there until their voice is known, which takes a second or two unless there is a survey.
func (s *Separator) Follow(name string) error {
	if s.identifier() == nil {
		return ErrNoVoices
	}
	err := s.identifier().Follow(name)
	s.stage.following = s.stage.following || err == nil
	return err
}

// People returns those whom the engine knows: all of them after Survey, and otherwise those who had spoken
// a second ago. It is empty for an engine that cannot tell people apart by voice.
func (s *Separator) People() []Person {
	if s.identifier() == nil {
		return nil
	}
	return s.identifier().People()
}
