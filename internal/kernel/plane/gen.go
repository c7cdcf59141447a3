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
	f.Scalable("sumVector", sum)
	f.Scalable("powerVector", power)
	f.Scalable("conjugateProductVector", conjugateProduct)
	f.Scalable("spiralVector", spiral)
	f.Scalable("scalePlanesVector", scalePlanes)
	f.Scalable("combineVector", combine)
	f.Scalable("rootRatioVector", rootRatio)
	mixtureKernels(&f)
	layerKernels(&f)
	compactKernels(&f)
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
	one, bias := k.Const(1), k.Const(127)
	slope := polynomial(k, 0.04526829, -0.19351652, 0.41524556, -0.70886522, 1.4418799)
	return func(x vec) vec {
		exponent := k.Sub(k.FromInt(k.ShiftRight(x, 23)), bias)
		fraction := k.Sub(k.Or(k.ShiftRight(k.ShiftLeft(x, 9), 9), one), one)
		return fma(k, exponent, slope(fraction), fraction)
	}
}

func exp2(k kernel) func(vec) vec {
	least, most, power := k.Const(-100), k.Const(100), unboundedExp2(k)
	return func(x vec) vec { return power(k.Min(k.Max(x, least), most)) }
}

// unboundedExp2 multiplies a whole power of two by the Taylor series of the rest.
func unboundedExp2(k kernel) func(vec) vec {
	const l = math.Ln2
	rounder, series := k.Const(3<<22+127), polynomial(k, l*l*l*l/24, l*l*l/6, l*l/2, l, 1)
	return func(x vec) vec {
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

func scalePlanes(k kernel) {
	gain, dst, x, planes, stride := k.Slice("gain"), k.Slice("dst"), k.Slice("x"), k.Int("planes"), k.Int("stride")
	k.Blocks(planes, 1, func() {
		p := []asmgen.Ptr{k.Fork(dst), k.Fork(x), k.Fork(gain)}
		n := k.Len(gain)
		for _, size := range []int{4 * k.Lanes, width} {
			k.Blocks(n, size, func() {
				for at := 0; at < size; at += k.Lanes {
					k.Store(p[0], at, k.Mul(k.Load(p[1], at), k.Load(p[2], at)))
				}
				k.Advance(size, p...)
			})
		}
		k.AdvanceBy(stride, dst, x)
	})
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

func rootRatio(k kernel) {
	dst, a, b, most, gain, one := k.Slice("dst"), k.Slice("a"), k.Slice("b"), k.Float("most"), k.Float("gain"), k.Const(1)
	sweep(k, k.Len(dst), []asmgen.Ptr{dst, a, b}, func(at int) {
		k.Store(dst, at, k.Mul(gain, k.InverseSqrt(k.Min(k.Max(k.Div(k.Load(b, at), k.Load(a, at)), one), most))))
	})
}

func combine(k kernel) {
	dst, values, weights, spans := k.Slice("dst"), k.Slice("values"), k.Slice("weights"), k.Ints("spans")
	k.Blocks(k.Len(dst), width, func() {
		sum, value := zeros(k), k.Offset(values, k.NextInt(spans))
		k.Blocks(k.NextInt(spans), 1, func() {
			gain := k.Broadcast(value, 0)
			for v, weight := range loadLine(k, weights, 0) {
				k.FMA(sum[v], gain, weight)
			}
			k.Advance(1, value)
			k.Advance(width, weights)
		})
		storeLine(k, dst, 0, sum)
		k.Advance(width, dst)
	})
}
