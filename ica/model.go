package ica

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Model is the result of [Fit]. For one sample x and its components s, as columns,
//
//	s = Unmixing·(x - Mean)
//	x ≈ Mixing·s + Mean
//
// where the second is exact unless the fit reduced the data to fewer components than its rank.
//
// On the fitted data, components have zero mean and unit variance. They come in falling order of
// Share, and each has the sign that makes its largest weight in Mixing positive.
// The methods change nothing, so any number of goroutines may call them.
type Model struct {
	Mean      []float64  // Of each channel.
	Whitening *mat.Dense // Components × channels: gives principal components of unit variance.
	Unmixing  *mat.Dense // Components × channels.
	Mixing    *mat.Dense // Channels × components.

	// Share is each component's part of the channels' total variance, from 0 to 1. Under Infomax
	// components may correlate, so the shares need not add up to 1.
	Share []float64

	// Kurtosis and Negentropy are those of each component on the fitted data, to about five digits.
	Kurtosis, Negentropy []float64

	// Rank is the number of channels that are neither constant nor, but for rounding, a weighted sum of others.
	Rank int

	// Iterations is the number run. Under Deflation it is the most that one component took.
	Iterations int

	// Converged says that the search met the tolerance.
	Converged bool

	// Ambiguous lists the components that may be arbitrary mixtures of one another, and is empty or
	// has at least two. Under SOBI their autocorrelations look alike, and otherwise they look Gaussian.
	Ambiguous []int

	config Config
}

func newModel(data dataset, cov *mat.SymDense, white whitening, found outcome, shapes []shape, ambiguous []bool) *Model {
	unmixing, mixing := product(found.rotation, white.forward), product(white.back, inverse(found.rotation))
	channels, n := mixing.Dims()
	deviations := make([]float64, channels)
	for c := range deviations {
		deviations[c] = math.Sqrt(cov.At(c, c)) * data.units[c]
	}
	share, order := make([]float64, n), make([]int, n)
	for k := range n {
		part := floats.Norm(mat.Col(nil, k, mixing), 2) / floats.Norm(deviations, 2)
		share[k], order[k] = part*part, k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(share[b], share[a]) })

	m := &Model{
		Mean: data.mean, Whitening: white.forward, Rank: white.rank,
		Unmixing: mat.NewDense(n, channels, nil), Mixing: mat.NewDense(channels, n, nil),
		Iterations: found.iterations, Converged: found.converged,
	}
	for to, from := range order {
		column := mat.Col(nil, from, mixing)
		sign := math.Copysign(1, column[largest(column)])
		m.Mixing.SetCol(to, floats.ScaleTo(column, sign, column))
		floats.ScaleTo(m.Unmixing.RawRowView(to), sign, unmixing.RawRowView(from))
		m.Share = append(m.Share, share[from])
		m.Kurtosis, m.Negentropy = append(m.Kurtosis, shapes[from].kurtosis), append(m.Negentropy, shapes[from].negentropy)
		if ambiguous[from] {
			m.Ambiguous = append(m.Ambiguous, to)
		}
	}
	if len(m.Ambiguous) < 2 {
		m.Ambiguous = nil
	}
	return m
}

// Warnings returns a sentence for each reason to doubt the fit, or nil if there is none.
func (m *Model) Warnings() []string {
	var warnings []string
	channels, components := m.Mixing.Dims()
	if components < cmp.Or(m.config.Components, channels) {
		warnings = append(warnings, fmt.Sprintf(
			"the %d channels have rank %d, so there are no more components than that: a channel is constant or a weighted sum of others",
			channels, m.Rank))
	}
	if !m.Converged {
		warnings = append(warnings, fmt.Sprintf(
			"the fit did not converge in %d iterations: allow more, or ask for fewer components", m.Iterations))
	}
	if len(m.Ambiguous) > 0 {
		reason := "look Gaussian, so FastICA cannot tell them apart: try SOBI if their spectra differ"
		switch m.config.Method {
		case SOBI:
			reason = "have like autocorrelations, so SOBI cannot tell them apart: try FastICA if they are not Gaussian"
		case Infomax:
			reason = "look Gaussian, so Infomax cannot tell them apart: try SOBI if their spectra differ"
		}
		warnings = append(warnings, fmt.Sprintf("%d components %s", len(m.Ambiguous), reason))
	}
	return warnings
}
