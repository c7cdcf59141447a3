package stream

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/health"
	"github.com/demix-audio/demix/stream/engine"
)

// An intake makes the input fit for both halves of an engine.
type intake struct {
	cleaner     *health.Cleaner
	marks       []health.Marks // For this step.
	offline     bool
	clean, view audio.Block
}

// newIntake returns one for blocks of at most the given length.
func newIntake(spec engine.Spec, frames int) *intake {
	return &intake{
		cleaner: health.NewCleaner(spec.Rate, spec.Mics), marks: make([]health.Marks, spec.Mics), offline: spec.Offline,
		clean: audio.NewBlock(spec.Mics, frames), view: make(audio.Block, spec.Mics),
	}
}

// process returns the cleaned microphones, which the next call overwrites.
func (in *intake) process(mics audio.Block) audio.Block {
	clean := in.clean.Slice(in.view, 0, mics.Frames())
	in.cleaner.Process(clean, mics, in.marks)
	return clean
}

// damaged reports whether this step has had a gap. Offline, the engine is not yet there.
func (in *intake) damaged() bool {
	return !in.offline && slices.ContainsFunc(in.marks, health.Marks.Broken)
}
