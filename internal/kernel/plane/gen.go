//go:build ignore

package main

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

const width = 16 // plane.Width

type (
	kernel = *asmgen.Kernel
	vec    = asmgen.Vec
)

func main() {
	var f asmgen.File
	f.Scalable("divVector", binary(kernel.Div))
	f.Scalable("maxVector", binary(kernel.Max))
	f.Scalable("minVector", binary(kernel.Min))
	f.Scalable("sqrtVector", unary(func(k kernel) func(vec) vec { return k.Sqrt }))
	f.Scalable("log2Vector", unary(log2))
	f.Scalable("exp2Vector", unary(exp2))
	f.Scalable("affineVector", unary(func(k kernel) func(vec) vec {
		gain, offset := k.Float("gain"), k.Float("offset")
		return func(x vec) vec { return fma(k, offset, gain, x) }
	}))
	f.Scalable("clampVector", unary(func(k kernel) func(vec) vec {
		least, most := k.Float("least"), k.Float("most")
		return func(x vec) vec { return k.Min(k.Max(x, least), most) }
	}))
	f.Scalable("mixVector", mix)
	f.Scalable("fillVector", fill)
	f.Scalable("smoothVector", smooth)
	f.Scalable("sumVector", sum)
	f.Scalable("powerVector", power)
	f.Scalable("conjugateProductVector", conjugateProduct)
	f.Scalable("spiralVector", spiral)
	f.Scalable("gaussianFitVector", gaussianFit)
	f.Scalable("oddsVector", odds)
	matrixKernels(&f)
	f.Write("plane")
}

// sweep runs body at the offset of each vector in n values, and advances the pointers.
func sweep(k kernel, n asmgen.Int, pointers []asmgen.Ptr, body func(at int)) {
	k.Blocks(n, width, func() {
		for at := 0; at < width; at += k.Lanes {
			body(at)
		}
		k.Advance(width, pointers...)
	})
}

// fma returns base + a*b.
func fma(k kernel, base, a, b vec) vec {
	sum := k.Copy(base)
	k.FMA(sum, a, b)
	return sum
}

func binary(op func(kernel, vec, vec) vec) func(kernel) {
	return func(k kernel) {
		dst, a, b := k.Slice("dst"), k.Slice("a"), k.Slice("b")
		sweep(k, k.Len(dst), []asmgen.Ptr{dst, a, b}, func(at int) { k.Store(dst, at, op(k, k.Load(a, at), k.Load(b, at))) })
	}
}

// unary calls prepare outside the loop, for the parameters and constants of the operation.
func unary(prepare func(kernel) func(vec) vec) func(kernel) {
	return func(k kernel) {
		dst, x := k.Slice("dst"), k.Slice("x")
		op := prepare(k)
		sweep(k, k.Len(dst), []asmgen.Ptr{dst, x}, func(at int) { k.Store(dst, at, op(k.Load(x, at))) })
	}
}

// polynomial takes its coefficients from the highest power down.
func polynomial(k kernel, coefficients ...float32) func(vec) vec {
	var constants []vec
	for _, c := range coefficients {
		constants = append(constants, k.Const(c))
	}
	return func(x vec) vec {
		y := constants[0]
		for _, c := range constants[1:] {
			y = fma(k, c, y, x)
		}
		return y
	}
}

// log2 adds the exponent to a least-squares fit of the mantissa's logarithm.
func log2(k kernel) func(vec) vec {
	one, integers, bias := k.Const(1), k.Const(1<<23), k.Const(1<<23+127)
	slope := polynomial(k, 0.04526829, -0.19351652, 0.41524556, -0.70886522, 1.4418799)
	return func(x vec) vec {
		exponent := k.Sub(k.Or(k.ShiftRight(x, 23), integers), bias)
		fraction := k.Sub(k.Or(k.ShiftRight(k.ShiftLeft(x, 9), 9), one), one)
		return fma(k, exponent, slope(fraction), fraction)
	}
}

// exp2 multiplies a whole power of two by the Taylor series of the rest.
func exp2(k kernel) func(vec) vec {
	const l = math.Ln2
	least, most, rounder := k.Const(-100), k.Const(100), k.Const(3<<22+127)
	series := polynomial(k, l*l*l*l/24, l*l*l/6, l*l/2, l, 1)
	return func(x vec) vec {
		x = k.Min(k.Max(x, least), most)
		rounded := k.Add(x, rounder)
		return k.Mul(k.ShiftLeft(rounded, 23), series(k.Sub(x, k.Sub(rounded, rounder))))
	}
}

func mix(k kernel) {
	dst, a, b, gainA, gainB := k.Slice("dst"), k.Slice("a"), k.Slice("b"), k.Float("gainA"), k.Float("gainB")
	sweep(k, k.Len(dst), []asmgen.Ptr{dst, a, b}, func(at int) {
		k.Store(dst, at, fma(k, k.Mul(gainA, k.Load(a, at)), gainB, k.Load(b, at)))
	})
}

func fill(k kernel) {
	dst, v := k.Slice("dst"), k.Float("v")
	sweep(k, k.Len(dst), []asmgen.Ptr{dst}, func(at int) { k.Store(dst, at, v) })
}

// smooth sets dst[i] to the mean of x[i], x[i+1] and x[i+2].
func smooth(k kernel) {
	dst, x, third := k.Slice("dst"), k.Slice("x"), k.Const(1.0/3)
	sweep(k, k.Len(dst), []asmgen.Ptr{dst, x}, func(at int) {
		k.Store(dst, at, k.Mul(third, k.Add(k.Add(k.Load(x, at), k.Load(x, at+1)), k.Load(x, at+2))))
	})
}

func sum(k kernel) {
	x, sums := k.Slice("x"), zeros(k)
	sweep(k, k.Len(x), []asmgen.Ptr{x}, func(at int) {
		s := sums[at/k.Lanes]
		k.Set(s, k.Add(s, k.Load(x, at)))
	})
	k.Return(total(k, sums))
}

// total returns the sum of a line in lane 0.
func total(k kernel, l line) vec {
	all := l[0]
	for _, v := range l[1:] {
		all = k.Add(all, v)
	}
	return k.Reduce(all, k.Add)
}

// power keeps each sum in a register while it goes down the planes, four vectors at a time if it can.
func power(k kernel) {
	dst, x, planes, stride := k.Slice("dst"), k.Slice("x"), k.Int("planes"), k.Int("stride")
	n := k.Len(dst)
	for _, size := range []int{4 * k.Lanes, width} {
		k.Blocks(n, size, func() {
			down := k.Fork(x)
			var sums []vec
			for range size / k.Lanes {
				sums = append(sums, k.Const(0))
			}
			k.Loop(planes, func() {
				for i, sum := range sums {
					v := k.Load(down, i*k.Lanes)
					k.FMA(sum, v, v)
				}
				k.AdvanceBy(stride, down)
			})
			for i, sum := range sums {
				k.Store(dst, i*k.Lanes, sum)
			}
			k.Advance(size, dst, x)
		})
	}
}

func conjugateProduct(k kernel) {
	p := []asmgen.Ptr{k.Slice("re"), k.Slice("im"), k.Slice("aRe"), k.Slice("aIm"), k.Slice("bRe"), k.Slice("bIm")}
	sweep(k, k.Len(p[0]), p, func(at int) {
		re, im := k.Const(0), k.Const(0)
		addProduct(k.FMA, k.FNMA, re, im, k.Load(p[2], at), k.Load(p[3], at), k.Load(p[4], at), k.Load(p[5], at), true)
		k.Store(p[0], at, re)
		k.Store(p[1], at, im)
	})
}

// spiral turns the first line on, for each of the others.
func spiral(k kernel) {
	re, im, turnRe, turnIm := k.Slice("re"), k.Slice("im"), k.Float("turnRe"), k.Float("turnIm")
	z := number{loadLine(k, re, 0), loadLine(k, im, 0)}
	sweep(k, k.Len(re), []asmgen.Ptr{re, im}, func(at int) {
		x, y := z.re[at/k.Lanes], z.im[at/k.Lanes]
		k.Store(re, at, x)
		k.Store(im, at, y)
		nextX, nextY := k.Mul(x, turnRe), k.Mul(y, turnRe)
		k.FNMA(nextX, y, turnIm)
		k.FMA(nextY, x, turnIm)
		k.Set(x, nextX)
		k.Set(y, nextY)
	})
}

func gaussianFit(k kernel) {
	dst, best, power := k.Slice("dst"), k.Slice("best"), k.Slice("power")
	least, most, logVolume, gain := k.Slice("least"), k.Slice("most"), k.Slice("logVolume"), k.Float("gain")
	bits, logarithm := k.Const(math.Log2E), log2(k)
	sweep(k, k.Len(dst), []asmgen.Ptr{dst, best, power, least, most, logVolume}, func(at int) {
		p := k.Load(power, at)
		variance := k.Min(k.Max(p, k.Load(least, at)), k.Load(most, at))
		ratio := k.Div(p, variance)
		fit := k.Sub(k.Mul(gain, fma(k, logarithm(variance), bits, ratio)), k.Load(logVolume, at))
		k.Store(dst, at, fit)
		k.Store(best, at, k.Max(fit, k.Load(best, at)))
	})
}

func odds(k kernel) {
	x, best, least := k.Slice("x"), k.Slice("best"), k.Float("least")
	power := exp2(k)
	sweep(k, k.Len(x), []asmgen.Ptr{x, best}, func(at int) {
		k.Store(x, at, power(k.Max(k.Sub(k.Load(x, at), k.Load(best, at)), least)))
	})
}
