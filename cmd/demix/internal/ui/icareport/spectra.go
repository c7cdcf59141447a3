package icareport

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// A spectrum's box is spectrumRange dB high, and has a line at every levelStep.
const spectrumRange, levelStep = 50, 10

// Spectra are the power spectra of the components.
type Spectra struct {
	Density [][]float64 // For each component, from a frequency of 0.
	Step    float64     // From one frequency to the next.
	Unit    string      // Of frequency.
}

func (s Spectra) top() float64 { return s.Step * float64(len(s.Density[0])-1) }

// draw returns a component's path, and the levels from the top of its box down.
func (s Spectra) draw(k int) (path string, levels []tick) {
	decibels := make([]float64, len(s.Density[k]))
	for bin, density := range s.Density[k] {
		decibels[bin] = 10 * math.Log10(density+1e-30)
	}
	top := floats.Max(decibels) + 3
	for level := levelStep * math.Floor(top/levelStep); level > top-spectrumRange; level -= levelStep {
		levels = append(levels, tick{math.Round(1e4*(top-level)/spectrumRange) / 100, strconv.Itoa(int(level))})
	}
	return line(decibels, top-spectrumRange/2, spectrumRange/2), levels
}
