//go:build ignore

package main

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

func mixtureKernels(f *asmgen.File) {
	f.Scalable("smoothVector", smooth)
	f.Scalable("followVector", follow)
	f.Scalable("gaussianFitVector", gaussianFit)
	f.Scalable("oddsVector", odds)
	f.Scalable("inverseSumVector", inverseSum)
	f.Scalable("localiseVector", localise)
}

// smoothed gives use each vector of n values that have been through a symmetric filter, whose taps start at the
// centre. The values are mirrored at both ends. load takes an offset from the pointers, which it advances.
func smoothed(k kernel, n integer, taps []float32, pointers []pointer, load func(at int) vec, use func(vec)) {
	var gains []vec
	for _, tap := range taps {
		gains = append(gains, k.Const(tap))
	}
	here := load(0)
	last := k.Reverse(here)
	step := func(next vec) {
		before, after, sum := k.Window(last, here), k.Window(here, next), k.Mul(gains[0], here)
		for away := 1; away < len(gains); away++ {
			k.FMA(sum, gains[away], k.Add(before(k.Lanes-away), after(away)))
		}
		use(sum)
	}
	k.Count(n, -k.Lanes)
	k.Blocks(n, k.Lanes, func() {
		next := load(k.Lanes)
		step(next)
		k.Set(last, here)
		k.Set(here, next)
		k.Advance(k.Lanes, pointers...)
	})
	step(k.Reverse(here))
}

var thirds = []float32{1.0 / 3, 1.0 / 3}

func smooth(k kernel) {
	dst, x := k.Slice("dst"), k.Slice("x")
	smoothed(k, k.Len(dst), thirds, []pointer{dst, x}, func(at int) vec { return k.Load(x, at) }, func(v vec) { k.Store(dst, 0, v) })
}

func follow(k kernel) {
	mean, x, keep, gain := k.Slice("mean"), k.Slice("x"), k.Float("keep"), k.Float("gain")
	smoothed(k, k.Len(mean), thirds, []pointer{mean, x}, func(at int) vec { return k.Load(x, at) }, func(v vec) {
		k.Store(mean, 0, fma(k, k.Mul(keep, k.Load(mean, 0)), gain, v))
	})
}

func localise(k kernel) {
	dst, likelihood, inverse, prior := k.Slice("dst"), k.Slice("likelihood"), k.Slice("inverse"), k.Float("prior")
	fourTimes := []float32{19.0 / 81, 16.0 / 81, 10.0 / 81, 4.0 / 81, 1.0 / 81}
	share := func(at int) vec { return k.Mul(k.Mul(prior, k.Load(likelihood, at)), k.Load(inverse, at)) }
	smoothed(k, k.Len(dst), fourTimes, []pointer{dst, likelihood, inverse}, share, func(v vec) {
		k.Store(dst, 0, k.Mul(k.Add(v, prior), k.Load(likelihood, 0)))
	})
}

func gaussianFit(k kernel) {
	dst, best, power := k.Slice("dst"), k.Slice("best"), k.Slice("power")
	least, most, logVolume := k.Slice("least"), k.Slice("most"), k.Slice("logVolume")
	gain, share, silence := k.Float("gain"), k.Float("share"), k.Float("silence")
	bits, logarithm := k.Const(math.Log2E), log2(k)
	sweep(k, k.Len(dst), []pointer{dst, best, power, least, most, logVolume}, func(at int) {
		p := fma(k, silence, share, k.Load(power, at))
		k.Store(power, at, p)
		variance := k.Min(k.Max(p, k.Load(least, at)), k.Load(most, at))
		ratio := k.Div(p, variance)
		fit := k.Sub(k.Mul(gain, fma(k, logarithm(variance), bits, ratio)), k.Load(logVolume, at))
		k.Store(dst, at, fit)
		k.Store(best, at, k.Max(fit, k.Load(best, at)))
	})
}

func odds(k kernel) {
	x, best, least, gain := k.Slice("x"), k.Slice("best"), k.Float("least"), k.Float("gain")
	power := unboundedExp2(k)
	sweep(k, k.Len(x), []pointer{x, best}, func(at int) {
		k.Store(x, at, k.Mul(gain, power(k.Max(k.Sub(k.Load(x, at), k.Load(best, at)), least))))
	})
}

// inverseSum keeps each sum in a register while it goes through the terms.
func inverseSum(k kernel) {
	dst, terms, gains, least, one := k.Slice("dst"), k.Slices("terms"), k.Slice("gains"), k.Float("least"), k.Const(1)
	n, done := k.Len(dst), k.Counter()
	for _, size := range []int{4 * k.Lanes, width} {
		k.Blocks(n, size, func() {
			var sums []vec
			for range size / k.Lanes {
				sums = append(sums, k.Copy(least))
			}
			term, gain := k.Fork(terms), k.Fork(gains)
			k.Blocks(k.Len(terms), 1, func() {
				x, g := k.Offset(k.NextSlice(term), done), k.Broadcast(gain, 0)
				for i, sum := range sums {
					k.FMA(sum, g, k.Load(x, i*k.Lanes))
				}
				k.Advance(1, gain)
			})
			for i, sum := range sums {
				k.Store(dst, i*k.Lanes, k.Div(one, sum))
			}
			k.Advance(size, dst)
			k.Count(done, size)
		})
	}
}
