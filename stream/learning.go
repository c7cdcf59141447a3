package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream/engine"
)

// A learner is all that runs beside the audio path: the check of the microphones, then the engine's Trainer.
type learner struct {
	checker *checker
	trainer engine.Trainer
	tally   tally
}

// learn lets the Trainer fill dst from one step.
func (l *learner) learn(dst engine.Model, mics audio.Block, o *order) (micVerdict, engine.Outcome) {
	verdict, step := l.checker.check(o.number, mics, o.marks)
	if o.forget {
		l.trainer.Forget()
	}
	if o.frozen {
		return verdict, engine.Unchanged
	}
	return verdict, l.trainer.Train(dst, step)
}
