package neural

import "github.com/demix-audio/demix/internal/kernel/vec"

// Sigmoid sets x[i] to 1/(1+exp(-x[i])), within 1e-5. The length is a multiple of 16.
func Sigmoid(x []float32) {
	checkLengths(len(x)%panel == 0)
	if vec.Vectorized() {
		sigmoidVector(x)
		return
	}
	for i, v := range x {
		x[i] = sigmoid(v)
	}
}

// Log sets x[i], which is positive, finite and not denormal, to its natural logarithm, within 1e-5.
// The length is a multiple of 16.
func Log(x []float32) {
	checkLengths(len(x)%panel == 0)
	if vec.Vectorized() {
		logVector(x)
	} else {
		logPlain(x)
	}
}

// LSTM advances the cell of a long short-term memory, and sets dst to its output. gates holds the terms of the input
// gate, the forget gate, the candidate and the output gate, in PyTorch's order. dst's length is a multiple of 16.
func LSTM(dst, cell, gates []float32) {
	checkLengths(len(dst)%panel == 0 && len(cell) == len(dst) && len(gates) == 4*len(dst))
	if vec.Vectorized() {
		lstmVector(dst, cell, gates)
	} else {
		lstmPlain(dst, cell, gates)
	}
}
