package stream

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/stream/engine"
)

// soleMicrophone is the engine for one microphone, where there is an echo to cancel and nothing to separate.
func soleMicrophone(spec engine.Spec) (engine.Halves, error) {
	return engine.Linear(spec, func(engine.Spec) (unlearning, error) { return unlearning{}, nil })
}

// unlearning never has a filter, so its track stays the microphone.
type unlearning struct{}

func (unlearning) Shape() engine.Shape                      { return engine.Shape{Taps: 1} }
func (unlearning) Learn(audio.Block, []bool) *engine.Filter { return nil }
func (unlearning) Forget()                                  {}
