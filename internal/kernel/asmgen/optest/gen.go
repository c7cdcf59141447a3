//go:build ignore

package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

func main() {
	var f asmgen.File
	arithmetic(f.Kernel("arithmetic"))
	rowSums(f.Kernel("rowSums"))
	f.Write("optest")
}

// arithmetic writes one vector to dst for each operation.
func arithmetic(k *asmgen.Kernel) {
	dst, a, b, c := k.Slice("dst"), k.Load(k.Slice("a"), 0), k.Load(k.Slice("b"), 0), k.Float("c")
	put := func(v asmgen.Vec) {
		k.Store(dst, 0, v)
		k.Advance(asmgen.Lanes, dst)
	}
	for _, op := range []func(a, b asmgen.Vec) asmgen.Vec{k.Add, k.Sub, k.Mul, k.Div, k.Min, k.Max} {
		put(op(a, b))
	}
	put(k.Sqrt(k.Abs(a)))
	put(k.ShiftLeft(k.Add(a, k.Const(3<<22+127)), 23))
	put(k.ShiftRight(a, 3))
	put(k.Or(a, b))
	for _, op := range []func(sum, a, b asmgen.Vec){k.FMA, k.FNMA} {
		sum := k.Copy(c)
		op(sum, a, b)
		put(sum)
	}
}

// rowSums sets dst[i] to the sum of that many vectors from x[i*stride+301] on.
func rowSums(k *asmgen.Kernel) {
	dst, x, vectors, stride := k.Slice("dst"), k.Slice("x"), k.Int("vectors"), k.Int("stride")
	k.Loop(k.Len(dst), func() {
		sum, row := k.Const(0), k.Fork(x)
		k.Loop(vectors, func() {
			k.Set(sum, k.Add(sum, k.Load(row, 301)))
			k.Advance(asmgen.Lanes, row)
		})
		k.StoreFirst(dst, 0, k.Reduce(sum, k.Add))
		k.Advance(1, dst)
		k.AdvanceBy(stride, x)
	})
}
