package plane

import "github.com/demix-audio/demix/internal/kernel/vec"

// leastPivot keeps a factorisation finite where rounding has made a matrix of unit trace singular.
const leastPivot = 1e-7

// A Hermitian is a matrix in every bin. It holds the lower triangle, row by row, as complex numbers.
// A vector is a Set of Order complex numbers.
type Hermitian struct {
	Set
	Order int
}

// NewHermitian returns a matrix of zeros.
func NewHermitian(order, bins int) Hermitian { return Hermitian{NewSet(order*(order+1), bins), order} }

// row returns the entries of row i up to the diagonal.
func (h Hermitian) row(i int) Set { return h.Slice(i*(i+1), (i+1)*(i+2)) }

// Entry returns the complex number in row i and column j, which is at most i.
func (h Hermitian) Entry(i, j int) Set { return h.Slice(i*(i+1)+2*j, i*(i+1)+2*j+2) }

// Diagonal returns the real number in row and column i.
func (h Hermitian) Diagonal(i int) []float32 { return h.At(i*(i+1) + 2*i) }

// Trace sets dst to the sum of the diagonal.
func (h Hermitian) Trace(dst []float32) {
	copy(dst, h.Diagonal(0))
	for i := 1; i < h.Order; i++ {
		vec.MulAdd(dst, h.Diagonal(i), 1)
	}
}

// Load adds x to the diagonal.
func (h Hermitian) Load(x []float32) {
	for i := range h.Order {
		vec.MulAdd(h.Diagonal(i), x, 1)
	}
}

// SetOuter sets h to x·xᴴ.
func (h Hermitian) SetOuter(x Set) { h.outer(conjugateSet, x, x) }

// AddOuter adds a·bᴴ, where a is b times a real number.
func (h Hermitian) AddOuter(a, b Set) { h.outer(conjugateAdd, a, b) }

func (h Hermitian) outer(kind product, a, b Set) {
	for i := range h.Order {
		h.products(kind, i+1, h.row(i).each(2), a.Numbers(i, i+1).same(), b.each(2))
	}
}

// RowTimes sets the complex number dst to entry i of h·x.
func (h Hermitian) RowTimes(dst Set, i int, x Set) {
	dst.Clear()
	h.products(complexAdd, i+1, dst.same(), h.row(i).each(2), x.each(2))
	for j := i + 1; j < h.Order; j++ {
		h.products(conjugateAdd, 1, dst.same(), x.Numbers(j, j+1).same(), h.Entry(j, i).same())
	}
}

// Factor replaces a positive definite h, whose trace is about 1, by the triangle L of h = L·Lᴴ
// (Cholesky). The diagonal holds the reciprocals of L's.
func (h Hermitian) Factor() {
	for i := range h.Order {
		for j := range i + 1 {
			entry := h.Entry(i, j)
			h.products(conjugateSub, j, entry.same(), h.row(i).each(2), h.row(j).each(2))
			if j < i {
				entry.SetScaled(entry, h.Diagonal(j))
			}
		}
		pivot, imaginary := h.Entry(i, i).Complex(0)
		AtLeast(pivot, pivot, leastPivot)
		Sqrt(pivot, pivot)
		Fill(imaginary, 1)
		Div(pivot, imaginary, pivot)
		clear(imaginary)
	}
}

// Solve replaces the vector x by the inverse of the factored matrix times x.
func (h Hermitian) Solve(x Set) {
	for i := range h.Order {
		entry := x.Numbers(i, i+1)
		h.products(complexSub, i, entry.same(), h.row(i).each(2), x.each(2))
		entry.SetScaled(entry, h.Diagonal(i))
	}
	for i := h.Order - 1; i >= 0; i-- {
		entry := x.Numbers(i, i+1)
		entry.SetScaled(entry, h.Diagonal(i))
		h.products(conjugateSub, i, x.each(2), entry.same(), h.row(i).each(2))
	}
}

// Invert takes a factored h, and uses it up. It sets logVolume to the binary logarithm of the matrix's
// determinant, and form so that form.Inner of x·xᴴ is xᴴ times the inverse times x. scratch is a vector.
func (h Hermitian) Invert(form Hermitian, logVolume []float32, scratch Set) {
	clear(logVolume)
	form.Clear()
	for i := range h.Order {
		Log2(scratch.At(0), h.Diagonal(i))
		vec.MulAdd(logVolume, scratch.At(0), -2)

		// Row i of L⁻¹ takes the place of L's. Its outer product is one term of the inverse.
		left := scratch.Numbers(0, i)
		left.Clear()
		for k := range i {
			h.products(complexSub, k+1, left.each(2), h.row(k).each(2), h.Entry(i, k).same())
		}
		h.row(i).Numbers(0, i).SetScaled(left, h.Diagonal(i))
		for j := range i + 1 {
			h.products(conjugateAdd, j+1, form.row(j).each(2), h.row(i).each(2), h.Entry(i, j).same())
		}
	}
	form.MakeForm()
}

// MakeForm doubles each entry under the diagonal, to stand for its mirror image too. Inner with another
// matrix then gives the trace of their product.
func (h Hermitian) MakeForm() {
	for i := range h.Order {
		below := h.row(i).Numbers(0, i)
		below.Mix(below, below, 1, 1)
	}
}
