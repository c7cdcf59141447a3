//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

func main() {
	var f asmgen.File
	f.Scalable("addProductsVector", addProducts)
	f.Write("convolve")
}

// addProducts keeps a strip of bins in registers while all the spectra go by.
func addProducts(k *asmgen.Kernel) {
	const vectors = 4
	strip := vectors * k.Lanes
	sum, a, b, bins, spectra := k.Slice("sum"), k.Slice("a"), k.Slice("b"), k.Int("bins"), k.Int("spectra")
	sumIm := k.Offset(sum, bins)
	k.Blocks(k.Len(sum), 2*strip, func() {
		var re, im [vectors]asmgen.Vec
		for v := range vectors {
			re[v], im[v] = k.Load(sum, v*k.Lanes), k.Load(sumIm, v*k.Lanes)
		}
		p := []asmgen.Ptr{k.Fork(a), k.Offset(a, bins), k.Fork(b), k.Offset(b, bins)}
		k.Loop(spectra, func() {
			for v := range vectors {
				at := v * k.Lanes
				ar, ai, br, bi := k.Load(p[0], at), k.Load(p[1], at), k.Load(p[2], at), k.Load(p[3], at)
				k.FMA(re[v], ar, br)
				k.FMA(im[v], ar, bi)
				k.FNMA(re[v], ai, bi)
				k.FMA(im[v], ai, br)
			}
			k.AdvanceBy(bins, p...)
			k.AdvanceBy(bins, p...)
		})
		for v := range vectors {
			k.Store(sum, v*k.Lanes, re[v])
			k.Store(sumIm, v*k.Lanes, im[v])
		}
		k.Advance(strip, sum, sumIm, a, b)
	})
}
