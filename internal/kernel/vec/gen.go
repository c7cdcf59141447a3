//go:build ignore

package main

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

const lanes = asmgen.Lanes

func main() {
	var f asmgen.File
	f.Scalable("mulVector", mul)
	f.Scalable("scaleVector", scale)
	f.Scalable("mulAddVector", mulAdd)
	f.Scalable("squaredMagnitudeVector", squaredMagnitude)
	f.Scalable("flushVector", flush)
	f.Scalable("dotVector", dot)
	f.Scalable("energiesVector", energies)
	f.Scalable("peakVector", peak)
	f.Scalable("measureVector", measure)
	f.Scalable("highestVector", highest)
	runs(f.Kernel("runsVector"))
	f.Scalable("complexMulAddVector", complexMulAdd)
	f.Scalable("firVector", fir)
	deinterleave(f.Kernel("deinterleaveVector"))
	interleave(f.Kernel("interleaveVector"))
	f.Write("vec")
}

// A step is one vector of a loop's turn, or one value of its tail. The same arithmetic serves both,
// so an element's rounding does not depend on which it falls in.
type step struct {
	k      *asmgen.Kernel
	index  int
	single bool
}

func (s step) load(p asmgen.Ptr) asmgen.Vec {
	if s.single {
		return s.k.Broadcast(p, s.index*s.k.Lanes)
	}
	return s.k.Load(p, s.index*s.k.Lanes)
}

func (s step) store(p asmgen.Ptr, v asmgen.Vec) {
	if s.single {
		s.k.StoreFirst(p, 0, v)
	} else {
		s.k.Store(p, s.index*s.k.Lanes, v)
	}
}

// sweep runs body over as much of n as fits in turns of each width, and advances the pointers.
// A width is a multiple of the lanes, or 1 for all that is left. Wide kernels take that in one turn.
func sweep(k *asmgen.Kernel, n asmgen.Int, widths []int, pointers []asmgen.Ptr, body func([]step)) {
	for _, width := range widths {
		steps := make([]step, max(1, width/k.Lanes))
		for i := range steps {
			steps[i] = step{k, i, width == 1}
		}
		if width == 1 && k.Lanes == asmgen.WideLanes {
			k.Partial(n, func() { body([]step{{k: k}}) })
			k.AdvanceBy(n, pointers...)
			return
		}
		k.Blocks(n, width, func() {
			body(steps)
			k.Advance(width, pointers...)
		})
	}
}

const unroll = 4

// each runs body over the length of the first slice.
func each(k *asmgen.Kernel, pointers []asmgen.Ptr, body func(step)) {
	sweep(k, k.Len(pointers[0]), []int{unroll * k.Lanes, k.Lanes, 1}, pointers, func(steps []step) {
		for _, s := range steps {
			body(s)
		}
	})
}

// tailAfter returns the widths that go before a reduction of the lanes, and those that must follow it.
func tailAfter(k *asmgen.Kernel, widths ...int) (before, after []int) {
	if k.Lanes == asmgen.WideLanes {
		return append(widths, 1), nil
	}
	return widths, []int{1}
}

// reduce is like each, for a result over n values: body updates a partial one, and op combines those.
func reduce(k *asmgen.Kernel, n asmgen.Int, pointers []asmgen.Ptr, op func(a, b asmgen.Vec) asmgen.Vec, body func(step, asmgen.Vec)) asmgen.Vec {
	var partial [unroll]asmgen.Vec
	for i := range partial {
		partial[i] = k.Const(0)
	}
	widths, tail := tailAfter(k, unroll*k.Lanes, k.Lanes)
	sweep(k, n, widths, pointers, func(steps []step) {
		for _, s := range steps {
			body(s, partial[s.index])
		}
	})
	total := k.Reduce(op(op(partial[0], partial[1]), op(partial[2], partial[3])), op)
	sweep(k, n, tail, pointers, func(steps []step) { body(steps[0], total) })
	return total
}

func mul(k *asmgen.Kernel) {
	dst, a, b := k.Slice("dst"), k.Slice("a"), k.Slice("b")
	each(k, []asmgen.Ptr{dst, a, b}, func(s step) { s.store(dst, k.Mul(s.load(a), s.load(b))) })
}

func scale(k *asmgen.Kernel) {
	dst, x, gain := k.Slice("dst"), k.Slice("x"), k.Float("gain")
	each(k, []asmgen.Ptr{dst, x}, func(s step) { s.store(dst, k.Mul(gain, s.load(x))) })
}

func mulAdd(k *asmgen.Kernel) {
	dst, x, gain := k.Slice("dst"), k.Slice("x"), k.Float("gain")
	each(k, []asmgen.Ptr{dst, x}, func(s step) {
		sum := s.load(dst)
		k.FMA(sum, gain, s.load(x))
		s.store(dst, sum)
	})
}

func squaredMagnitude(k *asmgen.Kernel) {
	dst, re, im := k.Slice("dst"), k.Slice("re"), k.Slice("im")
	each(k, []asmgen.Ptr{dst, re, im}, func(s step) {
		x, y := s.load(re), s.load(im)
		sum := k.Mul(x, x)
		k.FMA(sum, y, y)
		s.store(dst, sum)
	})
}

// flush multiplies by 0 or 1, which it gets by magnifying how far a value is over the limit.
func flush(k *asmgen.Kernel) {
	dst, x, limit := k.Slice("dst"), k.Slice("x"), k.Float("limit")
	zero, one, huge := k.Const(0), k.Const(1), k.Const(0x1p126)
	each(k, []asmgen.Ptr{dst, x}, func(s step) {
		v := s.load(x)
		s.store(dst, k.Mul(v, k.Min(k.Max(k.Mul(k.Sub(k.Abs(v), limit), huge), zero), one)))
	})
}

func dot(k *asmgen.Kernel) {
	a, b := k.Slice("a"), k.Slice("b")
	k.Return(reduce(k, k.Len(a), []asmgen.Ptr{a, b}, k.Add, func(s step, sum asmgen.Vec) { k.FMA(sum, s.load(a), s.load(b)) }))
}

func energies(k *asmgen.Kernel) {
	dst, x, run := k.Slice("dst"), k.Slice("x"), k.Int("run")
	k.Blocks(k.Len(dst), 1, func() {
		k.StoreFirst(dst, 0, reduce(k, k.CounterFrom(run), []asmgen.Ptr{x}, k.Add, func(s step, sum asmgen.Vec) {
			v := s.load(x)
			k.FMA(sum, v, v)
		}))
		k.Advance(1, dst)
	})
}

func peak(k *asmgen.Kernel) {
	x := k.Slice("x")
	k.Return(reduce(k, k.Len(x), []asmgen.Ptr{x}, k.MaxBits, func(s step, top asmgen.Vec) { k.Set(top, k.MaxBits(top, k.Abs(s.load(x)))) }))
}

// measure is for short slices, so it keeps one sum.
func measure(k *asmgen.Kernel) {
	x := k.Slice("x")
	n, top, sum := k.Len(x), k.Const(0), k.Const(0)
	add := func(steps []step) {
		v := steps[0].load(x)
		k.Set(top, k.MaxBits(top, k.Abs(v)))
		k.FMA(sum, v, v)
	}
	whole, tail := tailAfter(k, k.Lanes)
	sweep(k, n, whole, []asmgen.Ptr{x}, add)
	top, sum = k.Reduce(top, k.MaxBits), k.Reduce(sum, k.Add)
	sweep(k, n, tail, []asmgen.Ptr{x}, add)
	k.Return(top, sum)
}

// highest takes its tail one value at a time, since a Partial load would add zeros.
func highest(k *asmgen.Kernel) {
	x, gain := k.Slice("x"), k.Float("gain")
	n, top := k.Len(x), k.Const(float32(math.Inf(-1)))
	k.Blocks(n, k.Lanes, func() {
		k.Set(top, k.Max(k.Mul(gain, k.Load(x, 0)), top))
		k.Advance(k.Lanes, x)
	})
	k.Blocks(n, 1, func() {
		k.Set(top, k.Max(k.Mul(gain, k.Broadcast(x, 0)), top))
		k.Advance(1, x)
	})
	k.Return(k.Reduce(top, k.Max))
}

// runs sums four runs at a time, so that one transposition stands for four reductions.
func runs(k *asmgen.Kernel) {
	dst, x, weights, layout := k.Slice("dst"), k.Slice("x"), k.Slice("weights"), k.Ints("layout")
	k.Blocks(k.Len(dst), 4, func() {
		var in []asmgen.Ptr
		var sums []asmgen.Vec
		for range 4 {
			in, sums = append(in, k.Offset(x, k.NextInt(layout))), append(sums, k.Const(0))
		}
		k.Blocks(k.NextInt(layout), lanes, func() {
			for i, sum := range sums {
				k.FMA(sum, k.Load(in[i], 0), k.Load(weights, i*lanes))
			}
			k.Advance(lanes, in...)
			k.Advance(4*lanes, weights)
		})
		parts := k.Transpose(sums...)
		halves := k.Add(k.Add(parts[0], parts[1]), k.Add(parts[2], parts[3]))
		k.StoreLow(dst, 0, k.Add(halves, k.High(halves)))
		k.Advance(4, dst)
	})
}

func complexMulAdd(k *asmgen.Kernel) {
	dstRe, dstIm := k.Slice("dstRe"), k.Slice("dstIm")
	aRe, aIm, bRe, bIm := k.Slice("aRe"), k.Slice("aIm"), k.Slice("bRe"), k.Slice("bIm")
	each(k, []asmgen.Ptr{dstRe, dstIm, aRe, aIm, bRe, bIm}, func(s step) {
		re, im, ar, ai, br, bi := s.load(dstRe), s.load(dstIm), s.load(aRe), s.load(aIm), s.load(bRe), s.load(bIm)
		k.FMA(re, ar, br)
		k.FMA(im, ar, bi)
		k.FNMA(re, ai, bi)
		k.FMA(im, ai, br)
		s.store(dstRe, re)
		s.store(dstIm, im)
	})
}

// fir keeps some vectors of sums in registers while the taps go by. newest is the sample that meets the first tap
// in dst[0]. Taps go in pairs that lie a vector apart, as those can share their loads. Wide vectors are too few to
// hide the latency of addition, so there the far taps have sums of their own.
func fir(k *asmgen.Kernel) {
	dst, newest, taps := k.Slice("dst"), k.Slice("newest"), k.Slice("taps")
	lanes := k.Lanes
	widths := []int{8 * lanes, 4 * lanes, 2 * lanes, lanes, 1}
	sweep(k, k.Len(dst), widths, []asmgen.Ptr{dst, newest}, func(steps []step) {
		var sums, farSums []asmgen.Vec
		for i, s := range steps {
			sums = append(sums, s.load(dst))
			farSums = append(farSums, sums[i])
			if lanes == asmgen.WideLanes {
				farSums[i] = k.Const(0)
			}
		}
		x, tap, left := k.Fork(newest), k.Fork(taps), k.Len(taps)
		next := func(n int) {
			k.Advance(n, tap)
			k.Advance(-n, x)
		}
		k.Blocks(left, 2*lanes, func() {
			pairs := k.Counter()
			k.Count(pairs, lanes)
			k.Blocks(pairs, 1, func() {
				near, far, earlier := k.Broadcast(tap, 0), k.Broadcast(tap, lanes), step{k, -1, steps[0].single}.load(x)
				for i, s := range steps {
					k.FMA(farSums[i], far, earlier)
					earlier = s.load(x)
					k.FMA(sums[i], near, earlier)
				}
				next(1)
			})
			next(lanes)
		})
		k.Blocks(left, 1, func() {
			gain := k.Broadcast(tap, 0)
			for i, s := range steps {
				k.FMA(sums[i], gain, s.load(x))
			}
			next(1)
		})
		for i, s := range steps {
			if farSums[i] != sums[i] {
				sums[i] = k.Add(sums[i], farSums[i])
			}
			s.store(dst, sums[i])
		}
	})
}

func fourChannels(k *asmgen.Kernel) []asmgen.Ptr {
	return []asmgen.Ptr{k.Slice("a"), k.Slice("b"), k.Slice("c"), k.Slice("d")}
}

// deinterleave takes four channels from frames that lie stride apart. It stores a last, so b, c and d may be a.
func deinterleave(k *asmgen.Kernel) {
	channels, early, stride := fourChannels(k), k.Slice("frames"), k.Int("stride")
	late := k.Fork(early)
	skipFour := func(pointers ...asmgen.Ptr) {
		for range 4 {
			k.AdvanceBy(stride, pointers...)
		}
	}
	skipFour(late)
	k.Blocks(k.Len(channels[0]), lanes, func() {
		var frames [4]asmgen.Vec
		for i := range frames {
			frames[i] = k.LoadPair(early, late)
			k.AdvanceBy(stride, early, late)
		}
		columns := k.Transpose(frames[:]...)
		for c, v := range slices.Backward(columns[:]) {
			k.Store(channels[c], 0, v)
		}
		skipFour(early, late)
		k.Advance(lanes, channels...)
	})
}

// interleave stores four values at each frame, in order, so each overwrites what spilled from those before.
func interleave(k *asmgen.Kernel) {
	channels, dst, stride := fourChannels(k), k.Slice("frames"), k.Int("stride")
	k.Blocks(k.Len(channels[0]), lanes, func() {
		var rows [4]asmgen.Vec
		for c, p := range channels {
			rows[c] = k.Load(p, 0)
		}
		frames := k.Transpose(rows[:]...)
		for i := range lanes {
			v := frames[i%4]
			if i >= 4 {
				v = k.High(v)
			}
			k.StoreLow(dst, 0, v)
			k.AdvanceBy(stride, dst)
		}
		k.Advance(lanes, channels...)
	})
}
