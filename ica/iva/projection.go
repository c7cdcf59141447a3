package iva

import (
	"github.com/demix-audio/demix/internal/binwise"
)

// silence is a power below any recording's noise, which keeps empty bins and channels solvable.
const silence = 1e-15

// A solver holds the scratch space for the algebra of one tile.
//
// Shapes: the unmixing matrix w and the steering matrix b are rows × mics, and the microphones'
// covariance c is mics × mics. The outputs are y = w·x, and x ≈ bᴴ·y.
type solver struct {
	wide, square, other binwise.Matrix
}

func newSolver(mics int) *solver {
	n := mics + maxRows
	return &solver{binwise.NewMatrix(n, n), binwise.NewMatrix(n, n), binwise.NewMatrix(n, n)}
}

// steer sets b to (w·c·wᴴ)⁻¹·w·c, the regression of the microphones on the outputs. With as many
// rows as microphones, bᴴ is the inverse of w. b may hold only the last of its rows.
func (s *solver) steer(b, w, c binwise.Matrix) {
	s.steerRows(b, w, c, w.Rows-b.Rows)
}

func (s *solver) steerRows(b, w, c binwise.Matrix, first int) {
	wc, gram := s.wide.Shaped(w.Rows, w.Cols), s.square.Shaped(w.Rows, w.Rows)
	binwise.Mul(wc, w, c)
	binwise.MulH(gram, wc, w)
	gram.Load(1e-5, 1e-30)
	gram.Invert()
	binwise.Mul(b, gram.Slice(first, first+b.Rows), wc)
}

// project moves row k of w to where it minimises its weighted power, given the other rows: iterative
// projection (Ono, 2011), with the steering standing in for the inverse of w (Scheibler and Ono,
// 2019). inverse is that of the row's weighted covariance.
func (s *solver) project(w, c, inverse binwise.Matrix, k int) {
	b := s.other.Shaped(1, w.Cols)
	s.steerRows(b, w, c, k)
	binwise.Mul(w.Row(k), b, inverse)
}

// settle brings the last rows of b up to date with w, and scales those rows of both so that an
// output's power is that of its image at all microphones together.
func (s *solver) settle(b, w, c binwise.Matrix) {
	s.steer(b, w, c)
	for k := range b.Rows {
		binwise.Balance(w.Row(w.Rows-b.Rows+k), b.Row(k))
	}
}

// remainder sets dst, which is mics × mics, to I - bᴴ·w: what is left of the microphones without the
// images of those rows.
func (s *solver) remainder(dst, b, w binwise.Matrix) {
	a := s.other.Shaped(b.Cols, b.Rows)
	for k := range b.Rows {
		for m := range b.Cols {
			from, to := b.At(k, m), a.At(m, k)
			for l := range binwise.Bins {
				to[l], to[binwise.Bins+l] = -from[l], from[binwise.Bins+l]
			}
		}
	}
	binwise.Mul(dst, a, w)
	for m := range dst.Rows {
		cell := dst.At(m, m)
		for l := range binwise.Bins {
			cell[l]++
		}
	}
}

// sandwich sets dst to u·c·uᴴ.
func (s *solver) sandwich(dst, u, c binwise.Matrix) {
	uc := s.wide.Shaped(u.Rows, u.Cols)
	binwise.Mul(uc, u, c)
	binwise.MulH(dst, uc, u)
}

// constant returns a cell that holds the real value v in every bin.
func constant(v float32) binwise.Cell { return binwise.Cell{v, v, v, v, v, v, v, v} }

func squared(z complex64) float32 { return real(z)*real(z) + imag(z)*imag(z) }

// swapBin exchanges rows j and k in one bin.
func swapBin(m binwise.Matrix, j, k, bin int) {
	for col := range m.Cols {
		a, b := m.At(j, col), m.At(k, col)
		a[bin], b[bin] = b[bin], a[bin]
		a[binwise.Bins+bin], b[binwise.Bins+bin] = b[binwise.Bins+bin], a[binwise.Bins+bin]
	}
}

// copyBin copies one bin of a matrix to another bin of another.
func copyBin(dst binwise.Matrix, to int, src binwise.Matrix, from int) {
	for ; to < len(dst.Data); to, from = to+binwise.Bins, from+binwise.Bins {
		dst.Data[to] = src.Data[from]
	}
}
