// Package mains finds the hum of the power line in EEG, and follows it through time.
package mains

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/spectrum"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

const (
	// tolerance is how far, in Hz, a line may seem from 50 or 60 if the rate is a little off.
	tolerance = 2

	harmonics = 8

	// lowest, in Hz, keeps the brain's rhythms from being taken for a harmonic that the sampling folded down.
	lowest = 16

	// A line has its power within lineBins of its middle, and stands leastContrast times above the next sideBins.
	lineBins, sideBins, leastContrast = 2.5, 6, 3

	// drift lies below this many Hz, and does not count as EEG.
	drift = 1.5
)

// Lines are the hum in some spectra.
type Lines struct {
	Hertz []float64 // The fundamental and those harmonics that show. Nil if there is no hum.

	// Ratios has, for each column, the power of the hum over that of the rest.
	Ratios []float64
}

// Strength is the mean of the Ratios.
func (l Lines) Strength() float64 { return floats.Sum(l.Ratios) / float64(max(1, len(l.Ratios))) }

// Search is Find for the parts of a recording.
func Search(ctx context.Context, parts []table.Samples, rate float64) (Lines, error) {
	const frames = 24
	spectra, err := spectrum.New(ctx, parts, rate, frames)
	if err != nil {
		return Lines{}, err
	}
	return Find(spectra, rate), nil
}

// Find looks for hum in the spectra of samples at the given rate.
func Find(s spectrum.Spectra, rate float64) Lines {
	if s.Step > 1 { // The bins are too wide to tell a line.
		return Lines{}
	}
	// Each column counts by its usual density, so that its unit does not matter.
	sum := make([]float64, len(s.Density[0]))
	for _, density := range s.Density {
		if usual := series.Level(density); usual > 0 {
			floats.AddScaled(sum, 1/usual, density)
		}
	}
	// Harmonics do not vote, since those of one frequency can fold down onto the other.
	var hertz, most float64
	for _, nominal := range []float64{50, 60} {
		candidate := fundamental(s, sum, nominal, rate)
		if from, to, ok := lineAt(s, sum, folded(candidate, rate)); ok && excess(sum, from, to) > most {
			hertz, most = candidate, excess(sum, from, to)
		}
	}
	if hertz == 0 {
		return Lines{}
	}
	return linesOf(s, sum, hertz, rate)
}

// lineAt returns the bins around a frequency, and whether they stand out.
func lineAt(s spectrum.Spectra, density []float64, hertz float64) (from, to int, ok bool) {
	from, to = s.Bins(hertz-lineBins*s.Step, hertz+lineBins*s.Step)
	return from, to, hertz >= lowest && from >= sideBins && slices.Max(density[from:to]) > leastContrast*beside(density, from, to)
}

func excess(density []float64, from, to int) float64 {
	return max(0, floats.Sum(density[from:to])-float64(to-from)*beside(density, from, to))
}

// folded returns where a frequency appears after sampling.
func folded(hertz, rate float64) float64 { return math.Abs(math.Remainder(hertz, rate)) }

// fundamental returns the centre of the highest peak near a nominal frequency. A line that the sampling
// folds down, or that blends with its own image at half the rate, is taken to be where it should.
func fundamental(s spectrum.Spectra, sum []float64, nominal, rate float64) float64 {
	if nominal > rate/2-lineBins*s.Step {
		return nominal
	}
	from, to := s.Bins(nominal-tolerance, nominal+tolerance)
	peak := from + floats.MaxIdx(sum[from:to])
	var moment, power float64
	for bin := peak - 2; bin <= min(peak+2, len(sum)-1); bin++ {
		moment, power = moment+float64(bin)*sum[bin], power+sum[bin]
	}
	if power == 0 {
		return nominal
	}
	return s.Step * moment / power
}

func linesOf(s spectrum.Spectra, sum []float64, fundamental, rate float64) (l Lines) {
	hum := make([]float64, len(s.Density))
	for n := 1.0; n <= harmonics; n++ {
		at := folded(n*fundamental, rate)
		known := slices.ContainsFunc(l.Hertz, func(other float64) bool { return math.Abs(folded(other, rate)-at) < lineBins*s.Step })
		from, to, ok := lineAt(s, sum, at)
		if !ok || known {
			continue
		}
		l.Hertz = append(l.Hertz, n*fundamental)
		for c, density := range s.Density {
			hum[c] += excess(density, from, to)
		}
	}
	for c, power := range hum {
		const leastRest = 1e-9
		rest := max(floats.Sum(s.Band(c, drift, rate))-power, leastRest*power, math.SmallestNonzeroFloat64)
		l.Ratios = append(l.Ratios, power/rest)
	}
	return l
}

// beside returns the density on either side of some bins.
func beside(density []float64, from, to int) float64 {
	return series.Median(slices.Concat(density[from-sideBins:from], density[to:min(len(density), to+sideBins)]))
}
