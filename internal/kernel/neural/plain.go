package neural

import "math"

// layerPlain takes four lanes at a time, as their eight sums fit in registers.
func layerPlain(dst, x, words, bias []float32, floor float32) {
	low := func(word float32) float32 { return math.Float32frombits(math.Float32bits(word) << 16) }
	for first := 0; first < len(bias); first += panel {
		for lane := 0; lane < lanes; lane += 4 {
			var a0, a1, a2, a3, b0, b1, b2, b3 float32
			column := words[first*len(x)/2+lane:]
			for i, v := range x {
				w := (*[4]float32)(column[i*lanes:])
				a0, a1, a2, a3 = a0+v*w[0], a1+v*w[1], a2+v*w[2], a3+v*w[3]
				b0, b1, b2, b3 = b0+v*low(w[0]), b1+v*low(w[1]), b2+v*low(w[2]), b3+v*low(w[3])
			}
			for i, sum := range [...]float32{a0, a1, a2, a3, b0, b1, b2, b3} {
				output := first + lane + i%4 + i/4*lanes
				dst[output] = max(sum+bias[output], floor)
			}
		}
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
