//go:build ignore

package main

// The factorisation and its uses, for each order whose vector fits in the registers. They do the same
// operations as the loops that serve larger ones.

// A complexVec is a complex number in each lane.
type complexVec struct{ re, im vec }

// eachSmallOrder adds a case for each order. body works on one vector of bins, in the planes and the matrices.
func eachSmallOrder(k kernel, order integer, bins func() integer, planes, matrices []pointer, lines func(order int) int, body func(order int)) {
	for n := 2; n <= min(8, k.Lanes-2); n++ {
		k.Case(order, n, func() {
			k.Blocks(bins(), width, func() {
				strip := func() {
					body(n)
					k.Advance(k.Lanes, planes...)
					k.Advance(k.Lanes, matrices...)
				}
				if k.Lanes == width {
					strip()
				} else {
					left := k.Counter()
					k.Count(left, width)
					k.Blocks(left, k.Lanes, strip)
				}
				k.Advance((lines(n)-1)*width, matrices...)
			})
		})
	}
}

func square(order int) int { return order * order }

func loadEntry(k kernel, h pointer, i, j int) complexVec {
	return complexVec{loadDiagonal(k, h, i, j), k.Load(h, (i*i+2*j+1)*width)}
}

// loadDiagonal also loads the real part of any other entry.
func loadDiagonal(k kernel, h pointer, i, j int) vec { return k.Load(h, (i*i+2*j)*width) }

func (z complexVec) take(k kernel, a, b complexVec, conjugate bool) {
	addProduct(k.FNMA, k.FMA, z.re, z.im, a.re, a.im, b.re, b.im, conjugate)
}

func (z complexVec) times(k kernel, gain vec) complexVec {
	return complexVec{k.Mul(z.re, gain), k.Mul(z.im, gain)}
}

func (z complexVec) addPower(k kernel, sum vec) {
	k.FMA(sum, z.re, z.re)
	k.FMA(sum, z.im, z.im)
}

func factorSmall(k kernel, l, h pointer, least vec, order int) {
	for i := range order {
		row, power := make([]complexVec, i), k.Const(0)
		for j := range row {
			entry := loadEntry(k, h, i, j)
			for m := range j {
				entry.take(k, row[m], loadEntry(k, l, j, m), true)
			}
			row[j] = entry.times(k, loadDiagonal(k, l, j, j))
			k.Store(l, (i*i+2*j)*width, row[j].re)
			k.Store(l, (i*i+2*j+1)*width, row[j].im)
			row[j].addPower(k, power)
		}
		k.Store(l, (i*i+2*i)*width, k.InverseSqrt(k.Max(k.Sub(loadDiagonal(k, h, i, i), power), least)))
	}
}

// whitenSmall returns L⁻¹·x.
func whitenSmall(k kernel, x pointer, stride integer, order int, entry func(i, j int) complexVec, reciprocal func(i int) vec) []complexVec {
	y, in := make([]complexVec, order), k.Fork(x)
	next := func() vec {
		defer k.AdvanceBy(stride, in)
		return k.Load(in, 0)
	}
	for i := range y {
		y[i] = complexVec{next(), next()}
	}
	for j := range y { // Column by column, neighbouring operations do not wait for one another.
		y[j] = y[j].times(k, reciprocal(j))
		for i := j + 1; i < order; i++ {
			y[i].take(k, entry(i, j), y[j], false)
		}
	}
	return y
}

func whitenBy(k kernel, l, x pointer, stride integer, order int) []complexVec {
	return whitenSmall(k, x, stride, order, func(i, j int) complexVec { return loadEntry(k, l, i, j) }, func(i int) vec { return loadDiagonal(k, l, i, i) })
}

func powerOf(k kernel, y []complexVec) vec {
	power := k.Const(0)
	for _, z := range y {
		z.addPower(k, power)
	}
	return power
}

func solveSmall(k kernel, dst, l, x pointer, stride integer, order int) {
	y := whitenBy(k, l, x, stride, order)
	for i := order - 1; i >= 0; i-- {
		y[i] = y[i].times(k, loadDiagonal(k, l, i, i))
		for j := i - 1; j >= 0; j-- {
			y[j].take(k, y[i], loadEntry(k, l, i, j), true)
		}
	}
	out := k.Fork(dst)
	for _, z := range y {
		for _, part := range []vec{z.re, z.im} {
			k.Store(out, 0, part)
			k.AdvanceBy(stride, out)
		}
	}
}
