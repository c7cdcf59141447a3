package plane

import "github.com/demix-audio/demix/internal/kernel/vec"

// leastPivot keeps a factorisation finite where rounding has made a matrix of unit trace singular.
const leastPivot = 1e-7

// A Cholesky stands for the inverse of a matrix h in every bin. It holds the triangle L of h = L·Lᴴ, with
// reciprocals on the diagonal. One goroutine at a time may use it.
type Cholesky struct {
	triangle Hermitian
	whitened []float32 // L⁻¹·x in one tile: two lines for each number.
	packed   []float32 // The triangle again, with a line for each entry. Nil unless it is compact.
}

// NewCholesky returns room for a factorisation.
func NewCholesky(order, bins int) Cholesky {
	return Cholesky{NewHermitian(order, bins), New(2 * order * Width), nil}
}

// NewCompactCholesky is like NewCholesky, for one whose Quadratic is taken often. That may then go by entries of L
// that are rounded to 16 bits, so no diagonal entry of h may be over 1.04.
func NewCompactCholesky(order, bins int) Cholesky {
	c := NewCholesky(order, bins)
	if order > 2 && unrolled(order) && vec.Vectorized() {
		c.packed = New(order * (order + 1) / 2 * bins)
	}
	return c
}

// unrolled reports whether the kernels in use have a case for an order.
func unrolled(order int) bool { return order <= min(8, vec.Lanes()-2) }

// Copy sets c to x, which has the same shape.
func (c *Cholesky) Copy(x Cholesky) {
	c.triangle.Copy(x.triangle)
	copy(c.packed, x.packed)
}

// Matrix returns c's own storage, in which a matrix can be built for Factor.
func (c *Cholesky) Matrix() Hermitian { return c.triangle }

// Factor takes a positive definite matrix whose trace is about 1.
func (c *Cholesky) Factor(h Hermitian) {
	if h.vectorized(c.triangle, len(h.data)) {
		factorVector(c.triangle.data, h.data, h.bins(), h.Order, leastPivot)
	} else {
		c.factorPlain(h)
	}
	if c.packed != nil {
		packFactorVector(c.packed, c.triangle.data, h.bins(), h.Order)
	}
}

// Quadratic sets dst to xᴴ·h⁻¹·x.
func (c *Cholesky) Quadratic(dst []float32, x Set) {
	switch l := c.triangle; {
	case !l.vectorized(l, min(len(dst), l.span(x))):
		c.quadraticPlain(dst, x)
	case c.packed != nil && unrolled(l.Order):
		compactQuadraticVector(dst[:l.bins()], c.packed, x.data, x.stride(), l.Order)
	default:
		quadraticVector(dst[:l.bins()], l.data, c.whitened, x.data, x.stride(), l.Order)
	}
}

// Solve sets the vector dst to h⁻¹·x.
func (c *Cholesky) Solve(dst, x Set) {
	if l := c.triangle; l.vectorized(l, min(l.span(dst), l.span(x))) && dst.stride() == x.stride() {
		solveVector(dst.data[:l.bins()], l.data, c.whitened, x.data, x.stride(), l.Order)
	} else {
		c.solvePlain(dst, x)
	}
}

// LogVolume sets dst to the binary logarithm of the determinant of h. It uses up scratch.
func (c *Cholesky) LogVolume(dst, scratch []float32) {
	clear(dst)
	for i := range c.triangle.Order {
		c.triangle.Diagonal(scratch, i)
		Log2(scratch, scratch)
		vec.MulAdd(dst, scratch, -2)
	}
}
