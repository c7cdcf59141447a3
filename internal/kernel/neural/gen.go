//go:build ignore

package main

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/asmgen"
)

const (
	panel      = 16
	inputGroup = 4
)

func main() {
	var f asmgen.File
	f.Scalable("onePanel", func(k *asmgen.Kernel) { block(k, panel, false) })
	f.Scalable("twoPanels", func(k *asmgen.Kernel) { block(k, 2*panel, false) })
	f.Scalable("twoPanelsPaired", func(k *asmgen.Kernel) { block(k, 2*panel, true) })
	f.Scalable("pairVector", pair)
	f.Scalable("sparseVector", sparse)
	f.Scalable("sigmoidVector", sigmoids)
	f.Scalable("logVector", logs)
	f.Scalable("lstmVector", lstm)
	f.Write("neural")
}

// block sets some outputs of each row. Rows go several at a time if they can, and share the loads of the weights.
// If it is paired, x is what pair has made, and the kernel must be wide.
func block(k *asmgen.Kernel, size int, paired bool) {
	dst, x, words, bias := k.Slice("dst"), k.Slice("x"), k.Slice("words"), k.Slice("bias")
	rows, stride, outputs := k.Int("rows"), k.Int("stride"), k.Int("outputs")
	floor, vectors := k.Float("floor"), size/k.Lanes
	if paired && k.Lanes != asmgen.WideLanes {
		return
	}
	for _, together := range []int{min(4, k.Lanes/vectors), 1} {
		k.Blocks(rows, together, func() {
			in := []asmgen.Ptr{k.Fork(x)}
			for len(in) < together {
				in = append(in, k.Offset(in[len(in)-1], stride))
			}
			for _, row := range products(k, in, words, vectors, paired) {
				for v, sum := range row {
					k.Store(dst, v*k.Lanes, k.Max(k.Add(sum, k.Load(bias, v*k.Lanes)), floor))
				}
				k.AdvanceBy(outputs, dst)
				k.AdvanceBy(stride, x)
			}
		})
	}
}

// products returns some vectors of weighted sums for each row of inputs.
func products(k *asmgen.Kernel, in []asmgen.Ptr, words asmgen.Ptr, vectors int, paired bool) [][]asmgen.Vec {
	// Half of the registers hold sums, which hides the latency of addition. Inputs go to these parts in turn.
	parts := make([][][]asmgen.Vec, min(inputGroup, k.Lanes/vectors/len(in)))
	for i := range parts {
		parts[i] = make([][]asmgen.Vec, len(in))
		for j := range len(in) * vectors {
			parts[i][j/vectors] = append(parts[i][j/vectors], k.Const(0))
		}
	}
	w, size, high := k.Fork(words), vectors*k.Lanes, k.Const(math.Float32frombits(0xffff0000))
	k.Blocks(k.Len(words), inputGroup/2*size, func() {
		inputs := 0
		add := func(weights []asmgen.Vec, op func(sum, a, b asmgen.Vec)) {
			for row, sums := range parts[inputs%len(parts)] {
				value := k.Broadcast(in[row], inputs)
				for v, sum := range sums {
					op(sum, value, weights[v])
				}
			}
			inputs++
		}
		for at := 0; at < inputGroup/2*size; at += size {
			each := func(op func(asmgen.Vec) asmgen.Vec) (weights []asmgen.Vec) {
				for v := range vectors {
					weights = append(weights, op(k.Load(w, at+v*k.Lanes)))
				}
				return weights
			}
			if paired {
				add(each(func(word asmgen.Vec) asmgen.Vec { return word }), k.DotPairs)
				continue
			}
			add(each(func(word asmgen.Vec) asmgen.Vec { return k.ShiftLeft(word, 16) }), k.FMA)
			add(each(func(word asmgen.Vec) asmgen.Vec { return k.And(word, high) }), k.FMA)
		}
		k.Advance(inputs, in...)
		k.Advance(inputGroup/2*size, w)
	})
	for _, part := range parts[1:] {
		for row, sums := range part {
			for v, sum := range sums {
				parts[0][row][v] = k.Add(parts[0][row][v], sum)
			}
		}
	}
	return parts[0]
}

// pair rounds the values of x to bfloat16, and puts two in each word of dst.
func pair(k *asmgen.Kernel) {
	dst, x := k.Slice("dst"), k.Slice("x")
	if k.Lanes == asmgen.WideLanes {
		k.Blocks(k.Len(x), 2*k.Lanes, func() {
			k.Store(dst, 0, k.ToBFloat(k.Load(x, 0), k.Load(x, k.Lanes)))
			k.Advance(k.Lanes, dst)
			k.Advance(2*k.Lanes, x)
		})
	}
}

// sparse keeps as many sums in registers as it can, while it goes through the terms.
func sparse(k *asmgen.Kernel) {
	dst, x, terms, words, bias := k.Slice("dst"), k.Slice("x"), k.Indices("terms"), k.Slice("words"), k.Slice("bias")
	stride, floor := k.Int("stride"), k.Float("floor")
	outputs, spans := k.Len(bias), []int{2, 1}
	if k.Lanes == asmgen.WideLanes {
		spans = []int{12, 8, 4, 3, 1}
	}
	for _, blocks := range spans {
		k.Blocks(outputs, 2*panel*blocks, func() {
			var sums []asmgen.Vec
			for at := 0; at < 2*panel*blocks; at += k.Lanes {
				sums = append(sums, k.Load(bias, at))
			}
			term := k.Fork(terms)
			k.Blocks(k.Len(terms), 1, func() {
				input := k.Index(term)
				value, row := k.Broadcast(k.Offset(x, input), 0), k.Offset(words, k.Times(input, stride))
				for at := 0; at < panel*blocks; at += k.Lanes {
					pair, output := k.Load(row, at), at+at/panel*panel
					k.FMA(sums[output/k.Lanes], value, pair)
					k.FMA(sums[(output+panel)/k.Lanes], value, k.ShiftLeft(pair, 16))
				}
				k.Advance(1, term)
			})
			for i, sum := range sums {
				k.Store(dst, i*k.Lanes, k.Max(sum, floor))
			}
			k.Advance(2*panel*blocks, dst, bias)
			k.Advance(panel*blocks, words)
		})
	}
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
	k.Blocks(k.Len(x), k.Lanes, func() {
		k.Store(x, 0, sigmoid(k, k.Load(x, 0)))
		k.Advance(k.Lanes, x)
	})
}

// logs takes the mantissa m through the series of ln m = 2·atanh((m-1)/(m+1)).
func logs(k *asmgen.Kernel) {
	x, one := k.Slice("x"), k.Const(1)
	k.Blocks(k.Len(x), k.Lanes, func() {
		v := k.Load(x, 0)
		sum := k.Mul(k.Sub(k.FromInt(k.ShiftRight(v, 23)), k.Const(127)), k.Const(math.Ln2))
		m := k.Or(k.ShiftRight(k.ShiftLeft(v, 9), 9), one)
		z := k.Div(k.Sub(m, one), k.Add(m, one))
		k.FMA(sum, z, polynomial(k, k.Mul(z, z), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9))
		k.Store(x, 0, sum)
		k.Advance(k.Lanes, x)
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
	k.Blocks(k.Len(dst), k.Lanes, func() {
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
		k.Advance(k.Lanes, dst, cell, gates)
	})
}
