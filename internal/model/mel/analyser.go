package mel

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// The range of rates, in samples a second.
const (
	minRate = 1000
	maxRate = 768000
)

// An Analyser makes the frames of one stream. Frame i ends (i+1)·FrameSeconds into the stream, to within
// a sample, whatever the lengths of the calls.
type Analyser struct {
	rate      int
	transform *fft.Real
	bank      *Filterbank
	taper     []float32

	recent []float32 // A ring, as long as the taper.
	oldest int
	due    int // Thousandths of a sample until the next frame.

	tapered, re, im []float32
	frame           Frame
}

// NewAnalyser returns an Analyser for a rate in samples a second. It panics unless that is from 1000 to 768000.
func NewAnalyser(rate int) *Analyser {
	if rate < minRate || rate > maxRate {
		panic(fmt.Sprintf("mel: rate is %d, need %d to %d", rate, minRate, maxRate))
	}
	window := (2*frameMilliseconds*rate + 500) / 1000
	size := 1 << bits.Len(uint(window-1))
	a := &Analyser{
		rate:      rate,
		transform: fft.New(size),
		bank:      NewFilterbank(size/2, float64(rate)/float64(size)),
		taper:     make([]float32, window),
		recent:    make([]float32, window),
		tapered:   make([]float32, size),
		re:        make([]float32, size/2),
		im:        make([]float32, size/2),
	}
	// A Hann window's mean square is 3/8, and half of the spectrum is left out.
	scale := math.Sqrt(2 / (float64(size) * float64(window) * 3 / 8))
	for i := range a.taper {
		a.taper[i] = float32(scale * (1 - math.Cos(2*math.Pi*float64(i)/float64(window))) / 2)
	}
	a.Reset()
	return a
}

// Reset starts a new stream, with silence before it.
func (a *Analyser) Reset() {
	clear(a.recent)
	a.oldest, a.due = 0, frameMilliseconds*a.rate
}

// Next takes samples until a frame is complete, and returns it with the samples that are left. If they
// run out first, the frame is nil. The frame is valid until the next call.
//
//	for frame, rest := a.Next(samples); frame != nil; frame, rest = a.Next(rest) {
func (a *Analyser) Next(samples []float32) (frame *Frame, rest []float32) {
	n := min(len(samples), a.due/1000)
	wrapped := samples[copy(a.recent[a.oldest:], samples[:n]):n]
	copy(a.recent, wrapped)
	a.oldest = (a.oldest + n) % len(a.recent)
	a.due -= 1000 * n
	if a.due >= 1000 {
		return nil, nil
	}
	a.due += frameMilliseconds * a.rate
	a.analyse()
	return &a.frame, samples[n:]
}

func (a *Analyser) analyse() {
	older := len(a.recent) - a.oldest
	vec.Mul(a.tapered[:older], a.recent[a.oldest:], a.taper)
	vec.Mul(a.tapered[older:len(a.taper)], a.recent, a.taper[older:])
	a.transform.Forward(a.re, a.im, a.tapered)
	power := a.re[:a.bank.bins]
	vec.SquaredMagnitude(power, power, a.im)
	a.bank.Frame(&a.frame, power)
}
