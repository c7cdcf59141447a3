package plane

import (
	"iter"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Hermitian is a matrix in every bin. A vector is a Set of Order complex numbers.
//
// It lies in tiles of Width bins, so that a kernel reads it in one run and works within the nearest cache.
// A tile holds the lower triangle, row by row, in lines of Width values: a real and an imaginary one for
// each entry under the diagonal, and then the diagonal's. So row i starts at line i².
type Hermitian struct {
	data  []float32 // As with a Set, a third field would keep it out of registers.
	Order int
}

func (h Hermitian) bins() int { return len(h.data) / (h.Order * h.Order) }

// A line is one real number for each bin of a tile.
type line = [Width]float32

// NewHermitian returns a matrix of zeros.
func NewHermitian(order, bins int) Hermitian {
	if bins%Width != 0 {
		panic("plane: lengths do not fit")
	}
	return Hermitian{New(order * order * bins), order}
}

// at returns the line of entry i, j in the tile that starts at a bin. part is 1 for the imaginary one.
func (h Hermitian) at(bin, i, j, part int) *line {
	return (*line)(h.data[bin*h.Order*h.Order+(i*i+2*j+part)*Width:])
}

// vectorized checks a kernel's operands: another matrix, and the shortest of its planes. It reports whether to use assembly.
func (h Hermitian) vectorized(other Hermitian, shortest int) bool {
	if other.Order != h.Order || len(other.data) != len(h.data) || shortest*h.Order*h.Order < len(h.data) {
		panic("plane: lengths do not fit")
	}
	return vec.Vectorized()
}

// span returns the bins of a vector, and panics if it has too few numbers.
func (h Hermitian) span(x Set) int { return len(x.At(2*h.Order - 1)) }

// Clear sets every entry to zero.
func (h Hermitian) Clear() { clear(h.data) }

// Copy sets h to x, which has the same shape.
func (h Hermitian) Copy(x Hermitian) { copy(h.data, x.data) }

// Entries yields the row and the column of each entry of the lower triangle, row by row.
func (h Hermitian) Entries() iter.Seq2[int, int] {
	return func(yield func(i, j int) bool) {
		for i := range h.Order {
			for j := range i + 1 {
				if !yield(i, j) {
					return
				}
			}
		}
	}
}

// Get sets the complex number dst to the entry in row i and column j, which is at most i.
func (h Hermitian) Get(dst Set, i, j int) {
	re, im := dst.Complex(0)
	h.gather(re, i, j, 0)
	if j < i {
		h.gather(im, i, j, 1)
	} else {
		clear(im[:h.bins()])
	}
}

func (h Hermitian) gather(dst []float32, i, j, part int) {
	if h.vectorized(h, len(dst)) && 0 <= j && j <= i && i < h.Order {
		gatherVector(dst[:h.bins()], h.at(0, i, j, part)[:], h.Order*h.Order*Width)
		return
	}
	for bin := 0; bin < h.bins(); bin += Width {
		*(*line)(dst[bin:]) = *h.at(bin, i, j, part)
	}
}

// Put is the reverse of Get. On the diagonal, it takes only the real part.
func (h Hermitian) Put(i, j int, x Set) {
	re, im := x.Complex(0)
	for bin := 0; bin < h.bins(); bin += Width {
		*h.at(bin, i, j, 0) = line(re[bin:])
		if j < i {
			*h.at(bin, i, j, 1) = line(im[bin:])
		}
	}
}

// Diagonal sets dst to the real number in row and column i.
func (h Hermitian) Diagonal(dst []float32, i int) { h.gather(dst, i, i, 0) }

// CopyCorner sets h to the first rows and columns of x, which is no smaller.
func (h Hermitian) CopyCorner(x Hermitian) {
	for bin := 0; bin < h.bins(); bin += Width {
		copy(h.tile(bin), x.tile(bin))
	}
}

// Trace sets dst to the sum of the diagonal.
func (h Hermitian) Trace(dst []float32) {
	if h.vectorized(h, len(dst)) {
		traceVector(dst[:h.bins()], h.data, h.Order)
	} else {
		h.tracePlain(dst)
	}
}

// Load adds x to the diagonal.
func (h Hermitian) Load(x []float32) {
	if h.vectorized(h, len(x)) {
		loadVector(x[:h.bins()], h.data, h.Order)
	} else {
		h.loadPlain(x)
	}
}

// Mix sets h to gainA*a + gainB*b.
func (h Hermitian) Mix(a, b Hermitian, gainA, gainB float32) {
	Mix(h.data, a.data, b.data, gainA, gainB)
}

// SetScaled sets h to x times a gain for each bin.
func (h Hermitian) SetScaled(x Hermitian, gain []float32) {
	if h.vectorized(x, len(gain)) {
		scaleVector(gain[:h.bins()], h.data, x.data, h.Order*h.Order)
	} else {
		h.scalePlain(x, gain)
	}
}

// Normalise scales h to a trace of 1, unless that is under least. It uses up two planes.
func (h Hermitian) Normalise(least float32, trace, scratch []float32) {
	h.Trace(trace)
	AtLeast(trace, trace, least)
	Fill(scratch, 1)
	Div(trace, scratch, trace)
	h.SetScaled(h, trace)
}

// Blend sets h to the sum of up to MostTerms matrices, each times a gain for each bin.
func (h Hermitian) Blend(terms []Hermitian, gains [][]float32) {
	var data [MostTerms][]float32
	for i, term := range terms {
		h.vectorized(term, len(gains[i]))
		data[i] = term.data
	}
	if h.vectorized(h, len(h.data)) {
		blendVector(h.data, data[:len(terms)], gains, h.bins(), h.Order*h.Order)
	} else {
		h.blendPlain(terms, gains)
	}
}

// Update sets h to keep·h + gain·x·xᴴ.
func (h Hermitian) Update(keep []float32, x Set, gain []float32) {
	if h.vectorized(h, min(len(keep), len(gain), h.span(x))) {
		updateVector(keep[:h.bins()], gain, h.data, x.data, x.stride(), h.Order)
	} else {
		h.updatePlain(keep, x, gain)
	}
}

// Batch is the number of vectors that AddOuters takes.
const Batch = 4

// AddOuters adds v·vᴴ for each of Batch vectors, in one pass over h. Entry i of vector n is number i*Batch+n of x.
func (h Hermitian) AddOuters(x Set) {
	if h.vectorized(h, len(x.At(2*Batch*h.Order-1))) {
		addOutersVector(h.data, x.data, x.stride(), h.bins(), h.Order)
	} else {
		h.addOutersPlain(x)
	}
}

// RowTimes sets the complex number dst to entry i of h·x.
func (h Hermitian) RowTimes(dst Set, i int, x Set) {
	if h.vectorized(h, min(len(dst.At(1)), h.span(x))) && dst.stride() == x.stride() {
		rowTimesVector(dst.data[:h.bins()], h.data[i*i*Width:], x.data, x.stride(), i, h.Order-1-i, 2*i*Width, h.Order*h.Order*Width)
	} else {
		h.rowTimesPlain(dst, i, x)
	}
}
