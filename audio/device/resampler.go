package device

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	resamplerTaps   = 16 // Short, since half of it is delay.
	resamplerPhases = 128
)

// A resampler reads audio at a speed close to 1 that may change with every call.
// Until the speed first differs from 1, it only delays.
type resampler struct {
	kernels [resamplerPhases + 1][resamplerTaps]float32 // Windowed sincs, for 0 to 1 frame of advance.
	samples []float32                                   // resamplerTaps of history, then the new ones.
	phase   float64                                     // From 0 to 1 frame.
}

func newResampler(maxInput int) *resampler {
	r := &resampler{samples: make([]float32, resamplerTaps+maxInput)}
	for phase := range r.kernels {
		for tap := range resamplerTaps {
			x := math.Pi * (float64(tap+1-resamplerTaps/2) - float64(phase)/resamplerPhases)
			blackman := 0.42 + 0.5*math.Cos(2*x/resamplerTaps) + 0.08*math.Cos(4*x/resamplerTaps)
			r.kernels[phase][tap] = float32(blackman * math.Sin(x) / x)
		}
	}
	r.kernels[0] = [resamplerTaps]float32{resamplerTaps/2 - 1: 1}
	r.kernels[resamplerPhases] = [resamplerTaps]float32{resamplerTaps / 2: 1}
	return r
}

// need returns the length of the input that gives n frames.
func (r *resampler) need(n int, speed float64) int {
	return int(r.phase + float64(n)*speed)
}

// convert fills dst from src, which has the length that need returned.
func (r *resampler) convert(dst, src []float32, speed float64) {
	copy(r.samples[resamplerTaps:], src)
	for i := range dst {
		position := (r.phase + float64(i)*speed) * resamplerPhases
		at := int(position)
		window := r.samples[at/resamplerPhases:][:resamplerTaps]
		before := vec.Dot(window, r.kernels[at%resamplerPhases][:])
		after := vec.Dot(window, r.kernels[at%resamplerPhases+1][:])
		dst[i] = before + (after-before)*float32(position-float64(at))
	}
	r.phase = max(0, r.phase+float64(len(dst))*speed-float64(len(src)))
	copy(r.samples, r.samples[len(src):][:resamplerTaps])
}

func (r *resampler) reset() {
	clear(r.samples[:resamplerTaps])
	r.phase = 0
}
