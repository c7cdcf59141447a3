//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

const (
	fullScale = 32000   // As in compact.go.
	halfWord  = 1 << 16 // The same.
)

func compactKernels(f *asmgen.File) {
	f.Scalable("packVector", packPlanes)
	f.Scalable("compactTimesVector", compactTimes)
	f.Scalable("packFactorVector", packFactor)
	f.Scalable("compactQuadraticVector", compactQuadratic)
}

// pack and unpack are the plain functions of those names.
func pack(k kernel, z complexVec) vec {
	low := k.ShiftRight(k.ShiftLeft(k.ToInt(z.im), 16), 16)
	k.FNMA(z.re, k.FromInt(low), k.Const(1.0/halfWord))
	return k.Or(k.ShiftLeft(k.ToInt(z.re), 16), low)
}

func unpack(k kernel, word vec) complexVec {
	return complexVec{k.FromInt(word), k.FromInt(k.ShiftLeft(word, 16))}
}

// packPlanes writes one line of each tile.
func packPlanes(k kernel) {
	gain, dst, re, im, tile := k.Slice("gain"), k.Slice("dst"), k.Slice("re"), k.Slice("im"), k.Int("tile")
	k.Blocks(k.Len(gain), width, func() {
		for at := 0; at < width; at += k.Lanes {
			k.Store(dst, at, pack(k, complexVec{k.Load(re, at), k.Load(im, at)}.times(k, k.Load(gain, at))))
		}
		k.Advance(width, gain, re, im)
		k.AdvanceBy(tile, dst)
	})
}

// compactTimes makes two rows. It keeps the four real products of each apart, which hides the latency of addition.
func compactTimes(k kernel) {
	dst, words, x, stride, bins := k.Slice("dst"), k.Slice("words"), k.Slices("x"), k.Int("stride"), k.Int("bins")
	bin := k.Counter()
	k.Blocks(bins, width, func() {
		var word pointer
		for at := 0; at < width; at += k.Lanes {
			var sums [2][4]vec
			for i := range 8 {
				sums[i/4][i%4] = k.Const(0)
			}
			word = k.Fork(words)
			planes := k.Fork(x)
			next := func() vec { return k.Load(k.Offset(k.NextSlice(planes), bin), at) }
			k.Blocks(k.Len(x), 2, func() {
				b := complexVec{next(), next()}
				for row, sum := range sums {
					a := unpack(k, k.Load(word, row*width+at))
					k.FMA(sum[0], a.re, b.re)
					k.FMA(sum[1], a.im, b.im)
					k.FMA(sum[2], a.re, b.im)
					k.FMA(sum[3], a.im, b.re)
				}
				k.Advance(2*width, word)
			})
			out := k.Offset(dst, bin)
			for row, sum := range sums {
				z := complexVec{k.Sub(sum[0], sum[1]), k.Add(sum[2], sum[3])}.times(k, k.Load(word, row*width+at))
				for _, part := range []vec{z.re, z.im} {
					k.Store(out, at, part)
					k.AdvanceBy(stride, out)
				}
			}
		}
		k.Move(words, word)
		k.Advance(2*width, words)
		k.Count(bin, width)
	})
}

// A packed factor has a line for each entry. Its words are factorScale times too large once they are unpacked, so the
// reciprocals on its diagonal make the whitened numbers as much too small.
const factorScale = fullScale * halfWord

func packFactor(k kernel) {
	dst, l, bins, order := k.Slice("dst"), k.Slice("l"), k.Int("bins"), k.Int("order")
	most, least := k.Const(fullScale+700), k.Const(-fullScale-700)
	up, down := k.Const(fullScale), k.Const(1.0/factorScale)
	scaled := func(at int) vec { return k.Max(k.Min(k.Mul(k.Load(l, at), up), most), least) }
	k.Blocks(bins, width, func() {
		i := k.Counter()
		k.Loop(order, func() {
			k.Loop(i, func() {
				storeLine(k, dst, 0, makeLine(k, func(v int) vec { return pack(k, complexVec{scaled(v * k.Lanes), scaled(width + v*k.Lanes)}) }))
				k.Advance(width, dst)
				k.Advance(2*width, l)
			})
			storeLine(k, dst, 0, makeLine(k, func(v int) vec { return k.Mul(down, k.Load(l, v*k.Lanes)) }))
			k.Advance(width, dst, l)
			k.Count(i, 1)
		})
	})
}

func compactQuadratic(k kernel) {
	dst, l, x, stride, order := k.Slice("dst"), k.Slice("l"), k.Slice("x"), k.Int("stride"), k.Int("order")
	triangle := func(order int) int { return order * (order + 1) / 2 }
	word := func(i, j int) vec { return k.Load(l, (triangle(i)+j)*width) }
	eachSmallOrder(k, order, func() integer { return k.Len(dst) }, []pointer{dst, x}, []pointer{l}, triangle, func(n int) {
		y := whitenSmall(k, x, stride, n, func(i, j int) complexVec { return unpack(k, word(i, j)) }, func(i int) vec { return word(i, i) })
		k.Store(dst, 0, k.Mul(k.Const(factorScale*factorScale), powerOf(k, y)))
	})
}
