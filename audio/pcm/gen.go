//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

// Each half of a vector holds four samples, so their size in bytes is also a half's stride.
func main() {
	var f asmgen.File
	widen(f.Kernel("widenVector"))
	narrow(f.Kernel("narrowVector"))
	f.Write("pcm")
}

func widen(k *asmgen.Kernel) {
	dst, low, order, size := k.Slice("dst"), k.Bytes("src"), k.LoadHalves(k.Bytes("order"), 0, 0), k.Int("size")
	high, scale := k.Offset(low, size), k.Const(0x1p-31)
	k.Blocks(k.Len(dst), asmgen.Lanes, func() {
		k.Store(dst, 0, k.Mul(k.FromInt(k.PickBytes(k.LoadPair(low, high), order)), scale))
		k.Advance(asmgen.Lanes, dst)
		k.AdvanceBy(size, low, high, low, high)
	})
}

func narrow(k *asmgen.Kernel) {
	dst, src, order, size := k.Bytes("dst"), k.Slice("src"), k.LoadHalves(k.Bytes("order"), 0, 0), k.Int("size")
	fullScale := k.Float("fullScale")
	k.Blocks(k.Len(src), asmgen.Lanes, func() {
		packed := k.PickBytes(k.ToInt(k.Mul(k.Load(src, 0), fullScale)), order)
		for _, half := range []asmgen.Vec{packed, k.High(packed)} {
			k.StoreLow(dst, 0, half)
			k.AdvanceBy(size, dst)
		}
		k.Advance(asmgen.Lanes, src)
	})
}
