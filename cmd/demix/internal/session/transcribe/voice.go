package transcribe

import (
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/model/mel"
	"github.com/demix-audio/demix/internal/model/speech"
)

const (
	// Speech under faintShare of the talker's recent peak is the room's echo.
	faintShare, ownSeconds = 0.003, 1

	// Speech under leakShare both of that peak and of another track's is the other's leakage.
	leakShare, othersSeconds = 0.03, 0.15
)

// A voiceDetector tells, within a turn, the talker's own speech from its pauses.
type voiceDetector struct {
	analyser    *mel.Analyser
	network     *speech.Detector
	probability float32
	own, others level.Peak // Energy in a tick.
}

func newVoiceDetector(rate int) *voiceDetector {
	return &voiceDetector{analyser: mel.NewAnalyser(rate), network: speech.New()}
}

func (d *voiceDetector) reset() {
	d.analyser.Reset()
	d.network.Reset()
	d.probability, d.own, d.others = 0, 0, 0
}

// hear takes a tick, and the most energy that another track has in it.
func (d *voiceDetector) hear(tick []float32, others float64) bool {
	for frame, rest := d.analyser.Next(tick); frame != nil; frame, rest = d.analyser.Next(rest) {
		d.probability = d.network.Step(frame)
	}
	energy := float64(vec.Dot(tick, tick))
	d.own.Follow(energy, level.Decay(tickSeconds, ownSeconds))
	d.others.Follow(others, level.Decay(tickSeconds, othersSeconds))
	return d.probability > 0.5 && energy > faintShare*float64(d.own) && energy > leakShare*float64(min(d.own, d.others))
}
