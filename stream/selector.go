package stream

import (
	"sync/atomic"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/stream/engine"
)

// Loudest selects whichever track is speaking, and any other sound while none is.
const Loudest = -1

// selectSeconds is how long a Selector takes to move to a track that was chosen by its number.
const selectSeconds = 0.02

// A Selector mixes any tracks down to one of them, and moves between them without clicks.
//
// A Separator knows better which of its own tracks is speaking: see [Selections].
type Selector struct {
	choice  atomic.Int64
	faders  []fade.Fader
	started bool

	clock    clock
	detector *detector
	lead     *lead
	voices   engine.Voices
}

// NewSelector returns a Selector that follows the Loudest of the given number of tracks.
func NewSelector(rate, tracks int) *Selector {
	s := &Selector{
		faders: fade.New(tracks, rate, selectSeconds), clock: clock{tick: rate / ticksPerSecond},
		detector: newDetector(rate, tracks), lead: newLead(rate, tracks), voices: engine.NewVoices(tracks),
	}
	s.choice.Store(Loudest)
	return s
}

// Select chooses a track, counting from 0, or Loudest. It panics if there is no such track.
func (s *Selector) Select(track int) {
	if track < Loudest || track >= len(s.faders) {
		panic("stream: no such track")
	}
	s.choice.Store(int64(track))
}

// Process writes the selected track to dst, which has as many frames as tracks.
func (s *Selector) Process(dst []float32, tracks audio.Block) {
	for done := 0; done < len(dst); {
		n, chosen := min(len(dst)-done, s.clock.room()), int(s.choice.Load())
		for k := range s.faders {
			on := k == chosen || chosen == Loudest && s.lead.faders[k].Target > 0
			s.faders[k].Open(on)
			if !s.started {
				s.faders[k].Jump(on)
			}
		}
		s.started = true
		fade.Mix(dst[done:done+n], s.faders, tracks, done)
		if chosen == Loudest {
			s.detector.history.Add(tracks, done, n)
		}
		if s.clock.advance(n) && chosen == Loudest {
			s.detector.judge(&s.voices)
			s.lead.follow(s.detector.maybeSpeech, s.voices.Sounding, s.detector.energy)
		}
		done += n
	}
}
