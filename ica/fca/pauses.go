package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
)

// pauses follows how often all sound stops. Where it never does, there may be sources that no place accounts for:
// music has few onsets, and hides those of a voice.
type pauses struct {
	share    level.Mean // Of the time.
	quietFor float64    // Seconds.

	power, floor level.Mean // In the band.
}

// hear takes an update's frame, or nil for digital silence.
func (p *pauses) hear(s *scene, f *frame) {
	p.quietFor += s.updateSeconds()
	if f != nil {
		power, floor := float64(plane.Sum(s.band.of(f.power))), float64(plane.Sum(s.band.of(s.floor.Power)))
		p.power.Add(power, s.updateSeconds(), exchangeSeconds)
		p.floor.Add(floor, s.updateSeconds(), wordSeconds)
		if power > 2*floor {
			p.quietFor = 0
		}
	}
	memory := 2.0 * exchangeSeconds
	if s.spec.Offline {
		memory = math.Inf(1)
	}
	if s.floor.Heard() > turnSeconds { // At first, any sound is at the floor.
		p.share.Add(indicator(p.quietFor > reviewSeconds), s.updateSeconds(), memory)
	}
}

// lacking reports whether there have hardly been any.
func (p *pauses) lacking() bool { return p.share.Weight > 1 && p.share.Value < leastPaused }

// filled reports whether loud sound fills them. That shows sooner, since one person too can go on for many seconds.
func (p *pauses) filled() bool { return p.lacking() && p.floor.Value > fillingFloor*p.power.Value }
