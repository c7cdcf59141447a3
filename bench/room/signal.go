package room

import (
	"math"
	"math/bits"
	"sync"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/fft"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	pulseTaps   = 32
	pulsePhases = 256 // Arrival times are rounded to this fraction of a frame.

	// maxPiece is the longest piece of a response that one transform takes, in frames.
	maxPiece = 1 << 15
)

// pulses holds a Hann-windowed sinc for each fractional delay.
var pulses = sync.OnceValue(func() audio.Block {
	table := audio.NewBlock(pulsePhases, pulseTaps)
	for phase, pulse := range table {
		for i := range pulse {
			pulse[i] = 1
			if x := math.Pi * (float64(i-pulseTaps/2) - float64(phase)/pulsePhases); x != 0 {
				pulse[i] = float32(math.Sin(x) / x * (0.5 + 0.5*math.Cos(x/(pulseTaps/2+1))))
			}
		}
	}
	return table
})

// addPulse adds an impulse that arrives pulseTaps/2 frames after the given one, if it fits in h.
func addPulse(h []float32, frame, gain float64) {
	at := int(math.Round(frame * pulsePhases))
	if first := at / pulsePhases; at >= 0 && first+pulseTaps <= len(h) {
		vec.MulAdd(h[first:first+pulseTaps], pulses()[at%pulsePhases], float32(gain))
	}
}

// addConvolved adds x, filtered by each channel of h, to that channel of dst from frame at on.
// What does not fit is dropped.
func addConvolved(dst audio.Block, at int, x []float32, h audio.Block) {
	piece := min(h.Frames(), maxPiece)
	size := 2 << bits.Len(uint(piece-1))
	hop, bins := size-piece, size/2
	transform := fft.New(size)
	signal := make([]float32, size)
	hRe, hIm := audio.NewBlock(len(h), bins), audio.NewBlock(len(h), bins)
	xRe, xIm, yRe, yIm := make([]float32, bins), make([]float32, bins), make([]float32, bins), make([]float32, bins)
	forward := func(re, im, samples []float32, limit int) {
		clear(signal[copy(signal[:limit], samples):])
		transform.Forward(re, im, signal)
	}

	for tap := 0; tap < h.Frames(); tap += piece {
		for m := range h {
			forward(hRe[m], hIm[m], h[m][tap:], piece)
		}
		for from := 0; from < len(x) && at+tap+from < dst.Frames(); from += hop {
			forward(xRe, xIm, x[from:], hop)
			for m := range h {
				clear(yRe)
				clear(yIm)
				vec.ComplexMulAdd(yRe, yIm, xRe, xIm, hRe[m], hIm[m])
				yRe[0], yIm[0] = xRe[0]*hRe[m][0], xIm[0]*hIm[m][0] // Bin 0 packs two real terms.
				transform.Inverse(signal, yRe, yIm)
				out := dst[m][at+tap+from:]
				vec.MulAdd(out[:min(len(out), size)], signal, 1/float32(size))
			}
		}
	}
}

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
