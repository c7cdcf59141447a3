package binwise

import "math"

// shortestRow is the squared length below which Balance stops scaling a row up.
const shortestRow = 1e-30

// mulAdd adds a·b to c, or a·conj(b) if sign is -1.
func (c *Cell) mulAdd(a, b *Cell, sign float32) {
	for l := range Bins {
		ar, ai, br, bi := a[l], a[Bins+l], b[l], sign*b[Bins+l]
		c[l] += ar*br - ai*bi
		c[Bins+l] += ar*bi + ai*br
	}
}

// scale multiplies each bin of c by a real gain.
func (c *Cell) scale(gain *[Bins]float32) {
	for l := range Bins {
		c[l] *= gain[l]
		c[Bins+l] *= gain[l]
	}
}

func mulPlain(dst, a, b Matrix) {
	clear(dst.Data)
	for i := range a.Rows {
		for j := range b.Cols {
			for l := range a.Cols {
				dst.At(i, j).mulAdd(a.At(i, l), b.At(l, j), 1)
			}
		}
	}
}

func mulHPlain(dst, a, b Matrix) {
	clear(dst.Data)
	for i := range a.Rows {
		for j := range b.Rows {
			for l := range a.Cols {
				dst.At(i, j).mulAdd(a.At(i, l), b.At(j, l), -1)
			}
		}
	}
}

func loadPlain(m Matrix, gain, floor float32) {
	for i := range m.Rows {
		c := m.At(i, i)
		for l := range Bins {
			c[l], c[Bins+l] = gain*c[l]+floor, 0
		}
	}
}

// eliminatePlain is step p of Gauss-Jordan inversion in place.
func eliminatePlain(m Matrix, p int) {
	var inverse [Bins]float32
	pivot := m.At(p, p)
	for l := range Bins {
		inverse[l] = 1 / pivot[l]
		pivot[l], pivot[Bins+l] = 1, 0
	}
	for j := range m.Cols {
		m.At(p, j).scale(&inverse)
	}
	for i := range m.Rows {
		if i == p {
			continue
		}
		var factor Cell
		for l, v := range m.At(i, p) {
			factor[l] = -v
		}
		*m.At(i, p) = Cell{}
		for j := range m.Cols {
			m.At(i, j).mulAdd(&factor, m.At(p, j), 1)
		}
	}
}

func balancePlain(w, b Matrix) {
	var squared Cell
	for j := range b.Cols {
		squared.mulAdd(b.At(0, j), b.At(0, j), -1)
	}
	var length, inverse [Bins]float32
	for l := range Bins {
		length[l] = float32(math.Sqrt(float64(squared[l] + shortestRow)))
		inverse[l] = 1 / length[l]
	}
	for j := range b.Cols {
		w.At(0, j).scale(&length)
		b.At(0, j).scale(&inverse)
	}
}

func powerPlain(dst []float32, w, x Matrix) {
	for t := range dst {
		var y Cell
		for m := range x.Cols {
			y.mulAdd(w.At(0, m), x.At(t, m), 1)
		}
		var sum float32
		for _, v := range &y {
			sum += v * v
		}
		dst[t] = sum
	}
}

func covariancesPlain(dst *Stack, x Matrix, weights []float32) {
	clear(dst.Data)
	for i := range x.Cols {
		for j := i; j < x.Cols; j++ {
			for t := range x.Rows {
				var product Cell
				product.mulAdd(x.At(t, i), x.At(t, j), -1)
				for k := range dst.Tiles {
					sum, weight := dst.Tile(k).At(i, j), weights[k*x.Rows+t]
					for l, v := range &product {
						sum[l] += weight * v
					}
				}
			}
			for k := range dst.Tiles {
				upper, lower := dst.Tile(k).At(i, j), dst.Tile(k).At(j, i)
				for l := range Bins {
					lower[l], lower[Bins+l] = upper[l], -upper[Bins+l]
				}
			}
		}
	}
}

func ratioPlain(dst, a, b []float32) {
	for t := range dst {
		dst[t] = a[t] / b[t]
	}
}
