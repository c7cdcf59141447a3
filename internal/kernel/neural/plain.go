package neural

import "math"

// high and low return the weights in the halves of a word.
func high(word float32) float32 { return math.Float32frombits(math.Float32bits(word) &^ 0xffff) }
func low(word float32) float32  { return math.Float32frombits(math.Float32bits(word) << 16) }

// blockPlain takes four outputs at a time, as their eight sums fit in registers.
func blockPlain(dst, x, words, bias []float32, floor float32) {
	for first := 0; first < len(bias); first += 4 {
		var a0, a1, a2, a3, b0, b1, b2, b3 float32
		for pair := range len(x) / 2 {
			w, a, b := (*[4]float32)(words[pair*len(bias)+first:]), x[2*pair+1], x[2*pair]
			a0, a1, a2, a3 = a0+a*high(w[0]), a1+a*high(w[1]), a2+a*high(w[2]), a3+a*high(w[3])
			b0, b1, b2, b3 = b0+b*low(w[0]), b1+b*low(w[1]), b2+b*low(w[2]), b3+b*low(w[3])
		}
		for i, sum := range [...]float32{a0 + b0, a1 + b1, a2 + b2, a3 + b3} {
			dst[first+i] = max(sum+bias[first+i], floor)
		}
	}
}

func sparsePlain(dst, x []float32, terms []uint32, words, bias []float32, floor float32) {
	copy(dst, bias)
	for _, input := range terms {
		row, v := words[int(input)*len(dst)/2:], x[input]
		for first := 0; first < len(dst); first += block {
			sums := (*[block]float32)(dst[first:])
			for i, word := range (*[panel]float32)(row[first/2:]) {
				sums[i], sums[panel+i] = sums[i]+v*word, sums[panel+i]+v*low(word)
			}
		}
	}
	for i, sum := range dst {
		dst[i] = max(sum, floor)
	}
}

// sigmoid bounds x as the vector kernel does, so that it returns no denormal.
func sigmoid(x float32) float32 {
	return float32(1 / (1 + math.Exp(-float64(max(x, -40*math.Ln2)))))
}

func logPlain(x []float32) {
	for i, v := range x {
		x[i] = float32(math.Log(float64(v)))
	}
}

func tanh(x float32) float32 { return 2*sigmoid(2*x) - 1 }

func lstmPlain(dst, cell, gates []float32) {
	n := len(dst)
	for i := range dst {
		cell[i] = sigmoid(gates[n+i])*cell[i] + sigmoid(gates[i])*tanh(gates[2*n+i])
		dst[i] = sigmoid(gates[3*n+i]) * tanh(cell[i])
	}
}
