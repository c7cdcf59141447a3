package recording

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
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

// dropSteady clears the bins of x in which neither x nor y has changed.
func (p *pair) dropSteady() {
	xLimit, yLimit := p.refSteady.limit, p.otherSteady.limit
	for k := range p.bins {
		if powerOf(p.x, k) <= xLimit[k] && powerOf(p.y, k) <= yLimit[k] {
			p.x.Re[k], p.x.Im[k] = 0, 0
		}
	}
}

func powerOf(s xcorr.Spectrum, bin int) float32 { return s.Re[bin]*s.Re[bin] + s.Im[bin]*s.Im[bin] }

// measureSteady makes s that of a file's stretch around a time. It uses up x.
func (p *pair) measureSteady(s *steadySpectrum, from *proxy, t float64) {
	stretch := int(max(0, min(t, from.seconds()-steadySeconds/2)) / steadySeconds)
	if s.limit != nil && s.stretch == stretch {
		return
	}
	least := make([][steadyRank]float32, p.bins) // Rising.
	for k := range least {
		for i := range steadyRank {
			least[k][i] = math.MaxFloat32
		}
	}
	start := float64(stretch * steadySeconds)
	step := min(steadySeconds, from.seconds()-start) / steadyFrames
	for frame := range steadyFrames {
		p.read(p.samples, from, int64((start+(float64(frame)+0.5)*step)*analysisRate)-frameSize/2)
		if vec.Peak(p.samples) == 0 {
			continue
		}
		p.frames.Transform(p.x, p.samples, p.taper)
		for k := range least {
			power := powerOf(p.x, k)
			for i, kept := range least[k] {
				least[k][i], power = min(kept, power), max(kept, power)
			}
		}
	}
	s.stretch, s.limit = stretch, make([]float32, p.bins)
	for k := range s.limit {
		for _, near := range least[max(0, k-steadyBins):min(p.bins, k+steadyBins+1)] {
			if power := near[steadyRank-1]; power < math.MaxFloat32 { // Otherwise it is nearly all digital silence.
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
