package fca

// An Event is one of the engine's decisions, or a figure that it rests on.
type Event struct {
	Seconds float64 // Into the stream.
	Kind    string
	Source  int // Which talker or candidate it concerns. A number is reused once that source has gone.
	Value   float64
	Delays  [mostMics]float32 // Of the source's direct sound at each microphone, in seconds.
	Gains   [mostMics]float32
}

func (s *scene) note(kind string, src *source, value float64) {
	if s.trace != nil {
		s.trace(Event{s.clock, kind, src.slot - firstTalker, value, src.place.Delays, src.place.Gains})
	}
}

func (s *scene) noteChoice(linear bool, misfit float64) {
	kind := "wiener"
	if linear {
		kind = "linear"
	}
	s.note(kind, s.all[roomSlot], misfit)
}
