//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

const lanes = asmgen.Lanes

// Each kernel does what its plain twin in kernels.go says. Lengths are multiples of lanes.
func main() {
	var f asmgen.File
	addProducts(f.Kernel("addProductsVector"))
	blendPower(f.Kernel("blendPowerVector"))
	invert(f.Kernel("invertVector"))
	correct(f.Kernel("correctVector"))
	compare(f.Kernel("compareVector"))
	bend(f.Kernel("bendVector"))
	f.Write("echo")
}

// each runs body over the length of the first slice.
func each(k *asmgen.Kernel, body func(), pointers ...asmgen.Ptr) {
	k.Blocks(k.Len(pointers[0]), lanes, func() {
		body()
		k.Advance(lanes, pointers...)
	})
}

// dot returns a·b + c·d.
func dot(k *asmgen.Kernel, a, b, c, d asmgen.Vec) asmgen.Vec {
	sum := k.Mul(a, b)
	k.FMA(sum, c, d)
	return sum
}

// cross returns conj(x)·e.
func cross(k *asmgen.Kernel, xRe, xIm, eRe, eIm asmgen.Ptr) (re, im asmgen.Vec) {
	xr, xi, er, ei := k.Load(xRe, 0), k.Load(xIm, 0), k.Load(eRe, 0), k.Load(eIm, 0)
	re, im = dot(k, xr, er, xi, ei), k.Mul(xr, ei)
	k.FNMA(im, xi, er)
	return re, im
}

func addProducts(k *asmgen.Kernel) {
	dst, a, b := k.Slice("dst"), k.Slice("a"), k.Slice("b")
	each(k, func() {
		sum := k.Load(dst, 0)
		k.FMA(sum, k.Load(a, 0), k.Load(b, 0))
		k.Store(dst, 0, sum)
	}, dst, a, b)
}

func blendPower(k *asmgen.Kernel) {
	dst, old, re, im, keep := k.Slice("dst"), k.Slice("old"), k.Slice("re"), k.Slice("im"), k.Float("keep")
	take := k.Sub(k.Const(1), keep)
	each(k, func() {
		r, i := k.Load(re, 0), k.Load(im, 0)
		k.Store(dst, 0, dot(k, keep, k.Load(old, 0), take, dot(k, r, r, i, i)))
	}, dst, old, re, im)
}

func invert(k *asmgen.Kernel) {
	x, floor, one := k.Slice("x"), k.Float("floor"), k.Const(1)
	each(k, func() { k.Store(x, 0, k.Div(one, k.Add(k.Load(x, 0), floor))) }, x)
}

func correct(k *asmgen.Kernel) {
	variance, re, im, xRe, xIm, power := k.Slice("variance"), k.Slice("re"), k.Slice("im"), k.Slice("xRe"), k.Slice("xIm"), k.Slice("power")
	eRe, eIm, weight := k.Slice("eRe"), k.Slice("eIm"), k.Slice("weight")
	shrink, most, grow := k.Float("shrink"), k.Float("most"), k.Float("grow")
	each(k, func() {
		p := k.Load(variance, 0)
		gain := k.Mul(p, k.Load(weight, 0))
		gr, gi := cross(k, xRe, xIm, eRe, eIm)
		r, i := k.Load(re, 0), k.Load(im, 0)
		k.FMA(r, gain, gr)
		k.FMA(i, gain, gi)
		k.Store(re, 0, r)
		k.Store(im, 0, i)
		k.FNMA(p, p, k.Min(most, k.Mul(shrink, k.Mul(gain, k.Load(power, 0)))))
		k.FMA(p, grow, dot(k, r, r, i, i))
		k.Store(variance, 0, p)
	}, variance, re, im, xRe, xIm, power, eRe, eIm, weight)
}

func compare(k *asmgen.Kernel) {
	const lastRe, lastIm, lastDrive, pastRe, pastIm, pastDrive, usual, stride = 0, 8, 16, 24, 32, 40, 48, 56
	sums, memory, noise := k.Slice("sums"), k.Slice("memory"), k.Slice("noise")
	xRe, xIm, power, eRe, eIm := k.Slice("xRe"), k.Slice("xIm"), k.Slice("power"), k.Slice("eRe"), k.Slice("eIm")
	keep, floor := k.Float("keep"), k.Float("floor")
	agreement, spread, drive, present := k.Const(0), k.Const(0), k.Const(0), k.Const(0)
	remember := func(last, past int, now asmgen.Vec) {
		sum := k.Load(memory, last)
		k.FMA(sum, keep, k.Load(memory, past))
		k.Store(memory, past, sum)
		k.Store(memory, last, now)
	}
	each(k, func() {
		x2, inverse := k.Load(power, 0), k.Div(k.Const(1), k.Add(k.Load(noise, 0), floor))
		recent := k.Copy(x2)
		k.FMA(recent, keep, k.Load(memory, usual))
		k.Store(memory, usual, recent)
		k.FMA(present, recent, inverse)
		scale := k.Sqrt(k.Div(inverse, k.Add(x2, floor)))
		d := k.Mul(scale, x2)
		k.FMA(drive, d, k.Load(memory, pastDrive))
		remember(lastDrive, pastDrive, d)

		ur, ui := cross(k, xRe, xIm, eRe, eIm)
		ur, ui = k.Mul(ur, scale), k.Mul(ui, scale)
		pr, pi := k.Load(memory, pastRe), k.Load(memory, pastIm)
		k.FMA(agreement, ur, pr)
		k.FMA(agreement, ui, pi)
		k.FMA(spread, dot(k, ur, ur, ui, ui), dot(k, pr, pr, pi, pi))
		remember(lastRe, pastRe, ur)
		remember(lastIm, pastIm, ui)
		k.Advance(stride, memory)
	}, noise, xRe, xIm, power, eRe, eIm)
	for i, sum := range []asmgen.Vec{agreement, spread, drive, present} {
		k.StoreFirst(sums, i, k.Reduce(sum, k.Add))
	}
}

func bend(k *asmgen.Kernel) {
	dst, x, weights, low, high := k.Slice("dst"), k.Slice("x"), k.Slice("weights"), k.Float("low"), k.Float("high")
	linear, early, late, even := k.Broadcast(weights, 0), k.Broadcast(weights, 1), k.Broadcast(weights, 2), k.Broadcast(weights, 3)
	each(k, func() {
		v := k.Load(x, 0)
		square := k.Mul(v, v)
		soft := k.Div(square, k.Add(square, high))
		gain := k.Add(linear, dot(k, early, k.Div(square, k.Add(square, low)), late, soft))
		k.Store(dst, 0, dot(k, gain, v, even, soft))
	}, dst, x)
}
