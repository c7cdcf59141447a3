package health

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/framer"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	gatePeriod = 0.008 // Seconds between decisions.
	gateRamp   = 0.002 // Seconds that a gate takes to move.
	gateWarmUp = 60    // Periods of sound before the level is trusted.
	gateMemory = 500   // Periods of sound that the level spans.

	// On a channel that shares no sound, a clap or a drum looks the same as a fault. So for gateDoubt periods
	// it is only held down, to doubtRatio times the usual energy.
	gateDoubt, doubtRatio = 30, 4
)

// A Gate mutes a microphone that bursts into loud white noise which no other microphone hears. It
// bridges the time that the Monitor and the learner need to bring a filter without that microphone.
type Gate struct {
	period  *framer.Framer
	ramp    float32 // Change of gain per frame.
	longest int     // Periods for which one burst is muted.

	usual level.Usual // Energy per period of the loudest microphone.
	mics  []gated
}

type gated struct {
	energy, gain   float32
	target         float32 // The gain during a burst.
	suspect, alone bool
	burst          int // Periods so far.
}

// NewGate returns a Gate that mutes at most the first hold frames of a burst.
func NewGate(rate, mics, hold int) *Gate {
	period := int(gatePeriod * float64(rate))
	g := &Gate{period: framer.New(mics, period), ramp: 1 / (gateRamp * float32(rate)), longest: hold / period}
	for range mics {
		g.mics = append(g.mics, gated{gain: 1})
	}
	return g
}

// SetAlone says whether a microphone is known to share no sound with the others.
func (g *Gate) SetAlone(m int, alone bool) { g.mics[m].alone = alone }

// Muted reports whether a microphone is being muted.
func (g *Gate) Muted(m int) bool { return g.mics[m].burst > 0 && g.mics[m].burst <= g.longest }

// Process mutes mics in place, and marks those that it muted.
func (g *Gate) Process(mics audio.Block, marks []Marks) {
	for done := 0; done < mics.Frames(); {
		n := min(mics.Frames()-done, g.period.Room())
		complete := g.period.Add(mics, done, n)
		for m := range g.mics {
			mic := &g.mics[m]
			if g.Muted(m) {
				marks[m].muted = true
				mic.fade(mics[m][done:done+n], mic.target, g.ramp)
			} else if mic.gain < 1 {
				mic.fade(mics[m][done:done+n], 1, g.ramp)
			}
		}
		if complete {
			g.decide()
		}
		done += n
	}
}

func (mic *gated) fade(samples []float32, target, slope float32) {
	for i := range samples {
		mic.gain = max(mic.gain-slope, min(mic.gain+slope, target))
		samples[i] *= mic.gain
	}
}

func (g *Gate) decide() {
	const overLevel, overOthers = 2, 4 // Ratios of energy.
	var loudestSound float32
	usual := float32(g.usual.Value)
	for m, x := range g.period.Block {
		mic := &g.mics[m]
		mic.energy = vec.Dot(x, x)
		if mic.burst > 0 {
			mic.suspect = mic.energy > usual/overLevel && white(x, mic.energy, 4)
		} else {
			mic.suspect = g.usual.Weight >= gateWarmUp && mic.energy > overLevel*usual && white(x, mic.energy, 1.4)
		}
		if !mic.suspect {
			loudestSound = max(loudestSound, mic.energy)
		}
	}
	for m := range g.mics {
		mic := &g.mics[m]
		if mic.suspect && (mic.burst > 0 || mic.energy > overOthers*loudestSound && g.uncorrelated(m)) {
			mic.burst++
			mic.target = 0
			if mic.alone && mic.burst <= gateDoubt {
				mic.target = float32(math.Sqrt(float64(min(1, doubtRatio*usual/mic.energy))))
			}
		} else {
			mic.burst = 0
			loudestSound = max(loudestSound, mic.energy)
		}
	}
	g.usual.Hear(float64(loudestSound), 1, gateMemory)
}

// white reports whether x's first autocorrelations are at most tolerance times as strong as white
// noise shows by chance (Box and Pierce, 1970). The hiss of a consonant is far more coloured.
func white(x []float32, energy, tolerance float32) bool {
	const lags = 16
	var sum float32
	for lag := 1; lag <= lags && sum*float32(len(x)) <= tolerance*lags; lag++ {
		r := vec.Dot(x[lag:], x) / energy
		sum += r * r
	}
	return sum*float32(len(x)) <= tolerance*lags
}

// uncorrelated reports whether some other microphone has sound, and none is correlated with microphone m.
func (g *Gate) uncorrelated(m int) bool {
	const chance = 0.1 // Squared correlation.
	others := false
	for other, x := range g.period.Block {
		if other == m || g.mics[other].energy == 0 {
			continue
		}
		others = true
		if r := vec.Dot(x, g.period.Block[m]); r/g.mics[m].energy*r > chance*g.mics[other].energy {
			return false
		}
	}
	return others
}
