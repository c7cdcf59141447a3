//go:build ignore

package main

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

type (
	pointer = asmgen.Ptr
	integer = asmgen.Int

	// A line is a real number for each bin of a tile, and a number is a complex one.
	line   []vec
	number struct{ re, im line }
)

func matrixKernels(f *asmgen.File) {
	f.Scalable("traceVector", trace)
	f.Scalable("loadVector", load)
	f.Scalable("scaleVector", scale)
	f.Scalable("blendVector", blend)
	f.Scalable("updateVector", update)
	f.Scalable("addOutersVector", addOuters)
	f.Scalable("gatherVector", gather)
	f.Scalable("rowTimesVector", rowTimes)
	f.Scalable("factorVector", factor)
	f.Scalable("quadraticVector", quadratic)
	f.Scalable("solveVector", solve)
}

func makeLine(k kernel, part func(v int) vec) line {
	l := make(line, width/k.Lanes)
	for v := range l {
		l[v] = part(v)
	}
	return l
}

func zeros(k kernel) line { return makeLine(k, func(int) vec { return k.Const(0) }) }

// loadLine and storeLine take an offset in lines.
func loadLine(k kernel, p pointer, at int) line {
	return makeLine(k, func(v int) vec { return k.Load(p, at*width+v*k.Lanes) })
}

func storeLine(k kernel, p pointer, at int, l line) {
	for v := range l {
		k.Store(p, at*width+v*k.Lanes, l[v])
	}
}

func storeNumber(k kernel, p pointer, n number) {
	storeLine(k, p, 0, n.re)
	storeLine(k, p, 1, n.im)
}

// nextNumber loads a number from two planes, and moves on to the next two.
func nextNumber(k kernel, p pointer, stride integer) (n number) {
	n.re = loadLine(k, p, 0)
	k.AdvanceBy(stride, p)
	n.im = loadLine(k, p, 0)
	k.AdvanceBy(stride, p)
	return n
}

func times(k kernel, a, b line) line {
	return makeLine(k, func(v int) vec { return k.Mul(a[v], b[v]) })
}

func scaled(k kernel, n number, gain line) number {
	return number{times(k, n.re, gain), times(k, n.im, gain)}
}

// addProduct adds a·b, or a times b's conjugate, to re and im. With the operations swapped, it takes that away.
func addProduct(plus, minus func(sum, a, b vec), re, im, aRe, aIm, bRe, bIm vec, conjugate bool) {
	plus(re, aRe, bRe)
	plus(im, aIm, bRe)
	if conjugate {
		plus, minus = minus, plus
	}
	minus(re, aIm, bIm)
	plus(im, aRe, bIm)
}

// takeDot takes from n the products of some numbers at a with those at b, and moves both past them.
func takeDot(k kernel, n number, terms integer, a, b pointer, conjugate bool) {
	k.Loop(terms, func() {
		for v := range n.re {
			at := v * k.Lanes
			addProduct(k.FNMA, k.FMA, n.re[v], n.im[v], k.Load(a, at), k.Load(a, width+at), k.Load(b, at), k.Load(b, width+at), conjugate)
		}
		k.Advance(2*width, a, b)
	})
}

// diagonals runs body with h at each line of a tile's diagonal, and leaves h at the next tile.
func diagonals(k kernel, h pointer, order integer, body func()) {
	before := k.Counter()
	k.Loop(order, func() {
		k.AdvanceBy(before, h)
		body()
		k.Advance(width, h)
		k.Count(before, 2*width)
	})
}

func trace(k kernel) {
	dst, h, order := k.Slice("dst"), k.Slice("h"), k.Int("order")
	k.Blocks(k.Len(dst), width, func() {
		sum := zeros(k)
		diagonals(k, h, order, func() {
			for v, x := range loadLine(k, h, 0) {
				k.Set(sum[v], k.Add(sum[v], x))
			}
		})
		storeLine(k, dst, 0, sum)
		k.Advance(width, dst)
	})
}

func load(k kernel) {
	x, h, order := k.Slice("x"), k.Slice("h"), k.Int("order")
	k.Blocks(k.Len(x), width, func() {
		more := loadLine(k, x, 0)
		diagonals(k, h, order, func() {
			storeLine(k, h, 0, makeLine(k, func(v int) vec { return k.Add(more[v], k.Load(h, v*k.Lanes)) }))
		})
		k.Advance(width, x)
	})
}

func scale(k kernel) {
	gains, dst, x, lines := k.Slice("gain"), k.Slice("dst"), k.Slice("x"), k.Int("lines")
	k.Blocks(k.Len(gains), width, func() {
		gain := loadLine(k, gains, 0)
		k.Loop(lines, func() {
			storeLine(k, dst, 0, times(k, gain, loadLine(k, x, 0)))
			k.Advance(width, dst, x)
		})
		k.Advance(width, gains)
	})
}

// blend keeps the sums of some lines in registers while it goes through the terms.
func blend(k kernel) {
	dst, terms, gains, bins, lines := k.Slice("dst"), k.Slices("terms"), k.Slices("gains"), k.Int("bins"), k.Int("lines")
	bin, done := k.Counter(), k.Counter()
	k.Blocks(bins, width, func() {
		left := k.CounterFrom(lines)
		for _, together := range slices.Compact([]int{k.Lanes * k.Lanes / width, 4, 1}) {
			k.Blocks(left, together, func() {
				var sums []line
				for range together {
					sums = append(sums, zeros(k))
				}
				term, gain := k.Fork(terms), k.Fork(gains)
				k.Blocks(k.Len(terms), 1, func() {
					g := loadLine(k, k.Offset(k.NextSlice(gain), bin), 0)
					x := k.Offset(k.NextSlice(term), done)
					for i, sum := range sums {
						for v, part := range loadLine(k, x, i) {
							k.FMA(sum[v], g[v], part)
						}
					}
				})
				for i, sum := range sums {
					storeLine(k, dst, i, sum)
				}
				k.Advance(together*width, dst)
				k.Count(done, together*width)
			})
		}
		k.Count(bin, width)
	})
}

func update(k kernel) {
	keeps, gains, h, x, stride, order := k.Slice("keep"), k.Slice("gain"), k.Slice("h"), k.Slice("x"), k.Int("stride"), k.Int("order")
	k.Blocks(k.Len(keeps), width, func() {
		keep, row, i := loadLine(k, keeps, 0), k.Fork(x), k.Counter()
		k.Loop(order, func() {
			a, column := scaled(k, nextNumber(k, row, stride), loadLine(k, gains, 0)), k.Fork(x)
			k.Loop(i, func() {
				b := nextNumber(k, column, stride)
				for v := range keep {
					re, im := k.Mul(keep[v], k.Load(h, v*k.Lanes)), k.Mul(keep[v], k.Load(h, width+v*k.Lanes))
					addProduct(k.FMA, k.FNMA, re, im, a.re[v], a.im[v], b.re[v], b.im[v], true)
					k.Store(h, v*k.Lanes, re)
					k.Store(h, width+v*k.Lanes, im)
				}
				k.Advance(2*width, h)
			})
			b, diagonal := nextNumber(k, column, stride), times(k, keep, loadLine(k, h, 0))
			for v, sum := range diagonal {
				k.FMA(sum, a.re[v], b.re[v])
				k.FMA(sum, a.im[v], b.im[v])
			}
			storeLine(k, h, 0, diagonal)
			k.Advance(width, h)
			k.Count(i, 1)
		})
		k.Advance(width, keeps, gains, x)
	})
}

// addOuters keeps the numbers of a row in registers, for one vector of a line at a time.
func addOuters(k kernel) {
	const batch = 4 // plane.Batch
	h, x, stride, bins, order := k.Slice("h"), k.Slice("x"), k.Int("stride"), k.Int("bins"), k.Int("order")
	k.Blocks(bins, width, func() {
		var entry pointer
		for at := 0; at < width; at += k.Lanes {
			next := func(p pointer) complexVec {
				re := k.Load(p, at)
				k.AdvanceBy(stride, p)
				defer k.AdvanceBy(stride, p)
				return complexVec{re, k.Load(p, at)}
			}
			row, i := k.Fork(x), k.Counter()
			entry = k.Fork(h)
			k.Loop(order, func() {
				var own [batch]complexVec
				for n := range own {
					own[n] = next(row)
				}
				column := k.Fork(x)
				k.Loop(i, func() {
					re, im := k.Load(entry, at), k.Load(entry, width+at)
					for _, a := range own {
						b := next(column)
						addProduct(k.FMA, k.FNMA, re, im, a.re, a.im, b.re, b.im, true)
					}
					k.Store(entry, at, re)
					k.Store(entry, width+at, im)
					k.Advance(2*width, entry)
				})
				diagonal := k.Load(entry, at)
				for _, a := range own {
					a.addPower(k, diagonal)
				}
				k.Store(entry, at, diagonal)
				k.Advance(width, entry)
				k.Count(i, 1)
			})
		}
		k.Move(h, entry)
		k.Advance(width, x)
	})
}

// gather copies one line of each tile.
func gather(k kernel) {
	dst, h, tile := k.Slice("dst"), k.Slice("h"), k.Int("tile")
	k.Blocks(k.Len(dst), width, func() {
		storeLine(k, dst, 0, loadLine(k, h, 0))
		k.Advance(width, dst)
		k.AdvanceBy(tile, h)
	})
}

// rowTimes goes along a row to the diagonal, and then down the column. h starts at that row, and left is
// the distance to its diagonal.
func rowTimes(k kernel) {
	dst, h, x, stride := k.Slice("dst"), k.Slice("h"), k.Slice("x"), k.Int("stride")
	before, after, left, tile := k.Int("before"), k.Int("after"), k.Int("left"), k.Int("tile")
	k.Blocks(k.Len(dst), width, func() {
		sum, entry, column := number{zeros(k), zeros(k)}, k.Fork(h), k.Fork(x)
		add := func(conjugate bool) {
			a := nextNumber(k, column, stride)
			for v := range a.re {
				addProduct(k.FMA, k.FNMA, sum.re[v], sum.im[v], a.re[v], a.im[v], k.Load(entry, v*k.Lanes), k.Load(entry, width+v*k.Lanes), conjugate)
			}
		}
		k.Loop(before, func() {
			add(false)
			k.Advance(2*width, entry)
		})
		a := nextNumber(k, column, stride)
		for v, diagonal := range loadLine(k, entry, 0) {
			k.FMA(sum.re[v], diagonal, a.re[v])
			k.FMA(sum.im[v], diagonal, a.im[v])
		}
		down := k.CounterFrom(left) // Each row is two lines longer than the last.
		k.Loop(after, func() {
			k.AdvanceBy(down, entry)
			k.Advance(width, entry)
			add(true)
			k.Count(down, 2*width)
		})
		storeLine(k, dst, 0, sum.re)
		storeLine(k, k.Offset(dst, stride), 0, sum.im)
		k.Advance(width, dst, x)
		k.AdvanceBy(tile, h)
	})
}

func factor(k kernel) {
	l, h, bins, order, least := k.Slice("l"), k.Slice("h"), k.Int("bins"), k.Int("order"), k.Float("least")
	eachSmallOrder(k, order, func() integer { return bins }, nil, []pointer{l, h}, square, func(n int) { factorSmall(k, l, h, least, n) })
	k.Blocks(bins, width, func() {
		tile, i := k.Fork(l), k.Counter()
		k.Loop(order, func() {
			row, above, j, power := k.Fork(l), k.Fork(tile), k.Counter(), zeros(k)
			k.Loop(i, func() {
				entry := number{loadLine(k, h, 0), loadLine(k, h, 1)}
				takeDot(k, entry, j, k.Fork(row), above, true)
				entry = scaled(k, entry, loadLine(k, above, 0))
				storeNumber(k, l, entry)
				addPower(k, power, entry)
				k.Advance(width, above)
				k.Advance(2*width, l, h)
				k.Count(j, 1)
			})
			storeLine(k, l, 0, makeLine(k, func(v int) vec {
				return k.InverseSqrt(k.Max(k.Sub(k.Load(h, v*k.Lanes), power[v]), least))
			}))
			k.Advance(width, l, h)
			k.Count(i, 1)
		})
	})
}

func addPower(k kernel, power line, n number) {
	for v, sum := range power {
		k.FMA(sum, n.re[v], n.re[v])
		k.FMA(sum, n.im[v], n.im[v])
	}
}

// whiten sets y to L⁻¹·x in one tile, by forward substitution, and shows each number to a function. It
// leaves l at the next tile, and returns the end of y.
func whiten(k kernel, l, y, x pointer, stride, order integer, each func(number)) pointer {
	in, out, i := k.Fork(x), k.Fork(y), k.Counter()
	k.Loop(order, func() {
		n := nextNumber(k, in, stride)
		takeDot(k, n, i, l, k.Fork(y), false)
		n = scaled(k, n, loadLine(k, l, 0))
		storeNumber(k, out, n)
		each(n)
		k.Advance(width, l)
		k.Advance(2*width, out)
		k.Count(i, 1)
	})
	return out
}

func quadratic(k kernel) {
	dst, l, y, x, stride, order := k.Slice("dst"), k.Slice("l"), k.Slice("y"), k.Slice("x"), k.Int("stride"), k.Int("order")
	eachSmallOrder(k, order, func() integer { return k.Len(dst) }, []pointer{dst, x}, []pointer{l}, square, func(n int) {
		k.Store(dst, 0, powerOf(k, whitenBy(k, l, x, stride, n)))
	})
	k.Blocks(k.Len(dst), width, func() {
		power := zeros(k)
		whiten(k, l, y, x, stride, order, func(n number) { addPower(k, power, n) })
		storeLine(k, dst, 0, power)
		k.Advance(width, dst, x)
	})
}

// solve whitens, and then substitutes back from the last row.
func solve(k kernel) {
	dst, l, y, x, stride, order := k.Slice("dst"), k.Slice("l"), k.Slice("y"), k.Slice("x"), k.Int("stride"), k.Int("order")
	eachSmallOrder(k, order, func() integer { return k.Len(dst) }, []pointer{dst, x}, []pointer{l}, square, func(n int) { solveSmall(k, dst, l, x, stride, n) })
	k.Blocks(k.Len(dst), width, func() {
		end := whiten(k, l, y, x, stride, order, func(number) {})
		entry, i := k.Fork(l), k.CounterFrom(order)
		k.Blocks(i, 1, func() {
			k.Advance(-width, entry)
			k.Advance(-2*width, end)
			z := scaled(k, number{loadLine(k, end, 0), loadLine(k, end, 1)}, loadLine(k, entry, 0))
			storeNumber(k, end, z)
			earlier, rest := k.Fork(end), k.CounterFrom(i)
			k.Count(rest, -1)
			k.Blocks(rest, 1, func() {
				k.Advance(-2*width, entry, earlier)
				n := number{loadLine(k, earlier, 0), loadLine(k, earlier, 1)}
				for v := range n.re {
					addProduct(k.FNMA, k.FMA, n.re[v], n.im[v], z.re[v], z.im[v], k.Load(entry, v*k.Lanes), k.Load(entry, width+v*k.Lanes), true)
				}
				storeNumber(k, earlier, n)
			})
		})
		out := k.Fork(dst)
		k.Loop(order, func() {
			for part := range 2 {
				storeLine(k, out, 0, loadLine(k, end, part))
				k.AdvanceBy(stride, out)
			}
			k.Advance(2*width, end)
		})
		k.Advance(width, dst, x)
	})
}
