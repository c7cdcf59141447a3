package fca

import (
	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/dereverb"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
)

// An observation is what the audio since the last update holds, whoever is in the room.
type observation struct {
	frame         *frame
	sounds        bool       // It is more than digital silence.
	held          bool       // There is damaged audio in reach, or learning is frozen.
	sightings     []sighting // One for each sum of onsets. Those that came from nowhere have no weight.
	sensitivities sensitivities

	mel []mel.Frame // Those that have ended since the last update.
}

// sound returns the frame, or nil if it is digital silence.
func (h *observation) sound() *frame {
	if !h.sounds {
		return nil
	}
	return h.frame
}

// A frontEnd makes observations. It needs nothing of the scene, so it can run ahead of the tracker.
type frontEnd struct {
	*plan
	dry       *dereverb.Filter
	history   *stft.History
	transform *stft.Transform

	onsets  *onsets
	unheard int // Samples since their last frame.
	locator *locator
	mel     *melSensor

	held int // Updates.
}

// newFrontEnd returns one whose history reaches back by a frame and some more samples.
func newFrontEnd(p *plan, dry *dereverb.Filter, more int) *frontEnd {
	e := &frontEnd{plan: p, dry: dry, history: stft.NewHistory(p.mics, p.size+more), transform: stft.New(p.size), onsets: newOnsets(p), mel: newMelSensor(p)}
	e.locator = newLocator(p.mics, e.onsets.hop, p.rate)
	return e
}

func (e *frontEnd) newObservation() observation {
	return observation{
		frame: newFrame(e.mics, e.transform, e.analysis), sightings: make([]sighting, 0, e.updateHops*e.hop/e.onsets.hop+1),
		mel: make([]mel.Frame, 0, int(e.updateSeconds()/mel.FrameSeconds)+2),
	}
}

// hear uses up a hop of microphones. It adds them to history without their late echoes, which it writes to echo.
func (e *frontEnd) hear(hop, echo audio.Block) {
	e.dry.Process(hop, echo)
	e.history.Add(hop, 0, e.hop)
}

// hold keeps the tracker from learning from the present.
func (e *frontEnd) hold() { e.held = e.updates(learnLag + float64(e.size)/e.rate) }

// observe takes in the hops that have been added to history since the last update.
func (e *frontEnd) observe(dst *observation, usable []bool) {
	dst.held, dst.sightings = e.held > 0, dst.sightings[:0]
	e.held = max(0, e.held-1)
	for e.unheard += e.updateHops * e.hop; e.unheard >= e.onsets.hop; {
		e.unheard -= e.onsets.hop
		if !dst.held && e.onsets.hear(e.history, e.unheard, usable) && !e.cutOff() {
			dst.sightings = append(dst.sightings, e.locator.locate(e.onsets.sum))
		}
	}
	dst.sensitivities = e.onsets.balance.sensitivities
	dst.mel = e.mel.observe(dst.mel[:0], e.history, e.updateHops*e.hop, usable)
	dst.sounds = dst.frame.cut(e.history, 0, usable)
}

// cutOff reports whether the latest audio is digital silence. The edge of that would pass for an onset at no delay.
func (e *frontEnd) cutOff() bool {
	const samples = 16
	for m := range e.mics {
		if vec.Peak(e.history.Last(m, samples)) > 0 {
			return false
		}
	}
	return true
}

func (e *frontEnd) reset() {
	e.dry.Forget()
	e.history.Clear()
	e.onsets.reset()
	e.mel.reset()
	e.locator.wiring = wiring{}
}
