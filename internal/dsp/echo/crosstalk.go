package echo

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Ratios of a microphone's power to a reference's.
const (
	// A reference this much fainter is a trace of the microphone if it also has the same wave at the same moment.
	// An echo comes later, and the room changes it.
	copyRatio = 100

	// One this much fainter is a trace of something, if it is also under faintPower. It takes
	// wildestRatio once it has been seen to come first.
	wildRatio, wildestRatio = 3e3, 3e4
)

// Powers, with full scale at 1.
const (
	faintPower   = 1e-6
	loudestTrace = 3e-5
)

const (
	sameWave    = 0.8 // The squared correlation of a copy.
	overTrace   = 4   // Playback has this many times the power of the loudest recent trace,
	traceFadeDB = 0.3 // which is forgotten by this much in a second.
)

// A crosstalkDetector tells when the references hold only a trace of what the microphones hear, as from a
// shared cable or converter. The filters would learn to cancel the talker with that.
type crosstalkDetector struct {
	*grid
	trace  float64 // The power of the loudest recent trace.
	played int     // Frames for which playback still has a strong echo.
	faint  bool    // Playback has proved to be as faint as a trace.
	slope  []float32
}

func newCrosstalkDetector(g *grid) *crosstalkDetector {
	return &crosstalkDetector{grid: g, slope: make([]float32, g.partition-1)}
}

// hear follows the end of a hop. It reports whether there has been only crosstalk for as long as an echo lasts.
func (d *crosstalkDetector) hear(line *delayLine, mics []*microphone) bool {
	var reference []float32
	loudest := -1.0
	for r := range d.References {
		if x := line.recent(r, 0, d.partition); meanPower(x) > loudest {
			reference, loudest = x, meanPower(x)
		}
	}
	d.trace *= math.Pow(10, -traceFadeDB*d.hopSeconds()/10)
	d.played = max(0, d.played-d.hop)
	for m := 0; m < len(mics) && d.trace < loudest && loudest < loudestTrace; m++ {
		if d.isTrace(reference, loudest, mics[m].heard()) {
			d.trace = loudest
		}
	}
	if loudest > overTrace*max(d.trace, faintPower) {
		d.played = int(line.delay) + d.size
	}
	return d.played == 0 && loudest < overTrace*d.trace
}

// disprove is called when what passed for crosstalk is found to come well before the microphones' sound.
func (d *crosstalkDetector) disprove() { d.trace, d.faint = 0, true }

func (d *crosstalkDetector) isTrace(reference []float32, power float64, heard []float32) bool {
	switch ratio := meanPower(heard) / power; {
	case ratio < copyRatio:
		return false
	case (ratio > wildestRatio || ratio > wildRatio && !d.faint) && power < faintPower && d.played == 0: // Playback echoes after its end.
		return true
	}
	copy(d.slope, heard[1:]) // A capacitance passes the wave's slope.
	vec.MulAdd(d.slope, heard, -1)
	return isCopy(reference, heard) || isCopy(reference[1:], d.slope)
}

func meanPower(x []float32) float64 { return float64(vec.Dot(x, x)) / float64(len(x)) }

func isCopy(a, b []float32) bool {
	shared := float64(vec.Dot(a, b))
	return shared*shared > sameWave*float64(vec.Dot(a, a))*float64(vec.Dot(b, b))
}
