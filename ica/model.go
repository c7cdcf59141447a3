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

// Transform returns the components of x. Both have a row per sample.
func (m *Model) Transform(x mat.Matrix) (*mat.Dense, error) {
	components, _ := m.Unmixing.Dims()
	return mapRows(x, len(m.Mean), "channels", components, func(s, row []float64) {
		floats.Sub(row, m.Mean)
		for k := range s {
			s[k] = floats.Dot(m.Unmixing.RawRowView(k), row)
		}
	})
}

// InverseTransform returns the channels that the components s make. Both have a row per sample.
func (m *Model) InverseTransform(s mat.Matrix) (*mat.Dense, error) {
	channels, components := m.Mixing.Dims()
	return mapRows(s, components, "components", channels, func(x, row []float64) {
		for c := range x {
			x[c] = floats.Dot(m.Mixing.RawRowView(c), row) + m.Mean[c]
		}
	})
}

// Remove returns the channels x without the given components, which count from 0.
// All else stays: the mean, and whatever a reduction to fewer components left out of the model.
func (m *Model) Remove(x mat.Matrix, components ...int) (*mat.Dense, error) {
	channels, n := m.Mixing.Dims()
	columns := make([][]float64, n) // Nil for a component that stays.
	for _, k := range components {
		if k < 0 || k >= n {
			return nil, fmt.Errorf("ica: there is no component %d: they run from 0 to %d", k, n-1)
		}
		columns[k] = mat.Col(nil, k, m.Mixing)
	}
	return mapRows(x, channels, "channels", channels, func(clean, row []float64) {
		copy(clean, row)
		floats.Sub(row, m.Mean)
		for k, column := range columns {
			if column != nil {
				floats.AddScaled(clean, -floats.Dot(m.Unmixing.RawRowView(k), row), column)
			}
		}
	})
}

// mapRows returns a matrix of the given width, whose rows f makes from a copy of each row of x.
// x must have the wanted number of columns, which an error calls by the given name.
func mapRows(x mat.Matrix, wanted int, name string, width int, f func(dst, row []float64)) (*mat.Dense, error) {
	rows, cols := x.Dims()
	if cols != wanted {
		return nil, fmt.Errorf("ica: the data has %d columns, but the model has %d %s", cols, wanted, name)
	}
	dense, err := finite(x)
	if err != nil {
		return nil, err
	}
	out, row := mat.NewDense(rows, width, nil), make([]float64, cols)
	for r := range rows {
		copy(row, dense.RawRowView(r))
		f(out.RawRowView(r), row)
	}
	return out, nil
}
