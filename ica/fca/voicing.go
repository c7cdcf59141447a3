package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	lowestPitchHz, highestPitchHz = 70, 400
	bassHz                        = 1000
	harmonicsHz                   = 2000 // A voice's harmonics are regular up to here.
)

// A voicing tells a voice from clicks and clatter, by the harmonics that make a peak in its cepstrum.
type voicing struct {
	transform         *stft.Transform
	taper, log, zeros []float32
	bass              int // Bins.
	from, to          int // Periods, in samples.
}

func newVoicing(p *plan) *voicing {
	v := &voicing{
		transform: stft.New(p.size), taper: plane.New(p.bins), log: plane.New(p.bins), zeros: plane.New(p.bins),
		bass: p.wholeBins(bassHz), from: int(p.rate / highestPitchHz), to: int(p.rate / lowestPitchHz),
	}
	bins := p.wholeBins(harmonicsHz)
	for bin := range bins {
		v.taper[bin] = float32(stft.Rise(bin, bins/12) * stft.Rise(bins-bin, bins/2))
	}
	vec.Scale(v.taper, v.taper, 0.5/plane.Sum(v.taper))
	return v
}

// measure returns how far the cepstrum of a share of a spectrum, over the noise, peaks above its own RMS.
// It is zero unless the bass holds much of that share, as it does of a vowel.
func (v *voicing) measure(power, share, noise []float32) float32 {
	vec.Mul(v.log, power, share)
	if vec.Dot(v.log[:v.bass], share[:v.bass]) < leastBass*vec.Dot(v.log, share) {
		return 0
	}
	plane.Div(v.log, v.log, noise)
	plane.Affine(v.log, v.log, 1, 1)
	plane.Log2(v.log, v.log)
	mean := 2 * vec.Dot(v.log, v.taper)
	plane.Affine(v.log, v.log, 1, -mean)
	vec.Mul(v.log, v.log, v.taper)
	cepstrum := v.transform.Inverse(v.log, v.zeros)[v.from:v.to]
	return slices.Max(cepstrum) / sqrt(vec.Dot(cepstrum, cepstrum)/float32(len(cepstrum))+leastRipple*leastRipple)
}
