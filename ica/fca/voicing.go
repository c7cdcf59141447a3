package fca

import (
	"slices"

	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A voicing tells a vowel from clicks and clatter. It has harmonics, which make a peak in its cepstrum.
// So do first echoes and ringing, but those stay where they are while pitch moves, and a click does not fill its frame.
type voicing struct {
	transform         *stft.Transform
	taper, log, zeros []float32
	masked            plane.Set // A complex number.
	from, to          int       // Periods, in samples.
	novel             []float32 // The last cepstrum between those, less its source's timbre.
}

func newVoicing(p *plan) *voicing {
	v := &voicing{
		transform: stft.New(p.size), taper: plane.New(p.bins), log: plane.New(p.bins), zeros: plane.New(p.bins), masked: plane.NewSet(2, p.bins),
		from: int(p.rate / highestPitchHz), to: int(p.rate / lowestPitchHz),
	}
	bins := p.wholeBins(harmonicsHz)
	for bin := range bins {
		v.taper[bin] = float32(stft.Rise(bin, bins/12) * stft.Rise(bins-bin, bins/2))
	}
	vec.Scale(v.taper, v.taper, 0.5/plane.Sum(v.taper))
	return v
}

// measure returns the power over the noise of a share of a frame, in the band of harmonics, and how far its
// cepstrum, less a timbre, peaks above its own RMS. For a click, that is zero.
func (v *voicing) measure(f *frame, mic int, share, noise []float32, usual *timbre) (power, peak float32) {
	vec.Mul(v.log, share, v.taper)
	kurtosis := v.kurtosis(f.x.Numbers(mic, mic+1), v.log)
	vec.Mul(v.log, f.power, share)
	plane.Div(v.log, v.log, noise)
	power = 2 * vec.Dot(v.log, v.taper)
	plane.Affine(v.log, v.log, 1, 1)
	plane.Log2(v.log, v.log)
	plane.Affine(v.log, v.log, 1, -2*vec.Dot(v.log, v.taper))
	vec.Mul(v.log, v.log, v.taper)
	v.novel = v.transform.Inverse(v.log, v.zeros)[v.from:v.to]
	vec.MulAdd(v.novel, usual.cepstrum, -1)
	if kurtosis > mostKurtosis {
		return power, 0
	}
	return power, slices.Max(v.novel) / sqrt(vec.Dot(v.novel, v.novel)/float32(len(v.novel))+leastRipple*leastRipple)
}

// A timbre is the mean cepstrum of a source.
type timbre struct {
	cepstrum []float32 // From the shortest period of a voice on.
	seconds  float64   // Behind it.
}

// add takes in what was novel about a frame.
func (t *timbre) add(novel []float32, seconds float64) {
	t.seconds = min(t.seconds+seconds, timbreMemory)
	vec.MulAdd(t.cepstrum[:len(novel)], novel, float32(seconds/(flatSeconds+t.seconds)))
}

func (t *timbre) forget() {
	clear(t.cepstrum)
	t.seconds = 0
}

// kurtosis returns that of the waveform of a share of a spectrum. It is about 4.5 for windowed noise.
func (v *voicing) kurtosis(x plane.Set, share []float32) float32 {
	v.masked.SetScaled(x, share)
	wave := v.transform.Inverse(v.masked.Complex(0))
	vec.Scale(wave, wave, 1/(vec.Peak(wave)+floor.Silence))
	vec.Mul(wave, wave, wave)
	vec.Scale(wave, wave, 1/(plane.Sum(wave)+floor.Silence))
	return vec.Dot(wave, wave) * float32(len(wave))
}
