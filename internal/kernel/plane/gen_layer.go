//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

func layerKernels(f *asmgen.File) {
	f.Scalable("layerVector", layer)
	f.Scalable("logRatioVector", logRatio)
}

// layer keeps a few vectors of up to four outputs in registers while it goes through the inputs.
func layer(k kernel) {
	dst, x, weights := k.Slice("dst"), k.Slice("x"), k.Slice("weights")
	bias, inputs, stride, floor := k.Slice("bias"), k.Int("inputs"), k.Int("stride"), k.Float("floor")
	bins := k.Len(dst)
	for _, size := range []int{k.Lanes * k.Lanes / 4, width} {
		k.Blocks(bins, size, func() {
			out, w, b, outputs := k.Fork(dst), k.Fork(weights), k.Fork(bias), k.Len(bias)
			for _, together := range []int{4, 1} {
				k.Blocks(outputs, together, func() {
					sums := make([][]vec, together)
					for o := range sums {
						for range size / k.Lanes {
							sums[o] = append(sums[o], k.Broadcast(b, o))
						}
					}
					in := k.Fork(x)
					k.Loop(inputs, func() {
						var values []vec
						for at := 0; at < size; at += k.Lanes {
							values = append(values, k.Load(in, at))
						}
						for o := range sums {
							weight := k.Broadcast(w, o)
							for v, sum := range sums[o] {
								k.FMA(sum, weight, values[v])
							}
						}
						k.Advance(together, w)
						k.AdvanceBy(stride, in)
					})
					for o := range sums {
						for v, sum := range sums[o] {
							k.Store(out, v*k.Lanes, k.Max(sum, floor))
						}
						k.AdvanceBy(stride, out)
					}
					k.Advance(together, b)
				})
			}
			k.Advance(size, dst, x)
		})
	}
}

func logRatio(k kernel) {
	dst, a, b, least, most, unit := k.Slice("dst"), k.Slice("a"), k.Slice("b"), k.Float("least"), k.Float("most"), k.Float("unit")
	sweep(k, k.Len(dst), []pointer{dst, a, b}, func(at int) {
		ratio := k.Mul(unit, k.Sub(k.FromInt(k.Load(a, at)), k.FromInt(k.Load(b, at))))
		k.Store(dst, at, k.Min(k.Max(ratio, least), most))
	})
}
