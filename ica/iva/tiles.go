package iva

import (
	"github.com/demix-audio/demix/internal/kernel/binwise"
)

// constant returns a cell that holds the real value v in every bin.
func constant(v float32) binwise.Cell { return uniform(v, 0) }

// uniform returns a cell that has one complex number in every bin.
func uniform(re, im float32) binwise.Cell {
	return binwise.Cell{re, re, re, re, re, re, re, re, im, im, im, im, im, im, im, im}
}

// powerIn returns the squared magnitude of one bin of a cell.
func powerIn(c *binwise.Cell, bin int) float32 {
	return c[bin]*c[bin] + c[binwise.Bins+bin]*c[binwise.Bins+bin]
}

// trace adds up the diagonal of a Hermitian matrix over all bins.
func trace(m binwise.Matrix) (sum float32) {
	for i := range m.Rows {
		sum += real(m.At(i, i).Sum())
	}
	return sum
}

// addToDiagonal adds gain times the real part of v to the diagonal of m.
func addToDiagonal(m binwise.Matrix, v *binwise.Cell, gain float32) {
	for i := range m.Rows {
		cell := m.At(i, i)
		for l := range binwise.Bins {
			cell[l] += gain * v[l]
		}
	}
}

// copyBin copies one bin of a matrix to a bin of another.
func copyBin(dst binwise.Matrix, to int, src binwise.Matrix, from int) {
	for ; to < len(dst.Data); to, from = to+binwise.Bins, from+binwise.Bins {
		dst.Data[to] = src.Data[from]
	}
}

// pick copies some rows of src to the top of dst, and returns that part.
func pick(dst, src binwise.Matrix, rows set) binwise.Matrix {
	n := 0
	for k := range rows.all() {
		copy(dst.Row(n).Data, src.Row(k).Data)
		n++
	}
	return dst.Slice(0, n)
}
