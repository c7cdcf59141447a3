package echo

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// guardSeconds is the time over which loudness is judged.
	guardSeconds = 0.05

	// slack is the share by which the output's power may exceed the microphone's: 1 dB. By chance, a
	// talker and the echo can cancel each other for a moment.
	slack = 0.26

	// headroom bounds the estimate, as a multiple of the microphone's recent peak.
	headroom = 2
)

// A guard holds back an estimate that would make its microphone louder, as when a loudspeaker is
// switched off.
type guard struct {
	fade                float64 // For each tick.
	heard, shared, echo float64 // Fading sums of mic², mic·estimate and estimate².
	peak                float32 // Of the microphone, before this tick.
	from, to            float32 // The share of the estimate that is subtracted glides over this tick.
	bounded             [tick]float32
}

func newGuard(rate int) guard {
	return guard{fade: math.Exp(-tick / (guardSeconds * float64(rate))), from: 1, to: 1}
}

// subtract takes the estimate of the echo in heard off dst. They start at frame at of the tick.
func (g *guard) subtract(dst, heard, estimate []float32, at int) {
	if vec.Peak(estimate) > headroom*g.peak { // The sums would know only a tick later.
		for i, v := range estimate {
			bound := headroom * max(g.peak, heard[i], -heard[i])
			g.bounded[i] = min(max(v, -bound), bound)
		}
		estimate = g.bounded[:len(estimate)]
	}
	if g.from == g.to {
		vec.MulAdd(dst, estimate, -g.to)
		return
	}
	for i, v := range estimate {
		dst[i] -= v * (g.from + (g.to-g.from)*float32(at+i+1)/tick)
	}
}

// judge takes a whole tick, and sets the greatest share that keeps the output within the slack.
func (g *guard) judge(heard, estimate []float32) {
	if peak := vec.Peak(heard); peak == 0 {
		g.peak = 0 // A muted microphone stays silent.
	} else {
		g.peak = max(float32(g.fade)*g.peak, peak)
	}
	g.heard = g.fade*g.heard + float64(vec.Dot(heard, heard))
	g.shared = g.fade*g.shared + float64(vec.Dot(heard, estimate))
	g.echo = g.fade*g.echo + float64(vec.Dot(estimate, estimate))
	g.from, g.to = g.to, 1
	if allowed := slack * g.heard; g.echo-2*g.shared > allowed && g.echo > 0 {
		g.to = float32((g.shared + math.Sqrt(g.shared*g.shared+allowed*g.echo)) / g.echo)
	}
}
