package recording

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// A bin's steady power is the steadyRank-th least in steadyFrames frames that are spread over steadySeconds.
	steadySeconds, steadyFrames, steadyRank = 8, 16, 3

	// Sound has changed when it has overSteady times that power, and that of the bins within steadyBins, to
	// which a tone may waver.
	overSteady, steadyBins = 8, 2
)

// A steadySpectrum is the power that a buzz, a drone or noise does not pass, in one stretch of a file.
type steadySpectrum struct {
	stretch int
	limit   []float32 // Nil until it is first needed.
}

// dropSteady clears the bins of x in which neither x nor y has changed. It uses up samples.
func (p *pair) dropSteady() {
	changed, other := p.samples[:frameSize/2], p.samples[frameSize/2:]
	vec.SquaredMagnitude(changed, p.x.Re, p.x.Im)
	vec.SquaredMagnitude(other, p.y.Re, p.y.Im)
	vec.MulAdd(changed, p.refSteady.limit, -1)
	vec.MulAdd(other, p.otherSteady.limit, -1)
	plane.Max(changed, changed, other)
	vec.Scale(changed, changed, math.MaxFloat32) // Any excess becomes 1.
	plane.Clamp(changed, changed, 0, 1)
	vec.Mul(p.x.Re, p.x.Re, changed)
	vec.Mul(p.x.Im, p.x.Im, changed)
}

func powerOf(s xcorr.Spectrum, bin int) float32 { return s.Re[bin]*s.Re[bin] + s.Im[bin]*s.Im[bin] }

// measureSteady makes s that of a file's stretch around a time. It uses up x.
func (p *pair) measureSteady(s *steadySpectrum, from *proxy, t float64) {
	stretch := int(max(0, min(t, from.seconds()-steadySeconds/2)) / steadySeconds)
	if s.limit != nil && s.stretch == stretch {
		return
	}
	least := plane.NewSet(steadyRank, frameSize/2) // Rising.
	for i := range steadyRank {
		plane.Fill(least.At(i), math.MaxFloat32)
	}
	start := float64(stretch * steadySeconds)
	step := min(steadySeconds, from.seconds()-start) / steadyFrames
	for frame := range steadyFrames {
		p.read(p.samples, from, int64((start+(float64(frame)+0.5)*step)*analysisRate)-frameSize/2)
		if vec.Peak(p.samples) == 0 {
			continue
		}
		p.frames.Transform(p.x, p.samples, p.taper)
		power, greater := p.x.Re, p.x.Im
		vec.SquaredMagnitude(power, p.x.Re, p.x.Im)
		for i := range steadyRank {
			plane.Max(greater, least.At(i), power)
			plane.Min(least.At(i), least.At(i), power)
			power, greater = greater, power
		}
	}
	s.stretch, s.limit = stretch, make([]float32, frameSize/2)
	for k := range p.bins {
		for _, power := range least.At(steadyRank - 1)[max(0, k-steadyBins):min(p.bins, k+steadyBins+1)] {
			if power < math.MaxFloat32 { // Otherwise it is nearly all digital silence.
				s.limit[k] = max(s.limit[k], overSteady*power)
			}
		}
	}
}

// isTonal reports whether a sighting rests on tones, which may swell or be switched on. They keep their
// phase at a wrong lag too.
func (p *pair) isTonal(s sighting) bool {
	const apart, coherent = 0.29, 4 // Seconds, off any usual beat; and the length of a sum of phases.
	near := math.Round(s.lag*analysisRate) / analysisRate
	sum := p.changingPhases(s.t, near)
	for _, lag := range []float64{near - apart, near + apart} {
		wrong := p.changingPhases(s.t, lag)
		for k := range p.bins {
			if powerOf(wrong, k) > coherent*coherent {
				clear(sum.Re[max(0, k-1):min(p.bins, k+2)])
				clear(sum.Im[max(0, k-1):min(p.bins, k+2)])
			}
		}
	}
	_, clarity := p.peak(sum)
	return clarity < minClarity
}

// changingPhases returns the sum of the phase differences in the window around a time, once a lag is undone,
// less those of steady sound.
func (p *pair) changingPhases(t, lag float64) xcorr.Spectrum {
	p.measureSteady(&p.refSteady, p.ref, t)
	p.measureSteady(&p.otherSteady, p.other, t+lag)
	sum := xcorr.NewSpectrum(p.bins)
	for _, seconds := range frameTimes {
		p.analyse(t+seconds, lag)
		p.dropSteady()
		sum.AddPhases(p.x, p.y, 0)
	}
	return sum
}
