package plane

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// What is read far more often than it changes is bound by memory. So a complex number is packed into one word, with
// 16 bits for each part.
const (
	fullScale = 32000 // The integer for a part of 1.
	halfWord  = 1 << 16
)

// pack takes parts that are within fullScale. The low half makes the high one a little larger, which it allows for.
func pack(re, im float32) float32 {
	low := uint16(int32(math.RoundToEven(float64(im))))
	return math.Float32frombits(uint32(int32(math.RoundToEven(float64(re-float32(low)/halfWord))))<<16 | uint32(low))
}

// unpack returns halfWord times the parts.
func unpack(word *float32) (re, im float32) {
	bits := math.Float32bits(*word)
	return float32(int32(bits)), float32(int32(bits << 16))
}

// A Compact is a complex matrix in every bin, whose entries are exact to about 2e-5 of the length of their row.
type Compact struct {
	rows, columns, bins int
	data                []float32 // By pair of rows, tile, column and row. A last column holds the rows' scales.
	gain                []float32 // Scratch.
}

// NewCompact returns a matrix of zeros. The rows must be even.
func NewCompact(rows, columns, bins int) Compact {
	if rows%2 != 0 {
		panic("plane: the rows are odd")
	}
	return Compact{rows, columns, bins, New(rows * (columns + 1) * bins), New(bins)}
}

// Clear sets every entry to zero.
func (c Compact) Clear() { clear(c.data) }

// from returns the data from an entry's line in the tile that starts at a bin.
func (c Compact) from(row, column, bin int) []float32 {
	return c.data[(row/2*c.bins+bin)*2*(c.columns+1)+(2*column+row%2)*Width:]
}

// SetRow sets a row to the complex numbers of x.
func (c Compact) SetRow(row int, x Set) {
	const leastLength = 1e-9
	x.Numbers(0, c.columns).Power(c.gain)
	Sqrt(c.gain, c.gain)
	Affine(c.gain, c.gain, 1.0/fullScale, leastLength/fullScale)
	for bin := 0; bin < c.bins; bin += Width {
		vec.Scale(c.from(row, c.columns, bin)[:Width], c.gain[bin:], 1.0/halfWord)
	}
	InverseSum(c.gain, [][]float32{c.gain}, []float32{1}, 0)
	for column := range c.columns {
		re, im := x.Complex(column)
		if vectorized(c.gain, re, im) {
			packVector(c.gain, c.from(row, column, 0), re, im, 2*(c.columns+1)*Width)
			continue
		}
		for bin, gain := range c.gain {
			c.from(row, column, bin-bin%Width)[bin%Width] = pack(gain*re[bin], gain*im[bin])
		}
	}
}

// Times sets the vector dst to c·x. x holds the real and the imaginary plane for each column in turn.
func (c Compact) Times(dst Set, x [][]float32) {
	x = x[: 2*c.columns : len(x)]
	for _, part := range x {
		vectorized(c.gain, part, part)
	}
	for row := 0; row < c.rows; row += 2 {
		if pair := dst.Numbers(row, row+2); vectorized(c.gain, pair.At(3), c.gain) {
			compactTimesVector(pair.data, c.from(row, 0, 0), x, pair.stride(), c.bins)
		} else {
			c.timesPlain(pair.Numbers(0, 1), row, x)
			c.timesPlain(pair.Numbers(1, 2), row+1, x)
		}
	}
}

func (c Compact) timesPlain(dst Set, row int, x [][]float32) {
	for bin := 0; bin < c.bins; bin += Width {
		var sum number
		for column := range c.columns {
			words, xRe, xIm := (*line)(c.from(row, column, bin)), (*line)(x[2*column][bin:]), (*line)(x[2*column+1][bin:])
			for k := range words {
				re, im := unpack(&words[k])
				sum[0][k] += re*xRe[k] - im*xIm[k]
				sum[1][k] += re*xIm[k] + im*xRe[k]
			}
		}
		setScaled(sum[:], sum[:], (*line)(c.from(row, c.columns, bin)))
		dst.store(bin, 0, &sum)
	}
}
