package stream

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/speech"
)

// In ticks.
const (
	// recogniseTicks is the longest that the model takes to know that a sound is speech.
	recogniseTicks = 15

	// The model runs on for restTicks after a sound, since it judges the next one better with that behind it.
	restTicks = 50

	// catchUpTicks is how much it then hears of what came before a new sound.
	catchUpTicks = 10
)

// Speech starts at one probability and goes on down to the other.
const startProbability, stopProbability = 0.7, 0.5

// A speechModel runs the speech model on one track, and rests while there is nothing to judge.
type speechModel struct {
	speaks bool
	share  float64 // While it speaks: the part of the track's power that is speech.

	tick     int
	idle     int // Ticks since it was last wanted.
	analyser *mel.Analyser
	network  *speech.Detector
	power    mel.Frame
}

func newSpeechModel(rate int) *speechModel {
	return &speechModel{tick: rate / ticksPerSecond, idle: restTicks + 1, analyser: mel.NewAnalyser(rate), network: speech.New()}
}

// next ends a tick. recent holds the track's last catchUpTicks.
func (m *speechModel) next(recent []float32, wanted bool) {
	if wanted && m.idle > restTicks {
		m.analyser.Reset()
		m.network.Reset()
	} else {
		recent = recent[len(recent)-m.tick:]
	}
	m.idle++
	if wanted {
		m.idle = 0
	}
	if m.idle > restTicks {
		m.speaks = false
		return
	}
	for frame, rest := m.analyser.Next(recent); frame != nil; frame, rest = m.analyser.Next(rest) {
		m.step(frame)
	}
}

func (m *speechModel) step(frame *mel.Frame) {
	probability := m.network.Step(frame)
	m.speaks = probability > startProbability || m.speaks && probability > stopProbability
	if m.speaks {
		power := m.power[:]
		vec.Scale(power, frame[:], math.Log2E)
		plane.Exp2(power, power)
		m.share = float64(vec.Dot(power, m.network.Shares()[:]) / plane.Sum(power))
	}
}
