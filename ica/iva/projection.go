package iva

import "github.com/demix-audio/demix/internal/kernel/binwise"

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

// steer sets b to the rows, from the given one on, of (w·c·wᴴ)⁻¹·w·c: the regression of the microphones
// on the outputs. With as many rows as microphones, that is the inverse of wᴴ.
func (s *solver) steer(b, w, c binwise.Matrix, first int) {
	wc, gram := s.wide.Shaped(w.Rows, w.Cols), s.square.Shaped(w.Rows, w.Rows)
	binwise.Mul(wc, w, c)
	binwise.MulH(gram, wc, w)
	gram.Load(1e-5, 1e-30)
	gram.Invert()
	binwise.Mul(b, gram.Slice(first, first+b.Rows), wc)
}

// project moves row k of w to where its weighted power is least, given the other rows. It is a step of
// iterative projection, with the steering standing in for the inverse of w. inverse is that of the
// row's weighted covariance.
func (s *solver) project(w, c, inverse binwise.Matrix, k int) {
	b := s.other.Shaped(1, w.Cols)
	s.steer(b, w, c, k)
	binwise.Mul(w.Row(k), b, inverse)
}

// settle brings b up to date with w, and scales both so that an output's power is that of its image at
// all microphones together.
func (s *solver) settle(b, w, c binwise.Matrix) {
	s.steer(b, w, c, 0)
	for k := range b.Rows {
		binwise.Balance(w.Row(k), b.Row(k))
	}
}

// negatedAdjoint returns -bᴴ, in scratch space.
func (s *solver) negatedAdjoint(b binwise.Matrix) binwise.Matrix {
	a := s.other.Shaped(b.Cols, b.Rows)
	for k := range b.Rows {
		for m := range b.Cols {
			from, to := b.At(k, m), a.At(m, k)
			for l := range binwise.Bins {
				to[l], to[binwise.Bins+l] = -from[l], from[binwise.Bins+l]
			}
		}
	}
	return a
}

// remainder sets dst to I - bᴴ·w, which leaves the microphones without the images of those rows.
func (s *solver) remainder(dst, b, w binwise.Matrix) {
	binwise.Mul(dst, s.negatedAdjoint(b), w)
	one := constant(1)
	addToDiagonal(dst, &one, 1)
}

// sandwich sets dst to u·c·uᴴ.
func (s *solver) sandwich(dst, u, c binwise.Matrix) {
	uc := s.wide.Shaped(u.Rows, u.Cols)
	binwise.Mul(uc, u, c)
	binwise.MulH(dst, uc, u)
}
