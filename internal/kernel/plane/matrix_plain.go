package plane

import "math"

// The plain twins of the matrix kernels. Each goes through the tiles, and bin is the first of one.

// A number is a complex one for each bin of a tile.
type number struct{ re, im *line }

var noLine line

func (s Set) number(bin, i int) number {
	return number{(*line)(s.At(2 * i)[bin:]), (*line)(s.At(2*i + 1)[bin:])}
}

// number returns an entry. That of the diagonal is only to be read.
func (h Hermitian) number(bin, i, j int) number {
	if i == j {
		return number{h.at(bin, i, i, 0), &noLine}
	}
	return number{h.at(bin, i, j, 0), h.at(bin, i, j, 1)}
}

func (c Cholesky) number(i int) number {
	return number{(*line)(c.whitened[2*i*Width:]), (*line)(c.whitened[(2*i+1)*Width:])}
}

// The signs of addProduct.
const (
	adding, taking   = 1, -1
	asIs, conjugated = 1, -1
)

// addProduct adds or takes a·b, with b as it is or conjugated.
func (n number) addProduct(sign float32, a, b number, imaginary float32) {
	for k := range Width {
		aRe, aIm, bRe, bIm := sign*a.re[k], sign*a.im[k], b.re[k], imaginary*b.im[k]
		n.re[k] += aRe*bRe - aIm*bIm
		n.im[k] += aIm*bRe + aRe*bIm
	}
}

func (n number) setScaled(x number, gain *line) {
	for k, g := range gain {
		n.re[k], n.im[k] = g*x.re[k], g*x.im[k]
	}
}

func (n number) set(x number) { *n.re, *n.im = *x.re, *x.im }

func (h Hermitian) tracePlain(dst []float32) {
	clear(dst[:h.bins])
	for bin := 0; bin < h.bins; bin += Width {
		for i := range h.Order {
			for k, v := range h.at(bin, i, i, 0) {
				dst[bin+k] += v
			}
		}
	}
}

func (h Hermitian) loadPlain(x []float32) {
	for bin := 0; bin < h.bins; bin += Width {
		for i := range h.Order {
			diagonal := h.at(bin, i, i, 0)
			for k := range diagonal {
				diagonal[k] += x[bin+k]
			}
		}
	}
}

func (h Hermitian) scalePlain(x Hermitian, gain []float32) {
	for at := 0; at < len(h.data); at += Width {
		dst, src := (*line)(h.data[at:]), (*line)(x.data[at:])
		for k, g := range (*line)(gain[at/(h.Order*h.Order*Width)*Width:]) {
			dst[k] = g * src[k]
		}
	}
}

func (h Hermitian) blendPlain(a, b Hermitian, gainA, gainB []float32) {
	for at := 0; at < len(h.data); at += Width {
		bin := at / (h.Order * h.Order * Width) * Width
		dst, x, y, gainX, gainY := (*line)(h.data[at:]), (*line)(a.data[at:]), (*line)(b.data[at:]), (*line)(gainA[bin:]), (*line)(gainB[bin:])
		for k := range dst {
			dst[k] = gainX[k]*x[k] + gainY[k]*y[k]
		}
	}
}

func (h Hermitian) updatePlain(keep []float32, x Set, gain []float32) {
	scaled, entry := number{new(line), new(line)}, number{new(line), new(line)}
	for bin := 0; bin < h.bins; bin += Width {
		for i := range h.Order {
			scaled.setScaled(x.number(bin, i), (*line)(gain[bin:]))
			for j := range i + 1 {
				entry.setScaled(h.number(bin, i, j), (*line)(keep[bin:]))
				entry.addProduct(adding, scaled, x.number(bin, j), conjugated)
				if *h.at(bin, i, j, 0) = *entry.re; j < i {
					*h.at(bin, i, j, 1) = *entry.im
				}
			}
		}
	}
}

func (h Hermitian) rowTimesPlain(dst Set, i int, x Set) {
	dst.Clear()
	for bin := 0; bin < h.bins; bin += Width {
		for j := range h.Order {
			imaginary := float32(asIs)
			if j > i {
				imaginary = conjugated
			}
			dst.number(bin, 0).addProduct(adding, x.number(bin, j), h.number(bin, max(i, j), min(i, j)), imaginary)
		}
	}
}

func (c Cholesky) factorPlain(h Hermitian) {
	l, entry := c.triangle, number{new(line), new(line)}
	for bin := 0; bin < h.bins; bin += Width {
		for i := range h.Order {
			for j := range i + 1 {
				entry.set(h.number(bin, i, j))
				for m := range j {
					entry.addProduct(taking, l.number(bin, i, m), l.number(bin, j, m), conjugated)
				}
				if j < i {
					l.number(bin, i, j).setScaled(entry, l.at(bin, j, j, 0))
				}
			}
			for k, pivot := range entry.re {
				l.at(bin, i, i, 0)[k] = 1 / float32(math.Sqrt(float64(max(pivot, leastPivot))))
			}
		}
	}
}

func (c Cholesky) whitenPlain(bin int, x Set) {
	for i := range c.triangle.Order {
		y := c.number(i)
		y.set(x.number(bin, i))
		for j := range i {
			y.addProduct(taking, c.triangle.number(bin, i, j), c.number(j), asIs)
		}
		y.setScaled(y, c.triangle.at(bin, i, i, 0))
	}
}

func (c Cholesky) quadraticPlain(dst []float32, x Set) {
	clear(dst[:c.triangle.bins])
	for bin := 0; bin < c.triangle.bins; bin += Width {
		c.whitenPlain(bin, x)
		for at, v := range c.whitened {
			dst[bin+at&(Width-1)] += v * v
		}
	}
}

func (c Cholesky) solvePlain(dst, x Set) {
	l := c.triangle
	for bin := 0; bin < l.bins; bin += Width {
		c.whitenPlain(bin, x)
		for i := l.Order - 1; i >= 0; i-- {
			z := dst.number(bin, i)
			z.setScaled(c.number(i), l.at(bin, i, i, 0))
			for j := range i {
				c.number(j).addProduct(taking, z, l.number(bin, i, j), conjugated)
			}
		}
	}
}
