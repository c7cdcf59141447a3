package ica

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Transform returns the components of x. Both have a row per sample.
func (m *Model) Transform(x mat.Matrix) (*mat.Dense, error) {
	channels, components := m.dims()
	return mapped(x, channels, "channels", components, m.TransformTo)
}

// TransformTo is Transform into dst, for data that comes in blocks. It passes on what is not finite,
// and panics if the shapes do not fit.
func (m *Model) TransformTo(dst, x *mat.Dense) {
	channels, components := m.dims()
	centred := make([]float64, channels)
	for r := range rowsOf(dst, components, x, channels) {
		floats.AddScaledTo(centred, x.RawRowView(r), -1, m.Mean)
		for k, s := 0, dst.RawRowView(r); k < len(s); k++ {
			s[k] = floats.Dot(m.Unmixing.RawRowView(k), centred)
		}
	}
}

// InverseTransform returns the channels that the components s make. Both have a row per sample.
func (m *Model) InverseTransform(s mat.Matrix) (*mat.Dense, error) {
	channels, components := m.dims()
	return mapped(s, components, "components", channels, func(x, s *mat.Dense) {
		for r := range x.RawMatrix().Rows {
			for c, row := 0, x.RawRowView(r); c < len(row); c++ {
				row[c] = floats.Dot(m.Mixing.RawRowView(c), s.RawRowView(r)) + m.Mean[c]
			}
		}
	})
}

// Remove returns the channels x without the given components, which count from 0.
// All else stays: the mean, and whatever a reduction to fewer components left out of the model.
func (m *Model) Remove(x mat.Matrix, components ...int) (*mat.Dense, error) {
	channels, n := m.dims()
	for _, k := range components {
		if k < 0 || k >= n {
			return nil, fmt.Errorf("ica: there is no component %d: they run from 0 to %d", k, n-1)
		}
	}
	return mapped(x, channels, "channels", channels, func(dst, x *mat.Dense) { m.RemoveTo(dst, x, components...) })
}

// RemoveTo is Remove into dst, which may be x, for data that comes in blocks. It passes on what is not
// finite, and panics if the shapes do not fit or a component does not exist.
func (m *Model) RemoveTo(dst, x *mat.Dense, components ...int) {
	channels, n := m.dims()
	columns := make([][]float64, n) // Nil for a component that stays.
	var distinct []int
	for _, k := range components {
		if columns[k] == nil {
			columns[k], distinct = mat.Col(nil, k, m.Mixing), append(distinct, k)
		}
	}
	centred := make([]float64, channels)
	for r := range rowsOf(dst, channels, x, channels) {
		clean := dst.RawRowView(r)
		copy(clean, x.RawRowView(r))
		floats.AddScaledTo(centred, clean, -1, m.Mean)
		for _, k := range distinct {
			floats.AddScaled(clean, -floats.Dot(m.Unmixing.RawRowView(k), centred), columns[k])
		}
	}
}

func (m *Model) dims() (channels, components int) {
	components, channels = m.Unmixing.Dims()
	return channels, components
}

// rowsOf panics unless a and b have the given widths and as many rows.
func rowsOf(a *mat.Dense, widthA int, b *mat.Dense, widthB int) int {
	rawA, rawB := a.RawMatrix(), b.RawMatrix()
	if rawA.Rows != rawB.Rows || rawA.Cols != widthA || rawB.Cols != widthB {
		panic(mat.ErrShape)
	}
	return rawA.Rows
}

// mapped returns a matrix of the given width, which f fills from x.
// x must have the wanted number of columns, which an error calls by the given name.
func mapped(x mat.Matrix, wanted int, name string, width int, f func(dst, x *mat.Dense)) (*mat.Dense, error) {
	rows, cols := x.Dims()
	if cols != wanted {
		return nil, fmt.Errorf("ica: the data has %d columns, but the model has %d %s", cols, wanted, name)
	}
	dense, err := finite(x)
	if err != nil {
		return nil, err
	}
	out := mat.NewDense(rows, width, nil)
	f(out, dense)
	return out, nil
}
