package feedback

import (
	"math"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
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
	correlator             *xcorr.Correlator
}

func newEchoFinder(rate float64) *echoFinder {
	e := &echoFinder{window: int(windowTime * rate), minLag: int(minLag * rate), maxLag: int(maxLag * rate)}
	e.history = make([]float32, e.window+e.maxLag)
	e.correlator = xcorr.New(len(e.history))
	return e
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

	products := e.correlator.Correlate(e.history[start:], e.history)
	past := energy(e.history[start-e.minLag:][:e.window])
	for at := start - e.minLag; at > start-e.maxLag; at-- {
		// The share is at most 1, so a past far fainter than the present holds only rounding errors.
		if c := products.At(at); past > 1e-6*newest && c*c > repeated*past {
			repeated = c * c / past
		}
		entering, leaving := float64(e.history[at-1]), float64(e.history[at-1+e.window])
		past += entering*entering - leaving*leaving
	}
	return newest / float64(e.window), math.Min(1, repeated/newest)
}

func energy(x []float32) (sum float64) {
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}
