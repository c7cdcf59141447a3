package room

import (
	"math"
	"math/bits"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	pulseTaps   = 32
	pulsePhases = 256 // Arrival times are rounded to this fraction of a frame.

	// maxPiece is the longest piece of a response that one transform takes, in frames.
	maxPiece = 1 << 15

	// minTransform keeps short responses from being applied in tiny steps.
	minTransform = 2048
)

// pulses holds a band-limited impulse for each fractional delay.
var pulses = sync.OnceValue(func() resample.Sincs { return resample.NewSincs(pulseTaps, pulsePhases, 1) })

// addPulse adds an impulse that arrives pulseTaps/2 frames after the given one, if it fits in h.
func addPulse(h []float32, frame, gain float64) {
	at := int(math.Round((frame + 1) * pulsePhases))
	if first := at / pulsePhases; at >= 0 && first+pulseTaps <= len(h) {
		vec.MulAdd(h[first:first+pulseTaps], pulses().At(at%pulsePhases), float32(gain))
	}
}

// addFrom adds gain·x to dst from frame at on. What does not fit, at either end, is dropped.
func addFrom(dst []float32, at int, x []float32, gain float32) {
	if from, to := max(at, 0), min(at+len(x), len(dst)); from < to {
		vec.MulAdd(dst[from:to], x[from-at:], gain)
	}
}

// A convolver filters several inputs into each of several outputs, by overlap-add.
type convolver struct {
	transform *fft.Real
	signal    []float32
	x, y      audio.Block // Spectra: the real parts, then the imaginary ones.
	h         []audio.Block
}

// newConvolver returns a convolver whose results are at most the given number of frames long.
func newConvolver(inputs, outputs, frames int) *convolver {
	size := max(64, 1<<bits.Len(uint(frames-1)))
	c := &convolver{transform: fft.New(size), signal: make([]float32, size), x: audio.NewBlock(inputs, size), y: audio.NewBlock(1, size)}
	for range inputs {
		c.h = append(c.h, audio.NewBlock(outputs, size))
	}
	return c
}

func (c *convolver) forward(spectrum, samples []float32) {
	clear(c.signal[copy(c.signal, samples):])
	c.transform.Forward(spectrum, spectrum[len(spectrum)/2:], c.signal)
}

// load sets the responses from one input to the outputs.
func (c *convolver) load(input int, h audio.Block) {
	for m := range h {
		c.forward(c.h[input][m], h[m])
	}
}

// add adds the filtered inputs to dst from frame at on.
func (c *convolver) add(dst audio.Block, at int, inputs audio.Block) {
	var peak float32
	for _, x := range inputs {
		peak = max(peak, vec.Peak(x))
	}
	if peak == 0 {
		return
	}
	for k, x := range inputs {
		c.forward(c.x[k], x)
	}
	y, bins := c.y[0], len(c.signal)/2
	for m := range dst {
		clear(y)
		var dc, nyquist float32 // Bin 0 packs two real terms.
		for k, x := range c.x {
			h := c.h[k][m]
			vec.ComplexMulAdd(y[:bins], y[bins:], x, x[bins:], h, h[bins:])
			dc, nyquist = dc+x[0]*h[0], nyquist+x[bins]*h[bins]
		}
		y[0], y[bins] = dc, nyquist
		c.transform.Inverse(c.signal, y, y[bins:])
		addFrom(dst[m], at, c.signal, 1/float32(len(c.signal)))
	}
}

// addConvolved adds each input, filtered by its responses in h, to dst from frame at on.
func addConvolved(dst audio.Block, at int, inputs audio.Block, h ...audio.Block) {
	taps := h[0].Frames()
	piece := min(taps, maxPiece)
	c := newConvolver(len(inputs), len(dst), max(2*piece, minTransform))
	hop := len(c.signal) - piece
	for tap := 0; tap < taps; tap += piece {
		for k := range h {
			c.load(k, h[k].Slice(nil, tap, min(tap+piece, taps)))
		}
		for from := 0; from < inputs.Frames() && at+tap+from < dst.Frames(); from += hop {
			c.add(dst, at+tap+from, inputs.Slice(nil, from, min(from+hop, inputs.Frames())))
		}
	}
}

// addBlock adds src to dst.
func addBlock(dst, src audio.Block) {
	for m := range dst {
		vec.MulAdd(dst[m], src[m], 1)
	}
}

// energy returns the sum of squares of a channel, as the mean over channels.
func energy(b audio.Block) float64 { return power(b...) * float64(b.Frames()) }

// power returns the mean square of all samples.
func power(channels ...[]float32) float64 {
	sum, count := 0.0, 0
	for _, channel := range channels {
		for _, x := range channel {
			sum += float64(x) * float64(x)
		}
		count += len(channel)
	}
	return sum / float64(count)
}

// Level returns the mean power of a sound in dB. As a Source's Level, it keeps the sound as loud as it is.
func Level(sound []float32) float64 { return 10 * math.Log10(power(sound)) }

func scale(b audio.Block, gain float64) {
	for _, channel := range b {
		vec.Scale(channel, channel, float32(gain))
	}
}

func amplitude(decibels float64) float64 { return math.Pow(10, decibels/20) }
