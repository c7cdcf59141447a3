package fca

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/level"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// sensitivities are the amplitudes, up to 1, by which microphones are taken to be turned down. The gains of a
// position leave them out, so that someone is loudest at the microphone that they are close to.
type sensitivities [mostMics]float32

func evenSensitivities() (s sensitivities) {
	for m := range s {
		s[m] = 1
	}
	return s
}

// A balance finds the sensitivities. The room's noise and the last of its echoes are equally loud everywhere, so a microphone that is
// turned down is fainter between words. So is one behind a gate or beside a hissing one, but only the first is never loud either.
type balance struct {
	sensitivities
	quiet [mostMics]level.Mean // Of the logarithm of each microphone's share of the power, between words.
	peaks [mostMics]level.Peak // Of its power,
	peak  level.Peak           // and of that of all.

	band                         band
	seconds, keepPeaks, keepPeak float64 // For each frame.
}

func newBalance(bins band, seconds float64) *balance {
	return &balance{
		sensitivities: evenSensitivities(), band: bins, seconds: seconds,
		keepPeaks: level.Decay(seconds, peakSeconds), keepPeak: level.Decay(seconds, turnSeconds),
	}
}

func (b *balance) hear(f *frame, usable []bool) {
	var powers [mostMics]float64
	var all float64
	for m := range usable {
		re, im := b.band.of(f.x.At(2*m)), b.band.of(f.x.At(2*m+1))
		powers[m] = float64(vec.Dot(re, re) + vec.Dot(im, im) + floor.Silence)
		all += powers[m]
	}
	b.peak.Follow(all, b.keepPeak)
	mostQuiet, mostPeak := math.Inf(-1), level.Peak(0)
	for m, ok := range usable {
		if !ok {
			continue
		}
		b.peaks[m].Follow(powers[m], b.keepPeaks)
		if all < betweenWords*float64(b.peak) {
			b.quiet[m].Add(math.Log(powers[m]/all), b.seconds, turnSeconds)
		}
		mostQuiet, mostPeak = max(mostQuiet, b.quiet[m].Value), max(mostPeak, b.peaks[m])
	}
	for m, ok := range usable {
		b.sensitivities[m] = 1
		if loud := float64(b.peaks[m] / mostPeak); ok && loud < usualImbalance {
			sure := b.quiet[m].Weight / (b.quiet[m].Weight + syllableSeconds)
			power := max(loud, math.Exp(sure*(b.quiet[m].Value-mostQuiet))) / usualImbalance
			b.sensitivities[m] = sqrt(float32(min(1, max(power, mostImbalance))))
		}
	}
}

func (b *balance) reset() {
	b.sensitivities, b.quiet, b.peaks, b.peak = evenSensitivities(), [mostMics]level.Mean{}, [mostMics]level.Peak{}, 0
}

// level takes the sensitivities out of a frame.
func (s *sensitivities) level(f *frame, mics int) {
	uneven := false
	for m, sensitivity := range s[:mics] {
		if sensitivity < 1 {
			x := f.x.Numbers(m, m+1)
			x.Mix(x, x, 1/sensitivity, 0)
			uneven = true
		}
	}
	if uneven {
		f.x.Power(f.power)
		plane.AtLeast(f.power, f.power, floor.Silence)
	}
}

// heard returns the gains of a position at the microphones as they are.
func (s *sensitivities) heard(p *position, mics int) (gains [mostMics]float32) {
	vec.Mul(gains[:mics], p.Gains[:mics], s[:mics])
	vec.Scale(gains[:mics], gains[:mics], 1/sqrt(vec.Dot(gains[:mics], gains[:mics])+floor.Silence))
	return gains
}

// rebalance takes new sensitivities, and keeps the places where they are.
func (s *scene) rebalance(now *sensitivities) {
	if *now == s.sensitivities {
		return
	}
	change := s.sensitivities.over(now, s.mics)
	for _, src := range s.placed() {
		src.rescale(&change, s.mics)
		s.findMics(src)
	}
	s.sensitivities = *now
}

func (s *sensitivities) over(other *sensitivities, mics int) (ratios sensitivities) {
	for m := range mics {
		ratios[m] = s[m] / other[m]
	}
	return ratios
}

// rescale multiplies the gains of a source's positions. What is kept beyond a scene has the sensitivities put back in.
func (l *learned) rescale(by *sensitivities, mics int) {
	l.place.Gains, l.anchor.Gains = by.heard(&l.place.position, mics), by.heard(&l.anchor.position, mics)
}
