//go:build ignore

package main

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

const (
	lanes      = asmgen.Lanes
	panel      = 2 * lanes
	inputGroup = 4
)

func main() {
	var f asmgen.File
	layer(f.Kernel("layerVector"))
	sigmoids(f.Kernel("sigmoidVector"))
	logs(f.Kernel("logVector"))
	lstm(f.Kernel("lstmVector"))
	f.Write("neural")
}

// layer keeps separate sums for each input of a group, which hides the latency of addition.
func layer(k *asmgen.Kernel) {
	dst, x, words, bias := k.Slice("dst"), k.Slice("x"), k.Slice("words"), k.Slice("bias")
	rows, stride, inputs, floor := k.Int("rows"), k.Int("stride"), k.Int("inputs"), k.Float("floor")
	k.Blocks(rows, 1, func() {
		w, b := k.Fork(words), k.Fork(bias)
		k.Blocks(k.Len(bias), panel, func() {
			var sums [inputGroup][2]asmgen.Vec
			sums[0] = [2]asmgen.Vec{k.Load(b, 0), k.Load(b, lanes)}
			for i := 1; i < inputGroup; i++ {
				sums[i] = [2]asmgen.Vec{k.Const(0), k.Const(0)}
			}
			in := k.Fork(x)
			k.Blocks(k.CounterFrom(inputs), inputGroup, func() {
				for i, sum := range sums {
					value, pair := k.Broadcast(in, i), k.Load(w, i*lanes)
					k.FMA(sum[0], value, pair)
					k.FMA(sum[1], value, k.ShiftLeft(pair, 16))
				}
				k.Advance(inputGroup, in)
				k.Advance(inputGroup*lanes, w)
			})
			for half := range 2 {
				total := k.Add(k.Add(sums[0][half], sums[1][half]), k.Add(sums[2][half], sums[3][half]))
				k.Store(dst, half*lanes, k.Max(total, floor))
			}
			k.Advance(panel, dst, b)
		})
		k.AdvanceBy(stride, x)
	})
}

// polynomial returns c[0] + c[1]·x + c[2]·x² and so on.
func polynomial(k *asmgen.Kernel, x asmgen.Vec, c ...float32) asmgen.Vec {
	sum := k.Const(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		next := k.Const(c[i])
		k.FMA(next, sum, x)
		sum = next
	}
	return sum
}

// sigmoid splits -x/ln 2 into a whole number, which goes into the exponent's bits, and a rest.
func sigmoid(k *asmgen.Kernel, x asmgen.Vec) asmgen.Vec {
	x = k.Min(k.Max(k.Mul(x, k.Const(-math.Log2E)), k.Const(-40)), k.Const(40))
	rounder := k.Const(3<<22 + 127)
	biased := k.Add(x, rounder)
	rest := k.Mul(k.Sub(x, k.Sub(biased, rounder)), k.Const(math.Ln2))
	sum := k.Const(1)
	k.FMA(sum, k.ShiftLeft(biased, 23), polynomial(k, rest, 1, 1, 1.0/2, 1.0/6, 1.0/24, 1.0/120))
	return k.Div(k.Const(1), sum)
}

func sigmoids(k *asmgen.Kernel) {
	x := k.Slice("x")
	k.Blocks(k.Len(x), lanes, func() {
		k.Store(x, 0, sigmoid(k, k.Load(x, 0)))
		k.Advance(lanes, x)
	})
}

// logs takes the mantissa m through the series of ln m = 2·atanh((m-1)/(m+1)).
func logs(k *asmgen.Kernel) {
	x, one := k.Slice("x"), k.Const(1)
	k.Blocks(k.Len(x), lanes, func() {
		v := k.Load(x, 0)
		sum := k.Mul(k.Sub(k.FromInt(k.ShiftRight(v, 23)), k.Const(127)), k.Const(math.Ln2))
		m := k.Or(k.ShiftRight(k.ShiftLeft(v, 9), 9), one)
		z := k.Div(k.Sub(m, one), k.Add(m, one))
		k.FMA(sum, z, polynomial(k, k.Mul(z, z), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9))
		k.Store(x, 0, sum)
		k.Advance(lanes, x)
	})
}

// tanh is 2·sigmoid(2x) - 1.
func tanh(k *asmgen.Kernel, x asmgen.Vec) asmgen.Vec {
	half := sigmoid(k, k.Add(x, x))
	return k.Sub(k.Add(half, half), k.Const(1))
}

func lstm(k *asmgen.Kernel) {
	dst, cell, gates := k.Slice("dst"), k.Slice("cell"), k.Slice("gates")
	size := k.Len(dst)
	k.Blocks(k.Len(dst), lanes, func() {
		term := k.Fork(gates)
		next := func() asmgen.Vec {
			v := k.Load(term, 0)
			k.AdvanceBy(size, term)
			return v
		}
		input := sigmoid(k, next())
		state := k.Mul(sigmoid(k, next()), k.Load(cell, 0))
		k.FMA(state, input, tanh(k, next()))
		k.Store(cell, 0, state)
		k.Store(dst, 0, k.Mul(sigmoid(k, next()), tanh(k, state)))
		k.Advance(lanes, dst, cell, gates)
	})
}
