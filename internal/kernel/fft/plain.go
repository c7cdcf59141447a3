package fft

import "unsafe"

// A point is a complex number. Go multiplies complex64 values in float64, which is slower.
type point struct{ re, im float32 }

func (a point) plus(b point) point  { return point{a.re + b.re, a.im + b.im} }
func (a point) minus(b point) point { return point{a.re - b.re, a.im - b.im} }
func (a point) times(b point) point { return point{a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re} }
func (a point) conj() point         { return point{a.re, -a.im} }
func (a point) timesMinusI() point  { return point{a.im, -a.re} }

// asPoints views each pair of floats as a point.
func asPoints(x []float32) []point {
	return unsafe.Slice((*point)(unsafe.Pointer(&x[0])), len(x)/2)
}

func (r *Real) forwardPlain(re, im, x []float32) {
	copy(r.a, x)
	z := transformPlain(asPoints(r.a), asPoints(r.b), r.roots)
	m := len(z)
	re[0], im[0] = z[0].re+z[0].im, z[0].re-z[0].im
	for k := 1; k <= m/2; k++ {
		low, high := untangle(z[k], z[m-k], r.roots[k])
		re[k], im[k] = low.re/2, low.im/2
		re[m-k], im[m-k] = high.re/2, high.im/2
	}
}

func (r *Real) inversePlain(x, re, im []float32) {
	// The forward transform of a spectrum in reverse order is its inverse transform.
	z, m := asPoints(r.a), len(re)
	z[0] = point{re[0] + im[0], re[0] - im[0]}
	for k := 1; k <= m/2; k++ {
		z[k], z[m-k] = untangle(point{re[m-k], im[m-k]}, point{re[k], im[k]}, r.roots[k])
	}
	copy(asPoints(x), transformPlain(z, asPoints(r.b), r.roots))
}

// untangle turns bins k and m-k of the complex transform into twice those of the real one.
// w is exp(-πi·k/m).
func untangle(a, b, w point) (low, high point) {
	even := point{a.re + b.re, a.im - b.im}
	odd := point{a.im + b.im, b.re - a.re}.times(w)
	return even.plus(odd), even.minus(odd).conj()
}

// transformPlain returns the complex transform of x, in x or in y. It overwrites both.
// roots[k] is exp(-πi·k/len(x)).
func transformPlain(x, y, roots []point) []point {
	m, run := len(x), 1 // run neighbouring points share their twiddles.
	for ; 4*run <= m; run *= 4 {
		radix4Plain(y, x, roots, run)
		x, y = y, x
	}
	if run < m {
		for i, a := range x[:run] {
			b := x[run+i]
			x[i], x[run+i] = a.plus(b), a.minus(b)
		}
	}
	return x
}

func radix4Plain(y, x, roots []point, run int) {
	q := len(x) / 4
	x0, x1, x2, x3 := x[:q], x[q:][:q], x[2*q:][:q], x[3*q:][:q]
	for i := range x0 {
		sum02, diff02 := x0[i].plus(x2[i]), x0[i].minus(x2[i])
		sum13, diff13 := x1[i].plus(x3[i]), x1[i].minus(x3[i]).timesMinusI()
		start := i &^ (run - 1)
		out := i + 3*start
		y[out] = sum02.plus(sum13)
		y[out+run] = diff02.plus(diff13).times(roots[2*start])
		y[out+2*run] = sum02.minus(sum13).times(roots[4*start])
		y[out+3*run] = diff02.minus(diff13).times(roots[6*start])
	}
}
