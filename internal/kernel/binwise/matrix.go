// Package binwise does small complex linear algebra for eight frequency bins at once, one bin to a
// vector lane. Eight neighbouring bins are called a tile.
//
// Results go to the receiver or to dst, which must not overlap an operand unless a comment says so.
// Shapes that do not fit cause a panic.
package binwise

import "github.com/demix-audio/demix/internal/kernel/vec"

//go:generate go run gen.go

// Bins is the number of bins in a tile.
const Bins = 8

// cellSize is the number of float32 values in a Cell.
const cellSize = 2 * Bins

// A Cell is one entry of a matrix in every bin of a tile: the real parts, then the imaginary parts.
type Cell [cellSize]float32

// Sum adds up the bins.
func (c *Cell) Sum() complex64 {
	return complex(c[0]+c[1]+(c[2]+c[3])+(c[4]+c[5]+(c[6]+c[7])), c[8]+c[9]+(c[10]+c[11])+(c[12]+c[13]+(c[14]+c[15])))
}

// A Matrix is a view of a complex matrix for each bin of a tile.
type Matrix struct {
	Data       []float32 // Cells, row by row.
	Rows, Cols int
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{make([]float32, rows*cols*cellSize), rows, cols}
}

// At returns the cell in row i and column j.
func (m Matrix) At(i, j int) *Cell {
	return (*Cell)(m.Data[(i*m.Cols+j)*cellSize:])
}

// Slice returns a view of rows from up to to.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{m.Data[from*m.Cols*cellSize : to*m.Cols*cellSize], to - from, m.Cols}
}

// Row returns a view of row i.
func (m Matrix) Row(i int) Matrix { return m.Slice(i, i+1) }

// Shaped returns a view of the first cells of m in another shape.
func (m Matrix) Shaped(rows, cols int) Matrix {
	return Matrix{m.Data[:rows*cols*cellSize], rows, cols}
}

func checkShape(ok bool) {
	if !ok {
		panic("binwise: shapes do not fit")
	}
}

// Mul sets dst to a·b.
func Mul(dst, a, b Matrix) {
	checkShape(a.Cols == b.Rows && len(dst.Data) == a.Rows*b.Cols*cellSize)
	if vec.Vectorized() {
		mulVector(dst.Data, a.Data, b.Data, a.Rows, a.Cols, b.Cols, b.Cols*cellSize, cellSize)
	} else {
		mulPlain(dst.Shaped(a.Rows, b.Cols), a, b)
	}
}

// MulH sets dst to a·bᴴ.
func MulH(dst, a, b Matrix) {
	checkShape(a.Cols == b.Cols && len(dst.Data) == a.Rows*b.Rows*cellSize)
	if vec.Vectorized() {
		mulHVector(dst.Data, a.Data, b.Data, a.Rows, a.Cols, b.Rows, cellSize, b.Cols*cellSize)
	} else {
		mulHPlain(dst.Shaped(a.Rows, b.Rows), a, b)
	}
}

// Load multiplies the diagonal of a Hermitian matrix by 1+share and adds floor to it, in place.
func (m Matrix) Load(share, floor float32) {
	checkShape(m.Rows == m.Cols)
	if vec.Vectorized() {
		loadVector(m.Data, m.Rows, (m.Cols+1)*cellSize, 1+share, floor)
	} else {
		loadPlain(m, 1+share, floor)
	}
}

// Invert inverts a positive definite Hermitian matrix in place. It does not pivot, so Load a matrix
// that may be nearly singular.
func (m Matrix) Invert() {
	checkShape(m.Rows == m.Cols)
	for i := range m.Rows {
		if vec.Vectorized() {
			eliminateVector(m.Data, m.Rows, i*m.Cols*cellSize, i*cellSize, i, m.Rows-1-i)
		} else {
			eliminatePlain(m, i)
		}
	}
}

// Balance scales the row b to length one in each bin, and the row w by the inverse factor, which
// leaves bᴴ·w as it was.
func Balance(w, b Matrix) {
	checkShape(len(w.Data) == len(b.Data))
	if vec.Vectorized() {
		balanceVector(w.Data, b.Data, len(b.Data)/cellSize)
	} else {
		balancePlain(w, b)
	}
}

// A Stack holds one Matrix for each tile of a spectrum.
type Stack struct {
	Data              []float32
	Tiles, Rows, Cols int
}

// Resize gives s a new shape, reusing its storage if it can. The values mean nothing afterwards.
func (s *Stack) Resize(tiles, rows, cols int) {
	n := tiles * rows * cols * cellSize
	if cap(s.Data) < n {
		s.Data = make([]float32, n)
	}
	*s = Stack{s.Data[:n], tiles, rows, cols}
}

// Tile returns a view of one tile's matrix.
func (s *Stack) Tile(i int) Matrix {
	n := s.Rows * s.Cols * cellSize
	return Matrix{s.Data[i*n : (i+1)*n], s.Rows, s.Cols}
}

// MulEach sets each tile of dst to the product of those of a and b. If b has fewer tiles, its last serves for the rest.
func MulEach(dst, a, b *Stack) {
	checkShape(a.Cols == b.Rows && dst.Rows == a.Rows && dst.Cols == b.Cols && a.Tiles == dst.Tiles && b.Tiles > 0 && b.Tiles <= dst.Tiles)
	if !vec.Vectorized() {
		for i := range dst.Tiles {
			mulPlain(dst.Tile(i), a.Tile(i), b.Tile(min(i, b.Tiles-1)))
		}
		return
	}
	rows, inner, cols, last := a.Rows, a.Cols, b.Cols, (b.Tiles-1)*cellSize
	for i := 0; i < dst.Tiles*cellSize; i += cellSize {
		mulVector(dst.Data[i*rows*cols:], a.Data[i*rows*inner:], b.Data[min(i, last)*inner*cols:], rows, inner, cols, cols*cellSize, cellSize)
	}
}

// Scatter copies the start of a spectrum into row i and column j of every tile.
func (s *Stack) Scatter(i, j int, re, im []float32) {
	cells, stride := s.column(i, j, re, im)
	if vec.Vectorized() {
		scatterVector(re[:s.Tiles*Bins], im, cells, stride)
		return
	}
	for tile := range s.Tiles {
		copy(cells[tile*stride:][:Bins], re[tile*Bins:])
		copy(cells[tile*stride+Bins:][:Bins], im[tile*Bins:])
	}
}

// Gather is the reverse of Scatter.
func (s *Stack) Gather(re, im []float32, i, j int) {
	cells, stride := s.column(i, j, re, im)
	if vec.Vectorized() {
		gatherVector(re[:s.Tiles*Bins], im, cells, stride)
		return
	}
	for tile := range s.Tiles {
		copy(re[tile*Bins:][:Bins], cells[tile*stride:])
		copy(im[tile*Bins:][:Bins], cells[tile*stride+Bins:])
	}
}

// column returns the data from one cell of the first tile on, and the distance to that of the next.
func (s *Stack) column(i, j int, re, im []float32) (cells []float32, stride int) {
	checkShape(i < s.Rows && j < s.Cols && min(len(re), len(im)) >= s.Tiles*Bins)
	return s.Data[(i*s.Cols+j)*cellSize:], s.Rows * s.Cols * cellSize
}
