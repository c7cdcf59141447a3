package echo

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// redundancy is how many bins, of this hop and the next, hold one independent measurement.
	redundancy = 4

	// The volume has been turned if a change of gain is this large, this many standard deviations, and
	// explains this share of the error's energy.
	leastTurn, turnSignificance, turnShare = 0.15, 5, 0.6

	// One hop changes the gain no further than these.
	deepestTurn, highestTurn = 0.1, 4
)

// A loudspeaker learns what all microphones share: the volume, the clock and the distortion. Each is
// a few numbers that every bin bears on, so they are known long before the filters could follow them.
type loudspeaker struct {
	*grid
	curveFit
	clock clock

	// change is the gain and delay that every filter must take on in this hop, if changed is set.
	change  spectrum
	changed bool
	lag     float64 // That delay, in frames. It starts as what the clock foresees.

	measurable bool // The microphone that was last measured had an estimate.

	echo, err       spectrum   // That estimate, and what it left.
	terms           []spectrum // That estimate, for each term of the curve.
	slope, weighted spectrum
	derivative      spectrum // -iω: what a frame of delay does, to first order.
}

func newLoudspeaker(g *grid) *loudspeaker {
	s := newSpectra(6, g.size)
	l := &loudspeaker{
		grid: g, curveFit: curveFit{curve: curve{1}, fade: math.Exp(-g.hopSeconds() / curveMemory)}, clock: newClock(g),
		change: s[0], echo: s[1], err: s[2], slope: s[3], weighted: s[4], derivative: s[5], terms: newSpectra(curveTerms, g.size),
	}
	for k := range g.bins {
		l.derivative.im()[k] = float32(-math.Pi * float64(k) / float64(g.bins))
	}
	return l
}

// speakerSteps is how many steps a loudspeaker learns in: one for each term of the curve, one for the error,
// and one to fit that.
const speakerSteps = curveTerms + 2

// learn takes a step in measuring one microphone. Nothing else may use the workspace between steps.
func (l *loudspeaker) learn(step int, w *workspace, played *playback, mic *microphone) {
	if step == 0 {
		l.measurable = mic.path.active && mic.informative()
		l.setChange(1, l.lag)
		clear(l.echo)
	}
	switch {
	case !l.measurable:
	case step < curveTerms:
		l.measureTerm(step, w, played, mic)
	case step == curveTerms:
		l.measureError(w, played, mic)
	default:
		gain := l.volume(w)
		if gain == 1 {
			l.lag += l.timing(w)
			gain = l.distortion(w)
		}
		l.setChange(gain, l.lag)
	}
}

// measureTerm sets one of the terms, and adds it to the estimate.
func (l *loudspeaker) measureTerm(term int, w *workspace, played *playback, mic *microphone) {
	clear(w.product)
	for i, filter := range mic.path.spectra {
		w.product.addProduct(filter, played.of(i).terms[term])
	}
	if l.changed {
		w.product.multiply(l.change, l.terms[term])
	}
	w.observe(l.terms[term], nil, w.product)
	vec.MulAdd(l.echo, l.terms[term], -l.curve[term])
}

// measureError also sets the workspace's weights.
func (l *loudspeaker) measureError(w *workspace, played *playback, mic *microphone) {
	w.observe(l.err, mic.heard(), nil)
	vec.MulAdd(l.err, l.echo, -1)
	blendPower(w.noise, mic.path.noise, l.err, noiseMemory)
	mic.path.weigh(w, played, w.noise)
	vec.Scale(w.weight, w.weight, 2*noiseWeight/redundancy)
}

// against readies dot for the weighted products of s with other spectra.
func (l *loudspeaker) against(w *workspace, s spectrum) {
	vec.Mul(l.weighted.re(), s.re(), w.weight)
	vec.Mul(l.weighted.im(), s.im(), w.weight)
}

func (l *loudspeaker) dot(s spectrum) float64 { return float64(vec.Dot(l.weighted, s)) }

// volume returns the factor by which the echo has suddenly changed, or 1.
func (l *loudspeaker) volume(w *workspace) float64 {
	l.against(w, l.echo)
	information, along := l.dot(l.echo), float64(vec.Dot(l.echo, l.err))
	step := l.dot(l.err) / (information + tiny)
	if math.Abs(step) > leastTurn && step*step*information > turnSignificance*turnSignificance &&
		along*along > turnShare*l.echo.energy(0, l.bins)*l.err.energy(0, l.bins) {
		return min(max(1+step, deepestTurn), highestTurn)
	}
	return 1
}

// timing returns the frames by which the echo lags, and takes that out of the error.
func (l *loudspeaker) timing(w *workspace) float64 {
	clear(l.slope)
	l.slope.addProduct(l.echo, l.derivative)
	l.against(w, l.slope)
	lag := l.clock.observe(l.dot(l.err), l.dot(l.slope))
	vec.MulAdd(l.err, l.slope, float32(-lag))
	return lag
}

// distortion improves the curve, and returns the gain that it leaves to the filters.
func (l *loudspeaker) distortion(w *workspace) float64 {
	var a normalEquations
	for i, z := range l.terms {
		l.against(w, z)
		a[i][curveTerms] = -l.dot(l.err) // The terms are negated, as observe leaves them.
		for j := range i + 1 {
			a[i][j] = l.dot(l.terms[j])
			a[j][i] = a[i][j]
		}
	}
	return l.step(a)
}

func (l *loudspeaker) setChange(gain, frames float64) {
	l.changed = gain != 1 || frames != 0
	if !l.changed {
		return
	}
	sin, cos := math.Sincos(-frames * math.Pi / float64(l.bins))
	re, im, z := l.change.re(), l.change.im(), complex(gain, 0)
	for k := range re {
		re[k], im[k] = float32(real(z)), float32(imag(z))
		z *= complex(cos, sin)
	}
	im[0] = float32(real(z))
}
