package stft

import "math"

// Rise goes smoothly from 0 to 1 as i goes from 0 to n, and is level on either side.
func Rise(i, n int) float64 {
	return (1 - math.Cos(math.Pi*float64(min(max(i, 0), n))/float64(n))) / 2
}

// Hann returns the periodic Hann window, times a gain.
func Hann(size int, gain float64) []float32 {
	window := make([]float32, size)
	for i := range window {
		window[i] = float32(gain * Rise(min(i, size-i), size/2))
	}
	return window
}

// Sine returns half a turn of a sine, times a gain. Its autocorrelation is flatter than Hann's, so a
// frame holds more of a room's echoes.
func Sine(size int, gain float64) []float32 {
	window := make([]float32, size)
	sin, cos := math.Sincos(math.Pi / float64(2*size))
	phase := complex(cos, sin)
	turn := phase * phase
	for i := range window {
		window[i] = float32(gain * imag(phase))
		phase *= turn
	}
	return window
}

// Even returns windows that give back the signal when frames overlap by half or more, and hop divides
// their size. Synthesis makes up for the gain of the inverse transform.
func Even(size, hop int) (analysis, synthesis []float32) {
	return Sine(size, 1), Sine(size, 2*float64(hop)/float64(size)/float64(size))
}

// LowDelay returns windows that give back the signal only delay frames late, where hop < delay ≤ size/2
// (Mauler and Martin, 2007). Analysis rises over most of the frame, for fine bins. Synthesis covers the
// last delay frames: the first hop of them, and as much of the next as there is for a crossfade.
func LowDelay(size, hop, delay int) (analysis, synthesis []float32) {
	fade := min(hop, delay-hop)
	fall := delay - hop
	analysis, synthesis = make([]float32, size), make([]float32, delay)
	for i := range analysis {
		analysis[i] = float32(math.Sqrt(Rise(i+1, size-fall) * Rise(size-i, fall+1)))
	}
	for i := range synthesis {
		share := Rise(i+1, fade+1) - Rise(i+1-hop, fade+1)
		synthesis[i] = float32(share / float64(analysis[size-delay+i]) / float64(size))
	}
	return analysis, synthesis
}
