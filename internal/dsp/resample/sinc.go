package resample

import "math"

// kaiserBeta puts the side lobes near -90 dB.
const kaiserBeta = 9

// Sincs holds a Kaiser-windowed sinc at evenly spaced fractions of a frame.
type Sincs struct {
	taps, phases int
	values       []float32 // [phases+1][taps]
}

// NewSincs returns kernels with an even number of taps, for fractions from 0 to 1 in the given number
// of steps. They cut off at the Nyquist frequency divided by stretch. At a stretch of 1, the first
// and the last are exact impulses.
func NewSincs(taps, phases int, stretch float64) Sincs {
	s := Sincs{taps, phases, make([]float32, 0, (phases+1)*taps)}
	half := taps / 2
	scale := 1 / (stretch * besselI0(kaiserBeta))
	for phase := range phases + 1 {
		for tap := range taps {
			t := float64(tap-half+1) - float64(phase)/float64(phases) // Frames from the centre.
			edge := t / float64(half)
			window := besselI0(kaiserBeta * math.Sqrt(max(0, 1-edge*edge)))
			s.values = append(s.values, float32(scale*window*sinc(t/stretch)))
		}
	}
	return s
}

// At returns the kernel whose centre lies phase steps after tap taps/2-1.
func (s Sincs) At(phase int) []float32 { return s.values[phase*s.taps:][:s.taps] }

func sinc(x float64) float64 {
	switch x {
	case 0:
		return 1
	case math.Trunc(x):
		return 0
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// besselI0 sums the power series of the modified Bessel function of order 0.
func besselI0(x float64) float64 {
	sum := 1.0
	for k, term := 1.0, 1.0; term > 1e-12*sum; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}
