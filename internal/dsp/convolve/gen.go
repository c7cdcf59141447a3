//go:build ignore

package main

import (
	"fmt"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

// As in products.go.
const stripBins, cellSize, mostShared = 16, 32, 3

func main() {
	var f asmgen.File
	f.Scalable("scatterVector", scatter)
	for outputs := 1; outputs <= mostShared; outputs++ {
		f.Scalable(fmt.Sprintf("products%dVector", outputs), func(k *asmgen.Kernel) { products(k, outputs) })
	}
	f.Write("convolve")
}

func scatter(k *asmgen.Kernel) {
	re, im, cells, stride := k.Slice("re"), k.Slice("im"), k.Slice("cells"), k.Int("stride")
	k.Blocks(k.Len(re), stripBins, func() {
		for at := 0; at < stripBins; at += k.Lanes {
			k.Store(cells, at, k.Load(re, at))
			k.Store(cells, stripBins+at, k.Load(im, at))
		}
		k.Advance(stripBins, re, im)
		k.AdvanceBy(stride, cells)
	})
}

// A sum is one vector of a spectrum. Where there are registers to spare, it is in two parts that do not wait for each other.
type sum struct{ re, im, moreRe, moreIm asmgen.Vec }

func newSum(k *asmgen.Kernel) sum {
	re, im := k.Const(0), k.Const(0)
	if k.Lanes == asmgen.WideLanes {
		return sum{re, im, k.Const(0), k.Const(0)}
	}
	return sum{re, im, re, im}
}

// products keeps a strip of each output in registers while all its cells go by.
func products(k *asmgen.Kernel, outputs int) {
	dst, list, ring := k.Slice("sums"), k.Slices("filters"), k.Slice("ring")
	bins, stride, newest, beforeWrap, afterWrap := k.Int("bins"), k.Int("stride"), k.Int("newest"), k.Int("beforeWrap"), k.Int("afterWrap")
	var filters []asmgen.Ptr
	for range outputs {
		filters = append(filters, k.NextSlice(list))
	}
	k.Blocks(k.CounterFrom(bins), stripBins, func() {
		sums := make([][]sum, outputs)
		for o := range sums {
			for range stripBins / k.Lanes {
				sums[o] = append(sums[o], newSum(k))
			}
		}
		addCells(k, sums, filters, k.Offset(ring, newest), beforeWrap)
		addCells(k, sums, filters, k.Fork(ring), afterWrap)
		out := k.Fork(dst)
		for _, strip := range sums {
			for v, s := range strip {
				if s.moreRe != s.re {
					strip[v].re, strip[v].im = k.Add(s.re, s.moreRe), k.Add(s.im, s.moreIm)
				}
				k.Store(out, v*k.Lanes, strip[v].re)
			}
			k.AdvanceBy(bins, out)
			for v, s := range strip {
				k.Store(out, v*k.Lanes, s.im)
			}
			k.AdvanceBy(bins, out)
		}
		k.Advance(stripBins, dst)
		k.AdvanceBy(stride, ring)
	})
}

func addCells(k *asmgen.Kernel, sums [][]sum, filters []asmgen.Ptr, heard asmgen.Ptr, cells asmgen.Int) {
	k.Loop(cells, func() {
		for v := range sums[0] {
			at := v * k.Lanes
			br, bi := k.Load(heard, at), k.Load(heard, stripBins+at)
			for o, filter := range filters {
				s, ar := sums[o][v], k.Load(filter, at)
				k.FMA(s.re, ar, br)
				k.FMA(s.im, ar, bi)
				ai := k.Load(filter, stripBins+at)
				k.FNMA(s.moreRe, ai, bi)
				k.FMA(s.moreIm, ai, br)
			}
		}
		k.Advance(cellSize, heard)
		k.Advance(cellSize, filters...)
	})
}
