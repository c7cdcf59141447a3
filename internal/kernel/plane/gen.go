//go:build ignore

package main

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

const (
	lanes = asmgen.Lanes
	width = 2 * lanes // plane.Width
)

type (
	kernel = *asmgen.Kernel
	vec    = asmgen.Vec
)

func main() {
	var f asmgen.File
	binary(f.Kernel("divVector"), kernel.Div)
	binary(f.Kernel("maxVector"), kernel.Max)
	binary(f.Kernel("minVector"), kernel.Min)
	unary(f.Kernel("sqrtVector"), func(k kernel) func(vec) vec { return k.Sqrt })
	unary(f.Kernel("log2Vector"), log2)
	unary(f.Kernel("exp2Vector"), exp2)
	unary(f.Kernel("affineVector"), func(k kernel) func(vec) vec {
		gain, offset := k.Float("gain"), k.Float("offset")
		return func(x vec) vec { return fma(k, offset, gain, x) }
	})
	unary(f.Kernel("clampVector"), func(k kernel) func(vec) vec {
		least, most := k.Float("least"), k.Float("most")
		return func(x vec) vec { return k.Min(k.Max(x, least), most) }
	})
	mix(f.Kernel("mixVector"))
	sum(f.Kernel("sumVector"))
	inner(f.Kernel("innerVector"))
	for _, mode := range []string{"Set", "Add"} {
		realProducts(f.Kernel("real"+mode+"Vector"), mode)
	}
	for _, mode := range []string{"Add", "Sub"} {
		complexProducts(f.Kernel("complex"+mode+"Vector"), mode, false)
	}
	for _, mode := range []string{"Set", "Add", "Sub"} {
		complexProducts(f.Kernel("conjugate"+mode+"Vector"), mode, true)
	}
	f.Write("plane")
}

// sweep runs body at the offset of each vector in n values, and advances the pointers.
func sweep(k kernel, n asmgen.Int, pointers []asmgen.Ptr, body func(at int)) {
	k.Blocks(n, width, func() {
		for at := 0; at < width; at += lanes {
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

func binary(k kernel, op func(kernel, vec, vec) vec) {
	dst, a, b := k.Slice("dst"), k.Slice("a"), k.Slice("b")
	sweep(k, k.Len(dst), []asmgen.Ptr{dst, a, b}, func(at int) { k.Store(dst, at, op(k, k.Load(a, at), k.Load(b, at))) })
}

// unary calls prepare outside the loop, for the parameters and constants of the operation.
func unary(k kernel, prepare func(kernel) func(vec) vec) {
	dst, x := k.Slice("dst"), k.Slice("x")
	op := prepare(k)
	sweep(k, k.Len(dst), []asmgen.Ptr{dst, x}, func(at int) { k.Store(dst, at, op(k.Load(x, at))) })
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

func sum(k kernel) {
	x, sums := k.Slice("x"), [...]vec{k.Const(0), k.Const(0)}
	sweep(k, k.Len(x), []asmgen.Ptr{x}, func(at int) {
		s := sums[at/lanes]
		k.Set(s, k.Add(s, k.Load(x, at)))
	})
	k.Return(k.Reduce(k.Add(sums[0], sums[1]), k.Add))
}

// inner keeps each sum in a register while it goes down the planes, four vectors at a time if it can.
func inner(k kernel) {
	dst, a, b, planes, stride := k.Slice("dst"), k.Slice("a"), k.Slice("b"), k.Int("planes"), k.Int("stride")
	n := k.Len(dst)
	for _, size := range []int{2 * width, width} {
		k.Blocks(n, size, func() {
			x, y := k.Fork(a), k.Fork(b)
			var sums []vec
			for range size / lanes {
				sums = append(sums, k.Const(0))
			}
			k.Loop(planes, func() {
				for i, sum := range sums {
					k.FMA(sum, k.Load(x, i*lanes), k.Load(y, i*lanes))
				}
				k.AdvanceBy(stride, x, y)
			})
			for i, sum := range sums {
				k.Store(dst, i*lanes, sum)
			}
			k.Advance(size, dst, a, b)
		})
	}
}

// runs declares the operands of a products kernel, and calls body for each vector of each term. The
// length of dst is the bins, and a skip takes a pointer from the end of one term to the start of the next.
func runs(k kernel, complexes bool, body func(at int, p []asmgen.Ptr)) {
	p := []asmgen.Ptr{k.Slice("dst"), k.Slice("a"), k.Slice("b")}
	terms, skips := k.Int("terms"), []asmgen.Int{k.Int("dstSkip"), k.Int("aSkip"), k.Int("bSkip")}
	if complexes {
		stride := k.Int("stride")
		p = append(p, k.Offset(p[0], stride), k.Offset(p[1], stride), k.Offset(p[2], stride))
	}
	k.Loop(terms, func() {
		sweep(k, k.Len(p[0]), p, func(at int) { body(at, p) })
		for i, pointer := range p {
			k.AdvanceBy(skips[i%3], pointer)
		}
	})
}

func realProducts(k kernel, mode string) {
	runs(k, false, func(at int, p []asmgen.Ptr) {
		a, b := k.Load(p[1], at), k.Load(p[2], at)
		if mode == "Set" {
			k.Store(p[0], at, k.Mul(a, b))
		} else {
			k.Store(p[0], at, fma(k, k.Load(p[0], at), a, b))
		}
	})
}

func complexProducts(k kernel, mode string, conjugate bool) {
	runs(k, true, func(at int, p []asmgen.Ptr) {
		aRe, bRe, aIm, bIm := k.Load(p[1], at), k.Load(p[2], at), k.Load(p[4], at), k.Load(p[5], at)
		plus, minus := k.FMA, k.FNMA
		if mode == "Sub" {
			plus, minus = minus, plus
		}
		var re, im vec
		if mode == "Set" {
			re, im = k.Mul(aRe, bRe), k.Mul(aIm, bRe)
		} else {
			re, im = k.Load(p[0], at), k.Load(p[3], at)
			plus(re, aRe, bRe)
			plus(im, aIm, bRe)
		}
		if conjugate {
			plus, minus = minus, plus
		}
		minus(re, aIm, bIm)
		plus(im, aRe, bIm)
		k.Store(p[0], at, re)
		k.Store(p[3], at, im)
	})
}
