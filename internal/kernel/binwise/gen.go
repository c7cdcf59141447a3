//go:build ignore

package main

import (
	"fmt"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

const (
	bins  = asmgen.Lanes
	cell  = 2 * bins
	group = 4 // FrameGroup.
)

func main() {
	var f asmgen.File
	mul(f.Kernel("mulVector"), false)
	mul(f.Kernel("mulHVector"), true)
	load(f.Kernel("loadVector"))
	eliminate(f.Kernel("eliminateVector"))
	balance(f.Kernel("balanceVector"))
	power(f.Kernel("powerVector"))
	for n := 1; n <= 4; n++ {
		covariance(f.Kernel(fmt.Sprintf("covariance%dVector", n)), n)
	}
	ratio(f.Kernel("ratioVector"))
	spectrum(f.Kernel("scatterVector"), func(k *asmgen.Kernel, re, im, cells asmgen.Ptr) {
		storeCell(k, cells, k.Load(re, 0), k.Load(im, 0))
	})
	spectrum(f.Kernel("gatherVector"), func(k *asmgen.Kernel, re, im, cells asmgen.Ptr) {
		k.Store(re, 0, k.Load(cells, 0))
		k.Store(im, 0, k.Load(cells, bins))
	})
	f.Write("binwise")
}

func loadCell(k *asmgen.Kernel, p asmgen.Ptr) (re, im asmgen.Vec) {
	return k.Load(p, 0), k.Load(p, bins)
}

func storeCell(k *asmgen.Kernel, p asmgen.Ptr, re, im asmgen.Vec) {
	k.Store(p, 0, re)
	k.Store(p, bins, im)
}

// scaleCells multiplies n cells by a real gain, and leaves p after them.
func scaleCells(k *asmgen.Kernel, p asmgen.Ptr, n asmgen.Int, gain asmgen.Vec) {
	k.Loop(n, func() {
		re, im := loadCell(k, p)
		storeCell(k, p, k.Mul(re, gain), k.Mul(im, gain))
		k.Advance(cell, p)
	})
}

// mul walks b by two strides, so that it serves for b and for its transpose.
func mul(k *asmgen.Kernel, conjugate bool) {
	dst, a, b := k.Slice("dst"), k.Slice("a"), k.Slice("b")
	rows, inner, cols := k.Int("rows"), k.Int("inner"), k.Int("cols")
	innerStride, colStride := k.Int("innerStride"), k.Int("colStride")
	k.Blocks(rows, 1, func() {
		column := k.Fork(b)
		k.Loop(cols, func() {
			left, right := k.Fork(a), k.Fork(column)
			rr, ii, ri, ir := k.Const(0), k.Const(0), k.Const(0), k.Const(0)
			k.Loop(inner, func() {
				ar, ai := loadCell(k, left)
				br, bi := loadCell(k, right)
				k.FMA(rr, ar, br)
				k.FMA(ii, ai, bi)
				k.FMA(ri, ar, bi)
				k.FMA(ir, ai, br)
				k.Advance(cell, left)
				k.AdvanceBy(innerStride, right)
			})
			if conjugate {
				storeCell(k, dst, k.Add(rr, ii), k.Sub(ir, ri))
			} else {
				storeCell(k, dst, k.Sub(rr, ii), k.Add(ir, ri))
			}
			k.Advance(cell, dst)
			k.AdvanceBy(colStride, column)
		})
		k.Loop(inner, func() { k.Advance(cell, a) })
	})
}

func load(k *asmgen.Kernel) {
	m, n, stride, gain, floor := k.Slice("m"), k.Int("n"), k.Int("stride"), k.Float("gain"), k.Float("floor")
	k.Blocks(n, 1, func() {
		re := k.Copy(floor)
		k.FMA(re, gain, k.Load(m, 0))
		storeCell(k, m, re, k.Const(0))
		k.AdvanceBy(stride, m)
	})
}

// eliminate takes the offsets of the pivot's row and column, and the numbers of rows around it.
func eliminate(k *asmgen.Kernel) {
	m, n, row, column := k.Slice("m"), k.Int("n"), k.Int("row"), k.Int("column")
	above, below := k.Int("above"), k.Int("below")
	pivotRow := k.Offset(m, row)
	pivot := k.Offset(pivotRow, column)
	inverse := k.Div(k.Const(1), k.Load(pivot, 0))
	storeCell(k, pivot, k.Const(1), k.Const(0))
	after := k.Fork(pivotRow)
	scaleCells(k, after, n, inverse)
	reduce := func(p asmgen.Ptr, rows asmgen.Int) {
		k.Blocks(rows, 1, func() {
			entry := k.Offset(p, column)
			fr, fi := loadCell(k, entry)
			storeCell(k, entry, k.Const(0), k.Const(0))
			source := k.Fork(pivotRow)
			k.Loop(n, func() {
				re, im := loadCell(k, p)
				sr, si := loadCell(k, source)
				k.FNMA(re, fr, sr)
				k.FNMA(im, fr, si)
				k.FMA(re, fi, si)
				k.FNMA(im, fi, sr)
				storeCell(k, p, re, im)
				k.Advance(cell, p, source)
			})
		})
	}
	reduce(m, above)
	reduce(after, below)
}

func balance(k *asmgen.Kernel) {
	w, b, n := k.Slice("w"), k.Slice("b"), k.Int("n")
	squared, p := k.Const(1e-30), k.Fork(b)
	k.Loop(n, func() {
		re, im := loadCell(k, p)
		k.FMA(squared, re, re)
		k.FMA(squared, im, im)
		k.Advance(cell, p)
	})
	length := k.Sqrt(squared)
	scaleCells(k, w, n, length)
	scaleCells(k, b, n, k.Div(k.Const(1), length))
}

func power(k *asmgen.Kernel) {
	dst, w, x, mics, step := k.Slice("dst"), k.Slice("w"), k.Slice("x"), k.Int("mics"), k.Int("step")
	k.Blocks(k.Len(dst), group, func() {
		var frames [group]asmgen.Ptr
		var re, im [group]asmgen.Vec
		for t := range frames {
			frames[t], re[t], im[t] = k.Fork(x), k.Const(0), k.Const(0)
			k.AdvanceBy(step, x)
		}
		gain := k.Fork(w)
		k.Loop(mics, func() {
			wr, wi := loadCell(k, gain)
			for t, frame := range frames {
				xr, xi := loadCell(k, frame)
				k.FMA(re[t], wr, xr)
				k.FMA(im[t], wr, xi)
				k.FNMA(re[t], wi, xi)
				k.FMA(im[t], wi, xr)
				k.Advance(cell, frame)
			}
			k.Advance(cell, gain)
		})
		var p [group]asmgen.Vec
		for t := range p {
			p[t] = k.Mul(re[t], re[t])
			k.FMA(p[t], im[t], im[t])
		}
		sums := k.Add(k.Unzip(k.Add(k.Unzip(p[0], p[1])), k.Add(k.Unzip(p[2], p[3]))))
		k.StoreLow(dst, 0, k.Add(sums, k.High(sums)))
		k.Advance(group, dst)
	})
}

// covariance forms one entry, and its mirror image, of n matrices that lie size values apart.
func covariance(k *asmgen.Kernel, n int) {
	upper, lower, size := k.Slice("upper"), k.Slice("lower"), k.Int("size")
	xi, xj, step := k.Slice("xi"), k.Slice("xj"), k.Int("step")
	weights := []asmgen.Ptr{k.Slice("weights")}
	frames := k.Int("frames")
	for len(weights) < n {
		weights = append(weights, k.Offset(weights[len(weights)-1], frames))
	}
	var sumRe, sumIm []asmgen.Vec
	for range n {
		sumRe, sumIm = append(sumRe, k.Const(0)), append(sumIm, k.Const(0))
	}
	k.Blocks(frames, 1, func() {
		ar, ai := loadCell(k, xi)
		br, bi := loadCell(k, xj)
		re, im := k.Mul(ar, br), k.Mul(ai, br)
		k.FMA(re, ai, bi)
		k.FNMA(im, ar, bi)
		for i, p := range weights {
			weight := k.Broadcast(p, 0)
			k.FMA(sumRe[i], weight, re)
			k.FMA(sumIm[i], weight, im)
		}
		k.AdvanceBy(step, xi, xj)
		k.Advance(1, weights...)
	})
	for i := range n {
		storeCell(k, lower, sumRe[i], k.Sub(k.Const(0), sumIm[i]))
		storeCell(k, upper, sumRe[i], sumIm[i])
		k.AdvanceBy(size, upper, lower)
	}
}

func ratio(k *asmgen.Kernel) {
	dst, a, b := k.Slice("dst"), k.Slice("a"), k.Slice("b")
	n := k.Len(dst)
	k.Blocks(n, bins, func() {
		k.Store(dst, 0, k.Div(k.Load(a, 0), k.Load(b, 0)))
		k.Advance(bins, dst, a, b)
	})
	k.Blocks(n, group, func() { k.StoreLow(dst, 0, k.Div(k.LoadHalves(a, 0, 0), k.LoadHalves(b, 0, 0))) })
}

// spectrum runs body on each tile of a spectrum, and on cells that lie stride values apart.
func spectrum(k *asmgen.Kernel, body func(k *asmgen.Kernel, re, im, cells asmgen.Ptr)) {
	re, im, cells, stride := k.Slice("re"), k.Slice("im"), k.Slice("cells"), k.Int("stride")
	k.Blocks(k.Len(re), bins, func() {
		body(k, re, im, cells)
		k.Advance(bins, re, im)
		k.AdvanceBy(stride, cells)
	})
}
