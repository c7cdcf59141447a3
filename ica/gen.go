//go:build ignore

// Gen writes the assembly twins of the loops in plain.go.
package main

import "github.com/demix-audio/demix/internal/kernel/asmgen"

const (
	lanes     = asmgen.Lanes
	tileWidth = 64
	vectors   = tileWidth / lanes // In one row.
)

func main() {
	var f asmgen.File
	project(f.Kernel("projectVector"))
	correlate(f.Kernel("correlateVector"))
	contrast(f.Kernel("logCoshVector"), logCosh)
	contrast(f.Kernel("expVector"), exp)
	contrast(f.Kernel("cubeVector"), cube)
	shape(f.Kernel("shapeVector"))
	f.Write("ica")
}

// project keeps half of three rows of dst in registers while the tile goes by, and then any other rows whole.
func project(k *asmgen.Kernel) {
	dst, weights, tile, rows := k.Slice("dst"), k.Slice("weights"), k.Slice("tile"), k.Int("rows")
	left := k.Len(dst)
	for _, block := range []struct{ rows, vectors int }{{3, vectors / 2}, {1, vectors}} {
		k.Blocks(left, block.rows*tileWidth, func() {
			for at := 0; at < tileWidth; at += block.vectors * lanes {
				sums := make([]asmgen.Vec, block.rows*block.vectors)
				for i := range sums {
					sums[i] = k.Const(0)
				}
				x, w := k.Fork(tile), []asmgen.Ptr{k.Fork(weights)}
				for r := 1; r < block.rows; r++ {
					w = append(w, k.Offset(w[r-1], rows))
				}
				k.Loop(rows, func() {
					var gains []asmgen.Vec
					for _, p := range w {
						gains = append(gains, k.Broadcast(p, 0))
					}
					for i := range block.vectors {
						v := k.Load(x, at+i*lanes)
						for r, gain := range gains {
							k.FMA(sums[r*block.vectors+i], gain, v)
						}
					}
					k.Advance(1, w...)
					k.Advance(tileWidth, x)
				})
				for i, sum := range sums {
					k.Store(dst, i/block.vectors*tileWidth+at+i%block.vectors*lanes, sum)
				}
			}
			for range block.rows {
				k.AdvanceBy(rows, weights)
			}
			k.Advance(block.rows*tileWidth, dst)
		})
	}
}

// correlate keeps a row of left in registers while the tile goes by.
func correlate(k *asmgen.Kernel) {
	sums, left, tile := k.Slice("sums"), k.Slice("left"), k.Slice("tile")
	k.Blocks(k.Len(left), tileWidth, func() {
		var y [vectors]asmgen.Vec
		for i := range y {
			y[i] = k.Load(left, i*lanes)
		}
		x := k.Fork(tile)
		k.Blocks(k.Len(tile), tileWidth, func() {
			// Two chains halve the wait for each result.
			chains := [2]asmgen.Vec{k.Mul(y[0], k.Load(x, 0)), k.Load(sums, 0)}
			for i := 1; i < vectors; i++ {
				k.FMA(chains[i/(vectors/2)], y[i], k.Load(x, i*lanes))
			}
			k.Store(sums, 0, k.Add(chains[0], chains[1]))
			k.Advance(lanes, sums)
			k.Advance(tileWidth, x)
		})
		k.Advance(tileWidth, left)
	})
}

// contrast applies g, which also adds g′(y) - g′(0) to its last argument.
func contrast(k *asmgen.Kernel, g func(k *asmgen.Kernel, y, sum asmgen.Vec) asmgen.Vec) {
	rows, sums := k.Slice("rows"), k.Slice("sums")
	k.Blocks(k.Len(rows), tileWidth, func() {
		sum := k.Const(0)
		for i := range vectors {
			k.Store(rows, i*lanes, g(k, k.Load(rows, i*lanes), sum))
		}
		k.Store(sums, 0, k.Add(sum, k.Load(sums, 0)))
		k.Advance(tileWidth, rows)
		k.Advance(lanes, sums)
	})
}

func clamp(k *asmgen.Kernel, y asmgen.Vec) asmgen.Vec {
	return k.Min(k.Max(y, k.Const(-6.25)), k.Const(6.25))
}

// polynomial takes its coefficients highest power first.
func polynomial(k *asmgen.Kernel, x asmgen.Vec, coefficients ...float32) asmgen.Vec {
	p := k.Const(coefficients[0])
	for _, c := range coefficients[1:] {
		next := k.Const(c)
		k.FMA(next, p, x)
		p = next
	}
	return p
}

func logCosh(k *asmgen.Kernel, y, sum asmgen.Vec) asmgen.Vec {
	y = clamp(k, y)
	s := k.Mul(y, y)
	g := k.Div(k.Mul(y, polynomial(k, s, 1, 990, 135135, 4729725, 34459425)),
		polynomial(k, s, 45, 13860, 945945, 16216200, 34459425))
	k.FNMA(sum, g, g)
	return g
}

func bell(k *asmgen.Kernel, s asmgen.Vec) asmgen.Vec {
	e := polynomial(k, k.Mul(s, k.Const(-1.0/64)), 1.0/120, 1.0/24, 1.0/6, 0.5, 1, 1)
	for range 5 {
		e = k.Mul(e, e)
	}
	return e
}

func exp(k *asmgen.Kernel, y, sum asmgen.Vec) asmgen.Vec {
	y = clamp(k, y)
	s := k.Mul(y, y)
	e := bell(k, s)
	slope := k.Sub(e, k.Const(1))
	k.FNMA(slope, s, e)
	k.Set(sum, k.Add(sum, slope))
	return k.Mul(y, e)
}

func cube(k *asmgen.Kernel, y, sum asmgen.Vec) asmgen.Vec {
	s := k.Mul(y, y)
	k.FMA(sum, s, k.Const(3))
	return k.Mul(y, s)
}

func shape(k *asmgen.Kernel) {
	rows, sums := k.Slice("rows"), k.Slice("sums")
	k.Blocks(k.Len(rows), tileWidth, func() {
		fourth, odd, even, steps := k.Const(0), k.Const(0), k.Const(0), k.Const(0)
		for i := range vectors {
			y := k.Load(rows, i*lanes)
			s := k.Mul(y, y)
			k.FMA(fourth, s, s)
			if i < vectors-1 {
				step := k.Sub(k.Load(rows, i*lanes+1), y)
				k.FMA(steps, step, step)
			}
			y = clamp(k, y)
			e := bell(k, k.Mul(y, y))
			k.FMA(odd, y, e)
			k.Set(even, k.Add(even, k.Sub(e, k.Const(1))))
		}
		for i, sum := range []asmgen.Vec{fourth, odd, even, steps} {
			k.Store(sums, i*lanes, k.Add(sum, k.Load(sums, i*lanes)))
		}
		k.Advance(tileWidth, rows)
		k.Advance(4*lanes, sums)
	})
}
