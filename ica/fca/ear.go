package fca

import (
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A hearing is what the audio since the last judgement holds, whoever is in the room.
type hearing struct {
	frame     *frame
	sounds    bool       // It is more than digital silence.
	held      bool       // There is damaged audio in reach, or learning is frozen.
	sightings []sighting // One for each sum of onsets. Those that came from nowhere have no weight.
}

// sound returns the frame, or nil if it is digital silence.
func (h *hearing) sound() *frame {
	if !h.sounds {
		return nil
	}
	return h.frame
}

// An ear makes hearings. It needs nothing of the scene, so it can run ahead of the listener.
type ear struct {
	*plan
	history   *stft.History
	transform *stft.Transform

	onsets  *onsets
	unheard int // Samples since their last frame.
	locator *locator

	held int // Judgements.
}

// newEar returns one whose history reaches back by a frame and some more samples.
func newEar(p *plan, more int) *ear {
	e := &ear{plan: p, history: stft.NewHistory(p.mics, p.size+more), transform: stft.New(p.size), onsets: newOnsets(p)}
	e.locator = newLocator(p.mics, e.onsets.hop, p.rate)
	return e
}

func (e *ear) newHearing() hearing {
	return hearing{frame: newFrame(e.mics, e.transform, e.analysis), sightings: make([]sighting, 0, e.judgeHops*e.hop/e.onsets.hop+1)}
}

// hold keeps the listener from learning from the present.
func (e *ear) hold() { e.held = e.judgements(learnLag + float64(e.size)/e.rate) }

// hear takes in the hops that have been added to history since the last judgement.
func (e *ear) hear(dst *hearing, usable []bool) {
	dst.held, dst.sightings = e.held > 0, dst.sightings[:0]
	e.held = max(0, e.held-1)
	for e.unheard += e.judgeHops * e.hop; e.unheard >= e.onsets.hop; {
		e.unheard -= e.onsets.hop
		if !dst.held && e.onsets.hear(e.history, e.unheard, usable) && !e.cutOff() {
			dst.sightings = append(dst.sightings, e.locator.locate(e.onsets.sum))
		}
	}
	dst.sounds = dst.frame.cut(e.history, 0, usable)
}

// cutOff reports whether the latest audio is digital silence. The edge of that would pass for an onset at no delay.
func (e *ear) cutOff() bool {
	const samples = 16
	for m := range e.mics {
		if vec.Peak(e.history.Last(m, samples)) > 0 {
			return false
		}
	}
	return true
}

func (e *ear) reset() {
	e.history.Clear()
	e.onsets.reset()
	e.locator.wiring = wiring{}
}
