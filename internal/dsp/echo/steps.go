package echo

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The steps of learning from a hop. They need only that hop, and change nothing that is heard before it
// is adopted, so they may be taken early. Each microphone has several.
const (
	analyseStep  = 3 // A call that ends a hop has had no chance to work ahead.
	speakerStep  = analyseStep + 2
	combineStep  = speakerStep + speakerSteps
	searchStep   = combineStep + 1
	firstMicStep = searchStep + 1
)

func (e *Canceller) steps() int { return firstMicStep + e.Mics*e.micSteps() }

// stepFrame returns how far into the next hop a step is due.
func (e *Canceller) stepFrame(step int) int { return step * (e.hop / tick) / e.steps() * tick }

// WorkAhead takes the steps of learning that are due in the next frames, so that Process returns sooner
// on those. It does not change the output.
func (e *Canceller) WorkAhead(frames int) {
	if e.quiet+frames < e.memory { // Otherwise it may fall asleep before they are due.
		defer vec.FlushDenormals().Restore()
		e.learnUpTo(e.at + frames)
	}
}

// learnUpTo takes the steps that are due by a frame of this hop.
func (e *Canceller) learnUpTo(frame int) {
	for ; e.step < e.steps() && e.stepFrame(e.step) <= frame; e.step++ {
		e.learn(e.step)
	}
}

func (e *Canceller) learn(step int) {
	// What all microphones share is measured on each in turn.
	sampled := e.mics[e.hops%e.Mics]
	switch at := step - firstMicStep; {
	case step == analyseStep:
		e.playback.analyse(e.work, 0)
	case speakerStep <= step && step < combineStep:
		e.speaker.learn(step-speakerStep, e.work, e.playback, sampled)
	case step == combineStep:
		if e.speaker.measurable {
			e.leak.measure(e.speaker.echo, e.speaker.err, slices.ContainsFunc(sampled.path.tests, func(t *whitenessTest) bool { return t.alarmed }))
		}
		e.playback.combine(&e.speaker.curve)
	case step == searchStep:
		e.search(sampled)
	case at >= 0:
		e.mics[at/e.micSteps()].learn(at%e.micSteps(), e.work, e.playback, e.speaker)
	}
}

// search looks for the echo's delay. Crosstalk has none, and must not outvote one that is known.
func (e *Canceller) search(mic *microphone) {
	if mic.onlyCrosstalk && e.finder.late() {
		return
	}
	e.finder.hear(mic.heard(), e.line, e.hops/e.Mics, e.at)
	if mic.onlyCrosstalk && e.finder.late() {
		e.crosstalk.disprove()
	}
}

// adopt lets the audio have what the steps that are due now have found.
func (e *Canceller) adopt() {
	if e.at == e.stepFrame(combineStep) {
		e.curve = e.speaker.curve
		e.leak.adopt()
	}
	for _, mic := range e.mics {
		mic.adopt(e.at)
	}
}
