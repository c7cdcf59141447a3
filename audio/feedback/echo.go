package feedback

import (
	"math"
	"math/bits"

	"github.com/demix-audio/demix/internal/kernel/fft"
)

// Times in seconds.
const (
	windowTime = 0.064 // The newest audio, which is compared with the past.
	minLag     = 0.048 // A voice's pitch has moved on by then, and a howl's has not.
	maxLag     = 0.4   // The longest way round from speaker to speaker.
)

// An echoFinder measures how well the newest audio repeats any earlier stretch.
type echoFinder struct {
	history                []float32 // Oldest first.
	window, minLag, maxLag int

	transform                    *fft.Real
	pastRe, pastIm, newRe, newIm []float32
	work                         []float32
}

func newEchoFinder(rate float64) *echoFinder {
	n := 1 << bits.Len(uint((windowTime+maxLag)*rate))
	half := func() []float32 { return make([]float32, n/2) }
	return &echoFinder{
		history: make([]float32, n), work: make([]float32, n), transform: fft.New(n),
		window: int(windowTime * rate), minLag: int(minLag * rate), maxLag: int(maxLag * rate),
		pastRe: half(), pastIm: half(), newRe: half(), newIm: half(),
	}
}

// measure adds samples, and returns the newest window's power and the greatest share of it, from 0
// to 1, that one earlier window explains.
func (e *echoFinder) measure(samples []float32) (power, repeated float64) {
	n := len(e.history)
	copy(e.history, e.history[len(samples):])
	copy(e.history[n-len(samples):], samples)
	start := n - e.window
	newest := energy(e.history[start:])
	if newest < silence*float64(e.window) {
		return 0, 0
	}

	e.correlate()
	past := energy(e.history[start-e.minLag:][:e.window])
	for at := start - e.minLag; at > start-e.maxLag; at-- {
		// The share is at most 1, so a past far fainter than the present holds only rounding errors.
		if c := float64(e.work[at]) / float64(n); past > 1e-6*newest && c*c > repeated*past {
			repeated = c * c / past
		}
		entering, leaving := float64(e.history[at-1]), float64(e.history[at-1+e.window])
		past += entering*entering - leaving*leaving
	}
	return newest / float64(e.window), math.Min(1, repeated/newest)
}

// correlate sets work[i] to n times the product of the newest window and the one that starts at i.
func (e *echoFinder) correlate() {
	clear(e.work)
	copy(e.work, e.history[len(e.history)-e.window:])
	e.transform.Forward(e.newRe, e.newIm, e.work)
	e.transform.Forward(e.pastRe, e.pastIm, e.history)
	e.pastRe[0] *= e.newRe[0] // Bin 0 packs two real terms.
	e.pastIm[0] *= e.newIm[0]
	for k := 1; k < len(e.pastRe); k++ {
		re, im := e.pastRe[k], e.pastIm[k]
		e.pastRe[k], e.pastIm[k] = re*e.newRe[k]+im*e.newIm[k], im*e.newRe[k]-re*e.newIm[k]
	}
	e.transform.Inverse(e.work, e.pastRe, e.pastIm)
}

func energy(x []float32) (sum float64) {
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}
