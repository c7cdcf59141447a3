package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/speech"
)

// A speechSensor runs the speech model on the loudest microphone, so its cost does not grow with the talkers.
type speechSensor struct {
	analyser *mel.Analyser
	detector *speech.Detector
	lag      int // Samples by which it stays behind, to be in time with the middle of a long frame.

	mic    int
	energy [mostMics]float32
	keep   float32
	latest speechState
}

// A speechState is what the speech model made of the latest audio.
type speechState struct {
	probability float32
	shares      [mel.Bands]float32 // Of each band's power.
}

func newSpeechSensor(p *plan) *speechSensor {
	s := &speechSensor{
		analyser: mel.NewAnalyser(int(math.Round(p.rate))), detector: speech.New(), keep: float32(level.Decay(p.updateSeconds(), latelySeconds)),
	}
	if p.spec.Offline {
		s.lag = p.size / 4
	}
	return s
}

// observe takes the last samples of a history.
func (s *speechSensor) observe(dst *observation, history *stft.History, samples int, usable []bool) {
	for m, ok := range usable {
		x := history.Last(m, samples)
		s.energy[m] = s.keep*s.energy[m] + vec.Dot(x, x)
		if !ok {
			s.energy[m] = 0
		}
	}
	for m := range usable {
		if s.energy[m] > closeLead*s.energy[s.mic] {
			s.mic = m
		}
	}
	dst.voice = dst.voice[:0]
	frame, rest := s.analyser.Next(history.Last(s.mic, s.lag+samples)[:samples])
	for ; frame != nil; frame, rest = s.analyser.Next(rest) {
		dst.voice = append(dst.voice, *frame)
		s.latest = speechState{s.detector.Step(frame), *s.detector.Shares()}
	}
	dst.speech = s.latest
}

func (s *speechSensor) reset() {
	s.analyser.Reset()
	s.detector.Reset()
	s.energy, s.latest = [mostMics]float32{}, speechState{}
}
