package stream

import (
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/echo"
	"github.com/demix-audio/demix/internal/dsp/health"
)

// An intake makes the input fit for both halves of an engine: it cleans the microphones, and takes the
// device's own sound off them.
type intake struct {
	cleaner              *health.Cleaner
	canceller            *echo.Canceller // Nil without references.
	marks                []health.Marks  // For this step.
	offline              bool
	clean, view          audio.Block
	echoing, echoingView audio.Block // The clean microphones before the canceller.
}

// newIntake returns one for blocks of at most the given length.
func newIntake(c Config, frames int) *intake {
	in := &intake{
		cleaner: health.NewCleaner(c.Rate, c.Mics), marks: make([]health.Marks, c.Mics), offline: c.Offline,
		clean: audio.NewBlock(c.Mics, frames), view: make(audio.Block, c.Mics),
	}
	if c.References > 0 {
		in.canceller, _ = echo.New(c.echo()) // It takes any valid Config.
		in.echoing = audio.NewBlock(c.Mics, frames)
		in.echoingView = make(audio.Block, c.Mics)
	}
	return in
}

// process takes the microphones and then the references. It returns the microphones, which the next call overwrites.
func (in *intake) process(input audio.Block) audio.Block {
	clean := in.clean.Slice(in.view, 0, input.Frames())
	if in.canceller == nil {
		in.cleaner.Process(clean, input, in.marks)
		return clean
	}
	in.echoingView = in.echoing.Slice(in.echoingView, 0, input.Frames())
	in.cleaner.Process(in.echoingView, input[:len(clean)], in.marks)
	in.canceller.Process(clean, in.echoingView, input[len(clean):])
	return clean
}

// workAhead does what it can of the work on the next frames.
func (in *intake) workAhead(frames int) {
	if in.canceller != nil {
		in.canceller.WorkAhead(frames)
	}
}

// rehearse lets the canceller learn from the steps that the input will begin with.
func (in *intake) rehearse(c Config, steps []audio.Block) {
	stand := newIntake(c, c.stepFrames())
	for _, step := range steps {
		stand.process(step)
	}
	in.canceller = stand.canceller
	in.canceller.Rewind()
}

// damaged reports whether this step has had a gap. Offline, the engine is not yet there.
func (in *intake) damaged() bool {
	return !in.offline && slices.ContainsFunc(in.marks, health.Marks.Broken)
}
