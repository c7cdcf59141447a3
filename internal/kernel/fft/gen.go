//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

const (
	lanes = asmgen.Lanes
	block = 2 * lanes // Floats in 8 points.
)

func main() {
	var f asmgen.File
	kernel{f.Kernel("firstPass")}.first()
	kernel{f.Kernel("secondPass2")}.second(2)
	kernel{f.Kernel("secondPass4")}.second(4)
	kernel{f.Kernel("middlePass")}.middle()
	kernel{f.Kernel("lastPassSplit")}.lastSplit()
	kernel{f.Kernel("lastPassInterleaved")}.lastInterleaved()
	kernel{f.Kernel("untangleForward")}.untangleForward()
	kernel{f.Kernel("untangleInverse")}.untangleInverse()
	f.Write("fft")
}

type kernel struct{ *asmgen.Kernel }

// points are 8 complex numbers.
type points struct{ re, im asmgen.Vec }

func (k kernel) plus(a, b points) points  { return points{k.Add(a.re, b.re), k.Add(a.im, b.im)} }
func (k kernel) minus(a, b points) points { return points{k.Sub(a.re, b.re), k.Sub(a.im, b.im)} }

func (k kernel) times(a, w points) points {
	re, im := k.Mul(a.re, w.re), k.Mul(a.re, w.im)
	k.FNMA(re, a.im, w.im)
	k.FMA(im, a.im, w.re)
	return points{re, im}
}

func (k kernel) loadBlock(p asmgen.Ptr, index int) points {
	return points{k.Load(p, index*block), k.Load(p, index*block+lanes)}
}

func (k kernel) storeInterleaved(p asmgen.Ptr, z points) {
	low, high := k.Zip(z.re, z.im)
	k.StoreHalves(p, 0, 8, low)
	k.StoreHalves(p, 4, 12, high)
}

// spread returns count pointers, stride apart, starting with p itself.
func (k kernel) spread(p asmgen.Ptr, stride asmgen.Int, count int) []asmgen.Ptr {
	pointers := []asmgen.Ptr{p}
	for len(pointers) < count {
		p = k.Offset(p, stride)
		pointers = append(pointers, p)
	}
	return pointers
}

// butterfly is a transform of 2 or 4 points. It fetches and hands over each as late and as early as
// it can, to spare registers.
func (k kernel) butterfly(radix int, in func(i int) points, out func(i int, z points)) {
	pair := func(i int) (sum, diff points) {
		a, b := in(i), in(i+radix/2)
		return k.plus(a, b), k.minus(a, b)
	}
	sum02, diff02 := pair(0)
	if radix == 2 {
		out(0, sum02)
		out(1, diff02)
		return
	}
	sum13, diff13 := pair(1)
	out(0, k.plus(sum02, sum13))
	out(2, k.minus(sum02, sum13))
	out(1, points{k.Add(diff02.re, diff13.im), k.Sub(diff02.im, diff13.re)})
	out(3, points{k.Sub(diff02.re, diff13.im), k.Add(diff02.im, diff13.re)})
}

// first reads interleaved points. Unzip leaves butterflies 0 1 4 5 2 3 6 7 in the lanes, so the four
// blocks that it writes hold the runs of butterflies 0 and 2, 1 and 3, 4 and 6, 5 and 7.
func (k kernel) first() {
	dst, src, twiddles, quarter := k.Slice("dst"), k.Slice("src"), k.Slice("twiddles"), k.Int("quarter")
	in := k.spread(src, quarter, 4)
	k.Blocks(quarter, block, func() {
		var y [4]points
		k.butterfly(4, func(i int) (z points) {
			z.re, z.im = k.Unzip(k.Load(in[i], 0), k.Load(in[i], lanes))
			return z
		}, func(i int, z points) {
			if i > 0 {
				z = k.times(z, k.loadBlock(twiddles, i-1))
			}
			y[i] = z
		})
		re, im := k.Transpose(y[0].re, y[1].re, y[2].re, y[3].re), k.Transpose(y[0].im, y[1].im, y[2].im, y[3].im)
		for i := range y {
			k.Store(dst, i*block, re[i])
			k.Store(dst, i*block+lanes, im[i])
		}
		k.Advance(block, in...)
		k.Advance(3*block, twiddles)
		k.Advance(4*block, dst)
	})
}

// second works on two runs of 4 in each block, and stores each half where natural order wants it.
func (k kernel) second(radix int) {
	dst, src, twiddles, stride := k.Slice("dst"), k.Slice("src"), k.Slice("twiddles"), k.Int("stride")
	in := k.spread(src, stride, radix)
	written := radix * block / 2 // Floats that come from one run.
	k.Blocks(stride, 2*block, func() {
		for run := range 2 {
			k.butterfly(radix, func(i int) points { return k.loadBlock(in[i], run) }, func(i int, z points) {
				if i > 0 {
					z = k.times(z, k.loadBlock(twiddles, run*(radix-1)+i-1))
				}
				at := run*written + i/2*block + i%2*4
				k.StoreHalves(dst, at, at+2*written, z.re)
				k.StoreHalves(dst, at+lanes, at+lanes+2*written, z.im)
			})
		}
		k.Advance(2*block, in...)
		k.Advance(2*(radix-1)*block, twiddles)
		k.Advance(4*written, dst)
	})
}

// middle works on runs of whole blocks. run is their length in floats.
func (k kernel) middle() {
	dst, src, twiddles := k.Slice("dst"), k.Slice("src"), k.Slice("twiddles")
	in := k.spread(src, k.Int("quarter"), 4)
	run, blocks := k.Int("run"), k.Int("blocks")
	k.Blocks(k.Len(twiddles), 6, func() {
		var w [3]points
		for i := range w {
			w[i] = points{k.Broadcast(twiddles, 2*i), k.Broadcast(twiddles, 2*i+1)}
		}
		out := k.spread(dst, run, 4)
		k.Loop(blocks, func() {
			k.butterfly(4, func(i int) points { return k.loadBlock(in[i], 0) }, func(i int, z points) {
				if i > 0 {
					z = k.times(z, w[i-1])
				}
				k.Store(out[i], 0, z.re)
				k.Store(out[i], lanes, z.im)
			})
			k.Advance(block, append(in, out...)...)
		})
		k.AdvanceBy(run, dst, dst, dst) // Past the other three runs.
		k.Advance(6, twiddles)
	})
}

// last needs no twiddles. Its outputs move on by step floats for each block.
func (k kernel) last(outputs []asmgen.Ptr, step int, store func(i int, z points)) {
	src, quarter := k.Slice("src"), k.Int("quarter")
	in := k.spread(src, quarter, 4)
	k.Blocks(quarter, block, func() {
		k.butterfly(4, func(i int) points { return k.loadBlock(in[i], 0) }, store)
		k.Advance(block, in...)
		k.Advance(step, outputs...)
	})
}

func (k kernel) lastSplit() {
	firstRe, firstIm, stride := k.Slice("re"), k.Slice("im"), k.Int("stride")
	re, im := k.spread(firstRe, stride, 4), k.spread(firstIm, stride, 4)
	k.last(append(re, im...), lanes, func(i int, z points) {
		k.Store(re[i], 0, z.re)
		k.Store(im[i], 0, z.im)
	})
}

func (k kernel) lastInterleaved() {
	out := k.spread(k.Slice("dst"), k.Int("stride"), 4)
	k.last(out, block, func(i int, z points) { k.storeInterleaved(out[i], z) })
}

// untangle is the plain function of that name.
func (k kernel) untangle(a, b, w points) (low, high points) {
	even := points{k.Add(a.re, b.re), k.Sub(a.im, b.im)}
	odd := k.times(points{k.Add(a.im, b.im), k.Sub(b.re, a.re)}, w)
	return k.plus(even, odd), points{k.Sub(even.re, odd.re), k.Sub(odd.im, even.im)}
}

// mirror walks a spectrum from bin 1 up and from its end down, 8 bins at a time, until the two meet.
// It gives body the upper bins in falling order, and pointers to both sets.
func (k kernel) mirror(body func(low, high, w points, lowAt, highAt [2]asmgen.Ptr)) {
	re, im, twiddles := k.Slice("re"), k.Slice("im"), k.Slice("twiddles")
	bins := k.Len(re)
	endRe, endIm := k.Offset(re, bins), k.Offset(im, bins)
	k.Advance(1, re, im)
	k.Blocks(bins, 2*lanes, func() {
		k.Advance(-lanes, endRe, endIm)
		low := points{k.Load(re, 0), k.Load(im, 0)}
		high := points{k.Flip(k.LoadHalves(endRe, 4, 0)), k.Flip(k.LoadHalves(endIm, 4, 0))}
		body(low, high, k.loadBlock(twiddles, 0), [2]asmgen.Ptr{re, im}, [2]asmgen.Ptr{endRe, endIm})
		k.Advance(lanes, re, im)
		k.Advance(block, twiddles)
	})
}

// untangleForward works in place, on all bins but 0.
func (k kernel) untangleForward() {
	half := k.Const(0.5)
	k.mirror(func(low, high, w points, lowAt, highAt [2]asmgen.Ptr) {
		low, high = k.untangle(low, high, w)
		k.Store(lowAt[0], 0, k.Mul(half, low.re))
		k.Store(lowAt[1], 0, k.Mul(half, low.im))
		k.StoreHalves(highAt[0], 4, 0, k.Flip(k.Mul(half, high.re)))
		k.StoreHalves(highAt[1], 4, 0, k.Flip(k.Mul(half, high.im)))
	})
}

// untangleInverse writes all points but 0, interleaved.
func (k kernel) untangleInverse() {
	dst := k.Slice("dst")
	end := k.Offset(dst, k.Len(dst))
	k.Advance(2, dst)
	k.mirror(func(low, high, w points, _, _ [2]asmgen.Ptr) {
		low, high = k.untangle(high, low, w)
		k.storeInterleaved(dst, low)
		k.Advance(block, dst)
		k.Advance(-block, end)
		first, second := k.Zip(k.Flip(high.re), k.Flip(high.im))
		k.StoreHalves(end, 8, 0, first)
		k.StoreHalves(end, 12, 4, second)
	})
}
