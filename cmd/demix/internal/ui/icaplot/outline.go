package icaplot

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// timeSlots is about one for each pixel across.
const timeSlots = 800

func outlineLength(rows int) int { return min(rows, 2*timeSlots) }

// Outline returns the values to draw for each column of s, evenly spread in time. Of a long one they
// are the least and the greatest in each slot of time, in the order that they came, so no spike is lost.
func Outline(ctx context.Context, s table.Samples) ([][]float64, error) {
	rows, columns := s.Dims()
	out := make([][]float64, columns)
	low, high := slices.Repeat([]float64{math.Inf(1)}, columns), slices.Repeat([]float64{math.Inf(-1)}, columns)
	falling := make([]bool, columns)
	err := table.Each(ctx, s, func(block *mat.Dense, from int) error {
		for r := range block.RawMatrix().Rows {
			if rows == outlineLength(rows) {
				for c, v := range block.RawRowView(r) {
					out[c] = append(out[c], v)
				}
				continue
			}
			for c, v := range block.RawRowView(r) {
				if v < low[c] {
					low[c], falling[c] = v, true
				}
				if v > high[c] {
					high[c], falling[c] = v, false
				}
			}
			if int64(from+r+1)*timeSlots < int64(len(out[0])/2+1)*int64(rows) {
				continue
			}
			for c := range out {
				if falling[c] {
					low[c], high[c] = high[c], low[c]
				}
				out[c], low[c], high[c] = append(out[c], low[c], high[c]), math.Inf(1), math.Inf(-1)
			}
		}
		return nil
	})
	return out, err
}

// An Axis gives the time of each value of an Outline.
type Axis struct {
	Name string
	At   []float64
}

// EvenAxis is for that many rows, at least 2, whose times run evenly from first to last.
func EvenAxis(name string, rows int, first, last float64) Axis {
	return Axis{name, floats.Span(make([]float64, outlineLength(rows)), first, last)}
}
