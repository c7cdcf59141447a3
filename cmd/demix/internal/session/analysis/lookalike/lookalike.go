// Package lookalike points out components that look like the mains, muscle or sideways eye movements.
// It goes by their spectra and their places on the head, and its verdicts are hints.
package lookalike

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/spectrum"
	"github.com/demix-audio/demix/cmd/demix/internal/table/montage"
)

// Mains says why component k looks like hum, as a clause about "it", or returns "".
func Mains(lines mains.Lines, k int) string {
	const leastShare = 1.0 / 3
	if lines.Hertz == nil {
		return ""
	}
	if share := lines.Ratios[k] / (1 + lines.Ratios[k]); share >= leastShare {
		return fmt.Sprintf("%.0f%% of it is hum at %.0f Hz", 100*share, lines.Hertz[0])
	}
	return ""
}

// Muscle is like Mains. The brain's spectrum falls with frequency, and a muscle's rises. A flat one
// is an amplifier's noise, unless it comes in bursts.
func Muscle(s spectrum.Spectra, k int, kurtosis float64) string {
	const (
		leastHigh, greatestHigh = 20, 70 // Hz.
		rising, flat            = 1.5, 0.35
		burstKurtosis           = 2
	)
	top := min(greatestHigh, 0.8*s.Step*float64(len(s.Density[k]))) // Short of the recorder's own filter.
	low, high := s.Band(k, 3, 13), s.Band(k, leastHigh, top)
	if len(low) == 0 || top < 1.5*leastHigh {
		return ""
	}
	switch ratio := series.Level(high) / series.Level(low); {
	case ratio >= rising:
		return fmt.Sprintf("it is %.0f dB stronger above %d Hz than in the brain's rhythms", 10*math.Log10(ratio), leastHigh)
	case ratio >= flat && kurtosis >= burstKurtosis:
		return fmt.Sprintf("it comes in bursts that are nearly as strong above %d Hz as below", leastHigh)
	}
	return ""
}

// Sideways is like Mains. A glance to one side is slow, and makes one temple positive and the other negative.
func Sideways(s spectrum.Spectra, k int, weights []float64, names []string, electrodes []montage.Electrode) string {
	const (
		slowHertz, leastSlow = 5, 0.5
		leastOpposite        = 0.3 // Of the stronger side.
	)
	if floats.Sum(s.Band(k, 0, slowHertz)) < leastSlow*floats.Sum(s.Density[k]) {
		return ""
	}
	middle := series.Median(slices.Clone(weights)) // It is the reference's part.
	size := func(c int) float64 { return math.Abs(weights[c] - middle) }
	left, right, largest := -1, -1, 0.0
	for c, e := range electrodes {
		if e.Site == "" {
			continue
		}
		largest = max(largest, size(c))
		switch {
		case e.Y < 0.1 || math.Abs(e.X) < 0.2:
		case e.X < 0 && (left < 0 || size(c) > size(left)):
			left = c
		case e.X > 0 && (right < 0 || size(c) > size(right)):
			right = c
		}
	}
	if left < 0 || right < 0 {
		return ""
	}
	strong, weak := max(size(left), size(right)), min(size(left), size(right))
	if (weights[left]-middle)*(weights[right]-middle) >= 0 || weak < leastOpposite*strong || strong < largest {
		return ""
	}
	return fmt.Sprintf("it is slow, and has opposite signs at %q and %q", names[left], names[right])
}
