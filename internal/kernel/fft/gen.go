//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

func main() {
	var f asmgen.File
	add := func(name string, describe func(kernel)) {
		f.Scalable(name, func(k *asmgen.Kernel) {
			k.ChosenLanes()
			describe(kernel{k, 2 * k.Lanes})
		})
	}
	add("firstPass", func(k kernel) { k.first(false) })
	add("firstPassWindowed", func(k kernel) { k.first(true) })
	kernel{f.Kernel("secondPass2"), 2 * asmgen.Lanes}.second(2)
	add("secondPass4", func(k kernel) { k.second(4) })
	add("middlePass2", func(k kernel) { k.middle(2) })
	add("middlePass4", func(k kernel) { k.middle(4) })
	add("lastPassSplit", kernel.lastSplit)
	add("lastPassInterleaved", kernel.lastInterleaved)
	add("untangleForward", kernel.untangleForward)
	add("untangleInverse", kernel.untangleInverse)
	f.Write("fft")
}

type kernel struct {
	*asmgen.Kernel
	block int // Floats in a vector of points.
}

// points are a complex number in each lane.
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
	return points{k.Load(p, index*k.block), k.Load(p, index*k.block+k.Lanes)}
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

// first reads interleaved points. With 8 lanes, Unzip leaves butterflies 0 1 4 5 2 3 6 7 in them, so the four
// blocks that it writes hold the runs of butterflies 0 and 2, 1 and 3, 4 and 6, 5 and 7.
func (k kernel) first(windowed bool) {
	dst, src, twiddles, quarter := k.Slice("dst"), k.Slice("src"), k.Slice("twiddles"), k.Int("quarter")
	in := k.spread(src, quarter, 4)
	if windowed {
		in = append(in, k.spread(k.Slice("window"), quarter, 4)...)
	}
	load := func(i, at int) asmgen.Vec {
		if windowed {
			return k.Mul(k.Load(in[i], at), k.Load(in[4+i], at))
		}
		return k.Load(in[i], at)
	}
	k.Blocks(quarter, k.block, func() {
		var y [4]points
		k.butterfly(4, func(i int) (z points) {
			z.re, z.im = k.Unzip(load(i, 0), load(i, k.Lanes))
			return z
		}, func(i int, z points) {
			if i > 0 {
				z = k.times(z, k.loadBlock(twiddles, i-1))
			}
			y[i] = z
		})
		re, im := k.Transpose(y[0].re, y[1].re, y[2].re, y[3].re), k.Transpose(y[0].im, y[1].im, y[2].im, y[3].im)
		for i := range y {
			k.Store(dst, i*k.block, re[i])
			k.Store(dst, i*k.block+k.Lanes, im[i])
		}
		k.Advance(k.block, in...)
		k.Advance(3*k.block, twiddles)
		k.Advance(4*k.block, dst)
	})
}

// second works on the runs of 4 in each block, and stores each where natural order wants it.
func (k kernel) second(radix int) {
	dst, src, twiddles, stride := k.Slice("dst"), k.Slice("src"), k.Slice("twiddles"), k.Int("stride")
	in := k.spread(src, stride, radix)
	written, runs := radix*8, k.Lanes/4 // Floats that come from one run, and runs in a block.
	k.Blocks(stride, 2*k.block, func() {
		for odd := range 2 {
			var re, im [4]asmgen.Vec
			k.butterfly(radix, func(i int) points { return k.loadBlock(in[i], odd) }, func(i int, z points) {
				if i > 0 {
					z = k.times(z, k.loadBlock(twiddles, odd*(radix-1)+i-1))
				}
				re[i], im[i] = z.re, z.im
			})
			for i := 0; i < radix; i += runs {
				at := odd*written + i/runs*k.block
				k.StoreQuads(dst, at, 2*written, re[i:i+runs]...)
				k.StoreQuads(dst, at+k.Lanes, 2*written, im[i:i+runs]...)
			}
		}
		k.Advance(2*k.block, in...)
		k.Advance(2*(radix-1)*k.block, twiddles)
		k.Advance(2*runs*written, dst)
	})
}

// middle works on runs of whole blocks. run is their length in floats.
func (k kernel) middle(radix int) {
	dst, src, twiddles := k.Slice("dst"), k.Slice("src"), k.Slice("twiddles")
	in := k.spread(src, k.Int("stride"), radix)
	run, blocks := k.Int("run"), k.Int("blocks")
	k.Blocks(k.Len(twiddles), 2*(radix-1), func() {
		w := make([]points, radix-1)
		for i := range w {
			w[i] = points{k.Broadcast(twiddles, 2*i), k.Broadcast(twiddles, 2*i+1)}
		}
		out := k.spread(dst, run, radix)
		k.Loop(blocks, func() {
			k.butterfly(radix, func(i int) points { return k.loadBlock(in[i], 0) }, func(i int, z points) {
				if i > 0 {
					z = k.times(z, w[i-1])
				}
				k.Store(out[i], 0, z.re)
				k.Store(out[i], k.Lanes, z.im)
			})
			k.Advance(k.block, append(in, out...)...)
		})
		for range radix - 1 { // Past the other runs.
			k.AdvanceBy(run, dst)
		}
		k.Advance(2*(radix-1), twiddles)
	})
}

// last needs no twiddles. Its outputs move on by step floats for each block.
func (k kernel) last(outputs []asmgen.Ptr, step int, store func(i int, z points)) {
	src, quarter := k.Slice("src"), k.Int("quarter")
	in := k.spread(src, quarter, 4)
	k.Blocks(quarter, k.block, func() {
		k.butterfly(4, func(i int) points { return k.loadBlock(in[i], 0) }, store)
		k.Advance(k.block, in...)
		k.Advance(step, outputs...)
	})
}

func (k kernel) lastSplit() {
	firstRe, firstIm, stride := k.Slice("re"), k.Slice("im"), k.Int("stride")
	re, im := k.spread(firstRe, stride, 4), k.spread(firstIm, stride, 4)
	k.last(append(re, im...), k.Lanes, func(i int, z points) {
		k.Store(re[i], 0, z.re)
		k.Store(im[i], 0, z.im)
	})
}

func (k kernel) lastInterleaved() {
	out := k.spread(k.Slice("dst"), k.Int("stride"), 4)
	k.last(out, k.block, func(i int, z points) { k.StoreInterleaved(out[i], 0, z.re, z.im) })
}

// untangle returns half of what the plain function of that name does for the lower bin. w is (1 - i·root)/2.
func (k kernel) untangle(a, b, w points) points {
	d := points{k.Sub(a.re, b.re), k.Add(a.im, b.im)}
	im := k.Sub(k.Mul(d.re, w.im), b.im)
	k.FMA(im, d.im, w.re)
	k.FMA(b.re, d.re, w.re)
	k.FNMA(b.re, d.im, w.im)
	return points{b.re, im}
}

// A mirror reads a spectrum upwards from bin 0, and downwards from the bin after its last.
type mirror struct {
	kernel
	up   []asmgen.Ptr // The spectrum's two parts, and those of the twiddles.
	down []asmgen.Ptr
	bins asmgen.Int
}

func (k kernel) mirror() mirror {
	re, im, twiddles := k.Slice("re"), k.Slice("im"), k.Slice("twiddles")
	bins := k.Len(re)
	return mirror{k, []asmgen.Ptr{re, im, twiddles, k.Offset(twiddles, bins)}, []asmgen.Ptr{k.Offset(re, bins), k.Offset(im, bins)}, bins}
}

func (m mirror) load(bin int) (low, high, w points) {
	at := 1 - bin - m.Lanes
	return points{m.Load(m.up[0], bin), m.Load(m.up[1], bin)}, points{m.LoadReversed(m.down[0], at), m.LoadReversed(m.down[1], at)},
		points{m.Load(m.up[2], bin), m.Load(m.up[3], bin)}
}

func (m mirror) advance() {
	m.Advance(m.Lanes, m.up...)
	m.Advance(-m.Lanes, m.down...)
}

// untangleForward reads one value past re and im, and leaves nonsense in bin 0.
func (k kernel) untangleForward() {
	re, im, m := k.Slice("dstRe"), k.Slice("dstIm"), k.mirror()
	k.Blocks(m.bins, k.Lanes, func() {
		z := k.untangle(m.load(0))
		k.Store(re, 0, z.re)
		k.Store(im, 0, z.im)
		k.Advance(k.Lanes, re, im)
		m.advance()
	})
}

// untangleInverse writes all points but 0, interleaved.
func (k kernel) untangleInverse() {
	dst, m := k.Slice("dst"), k.mirror()
	step := func(bin int) {
		low, high, w := m.load(bin)
		z := k.untangle(high, low, w)
		k.StoreInterleaved(dst, 2*bin, k.Add(z.re, z.re), k.Add(z.im, z.im))
		k.Advance(k.block, dst)
		m.advance()
	}
	step(1)
	k.Count(m.bins, -k.Lanes)
	k.Blocks(m.bins, k.Lanes, func() { step(0) })
}
