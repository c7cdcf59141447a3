package plane

import (
	"math"
	"unsafe"
)

// The plain twins of the matrix kernels. Each goes through the tiles, and bin is the first of one.

func lines(x []float32) []line { return unsafe.Slice((*line)(x), len(x)/Width) }

func (h Hermitian) tile(bin int) []line {
	size := h.Order * h.Order
	return lines(h.data[bin*size:][:size*Width])
}

// row returns the numbers of a tile's row i that lie before its diagonal, and that diagonal.
func row(tile []line, i int) (numbers []line, diagonal *line) {
	return tile[i*i:][:2*i], &tile[i*i+2*i]
}

// A number is a complex one for each bin of a tile: the real line, and then the imaginary.
type number = [2]line

// numberAt returns number i of some lines.
func numberAt(x []line, i int) *number { return (*number)(x[2*i:]) }

func (s Set) load(dst *number, bin, i int) {
	dst[0], dst[1] = line(s.data[2*i*s.stride()+bin:]), line(s.data[(2*i+1)*s.stride()+bin:])
}

func (s Set) store(bin, i int, n *number) {
	*(*line)(s.data[2*i*s.stride()+bin:]), *(*line)(s.data[(2*i+1)*s.stride()+bin:]) = n[0], n[1]
}

// takeProduct takes a·b from n, and takeConjugate a times the conjugate of b.
func takeProduct(n, a, b *number) {
	for k := range Width {
		aRe, aIm, bRe, bIm := a[0][k], a[1][k], b[0][k], b[1][k]
		n[0][k] -= aRe*bRe - aIm*bIm
		n[1][k] -= aIm*bRe + aRe*bIm
	}
}

func takeConjugate(n, a, b *number) {
	for k := range Width {
		aRe, aIm, bRe, bIm := a[0][k], a[1][k], b[0][k], b[1][k]
		n[0][k] -= aRe*bRe + aIm*bIm
		n[1][k] -= aIm*bRe - aRe*bIm
	}
}

// setScaled sets each line of dst to that of x times a gain.
func setScaled(dst, x []line, gain *line) {
	for i := range dst {
		out, in := &dst[i], &x[i]
		for k, g := range gain {
			out[k] = g * in[k]
		}
	}
}

// addSquares adds those of some lines to dst.
func addSquares(dst *line, x []line) {
	for i := range x {
		for k, v := range &x[i] {
			dst[k] += v * v
		}
	}
}

func (h Hermitian) tracePlain(dst []float32) {
	clear(dst[:h.bins()])
	for bin := 0; bin < h.bins(); bin += Width {
		for i := range h.Order {
			for k, v := range h.at(bin, i, i, 0) {
				dst[bin+k] += v
			}
		}
	}
}

func (h Hermitian) loadPlain(x []float32) {
	for bin := 0; bin < h.bins(); bin += Width {
		for i := range h.Order {
			diagonal := h.at(bin, i, i, 0)
			for k := range diagonal {
				diagonal[k] += x[bin+k]
			}
		}
	}
}

func (h Hermitian) scalePlain(x Hermitian, gain []float32) {
	for bin := 0; bin < h.bins(); bin += Width {
		setScaled(h.tile(bin), x.tile(bin), (*line)(gain[bin:]))
	}
}

func (h Hermitian) blendPlain(terms []Hermitian, gains [][]float32) {
	for bin := 0; bin < h.bins(); bin += Width {
		for i := range h.tile(bin) {
			var sum line
			for n, term := range terms {
				x := &term.tile(bin)[i]
				for k, gain := range (*line)(gains[n][bin:]) {
					sum[k] += gain * x[k]
				}
			}
			h.tile(bin)[i] = sum
		}
	}
}

func (h Hermitian) addOutersPlain(x Set) {
	var ones line
	Fill(ones[:], 1)
	for bin := 0; bin < h.bins(); bin += Width {
		for n := range Batch {
			h.addOuter(bin, x.Slice(2*n, x.Len()), Batch, &ones)
		}
	}
}

func (h Hermitian) updatePlain(keep []float32, x Set, gain []float32) {
	for bin := 0; bin < h.bins(); bin += Width {
		setScaled(h.tile(bin), h.tile(bin), (*line)(keep[bin:]))
		h.addOuter(bin, x, 1, (*line)(gain[bin:]))
	}
}

// addOuter adds gain·v·vᴴ to a tile. The entries of v lie step numbers apart in x.
func (h Hermitian) addOuter(bin int, x Set, step int, gain *line) {
	var a, b number
	for i := range h.Order {
		numbers, diagonal := row(h.tile(bin), i)
		x.load(&a, bin, i*step)
		for k, g := range gain {
			diagonal[k] += g * (a[0][k]*a[0][k] + a[1][k]*a[1][k])
			a[0][k], a[1][k] = -g*a[0][k], -g*a[1][k]
		}
		for j := range i {
			x.load(&b, bin, j*step)
			takeConjugate(numberAt(numbers, j), &a, &b)
		}
	}
}

func (h Hermitian) rowTimesPlain(dst Set, i int, x Set) {
	for bin := 0; bin < h.bins(); bin += Width {
		var negated, a number
		tile := h.tile(bin)
		for j := range h.Order {
			numbers, diagonal := row(tile, max(i, j))
			switch x.load(&a, bin, j); {
			case j < i:
				takeProduct(&negated, &a, numberAt(numbers, j))
			case j == i:
				takeProduct(&negated, &a, &number{*diagonal})
			default:
				takeConjugate(&negated, &a, numberAt(numbers, i))
			}
		}
		for k := range Width {
			negated[0][k], negated[1][k] = -negated[0][k], -negated[1][k]
		}
		dst.store(bin, 0, &negated)
	}
}

func (c *Cholesky) factorPlain(h Hermitian) {
	c.triangle.Copy(h)
	for bin := 0; bin < h.bins(); bin += Width {
		tile := c.triangle.tile(bin)
		for i := range h.Order {
			numbers, diagonal := row(tile, i)
			for j := range i {
				entry := numberAt(numbers, j)
				above, reciprocal := row(tile, j)
				for m := range j {
					takeConjugate(entry, numberAt(numbers, m), numberAt(above, m))
				}
				setScaled(entry[:], entry[:], reciprocal)
			}
			var power line
			addSquares(&power, numbers)
			for k, pivot := range diagonal {
				diagonal[k] = 1 / float32(math.Sqrt(float64(max(pivot-power[k], leastPivot))))
			}
		}
	}
}

// whitenPlain returns L⁻¹·x in one tile.
func (c *Cholesky) whitenPlain(bin int, x Set) []line {
	tile, y := c.triangle.tile(bin), lines(c.whitened)
	for i := range c.triangle.Order {
		numbers, reciprocal := row(tile, i)
		n := numberAt(y, i)
		x.load(n, bin, i)
		for j := range i {
			takeProduct(n, numberAt(numbers, j), numberAt(y, j))
		}
		setScaled(n[:], n[:], reciprocal)
	}
	return y
}

func (c *Cholesky) quadraticPlain(dst []float32, x Set) {
	clear(dst[:c.triangle.bins()])
	for bin := 0; bin < c.triangle.bins(); bin += Width {
		addSquares((*line)(dst[bin:]), c.whitenPlain(bin, x))
	}
}

func (c *Cholesky) solvePlain(dst, x Set) {
	for bin := 0; bin < c.triangle.bins(); bin += Width {
		tile, y := c.triangle.tile(bin), c.whitenPlain(bin, x)
		for i := c.triangle.Order - 1; i >= 0; i-- {
			numbers, reciprocal := row(tile, i)
			z := numberAt(y, i)
			setScaled(z[:], z[:], reciprocal)
			dst.store(bin, i, z)
			for j := range i {
				takeConjugate(numberAt(y, j), z, numberAt(numbers, j))
			}
		}
	}
}
