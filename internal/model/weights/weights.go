// Package weights reads the files that internal/model/train writes.
//
// A file is bare little-endian numbers, in the order in which its model asks for them. A layer is its weights
// as bfloat16, with a row for each output, and then its bias as float32.
package weights

import (
	"encoding/binary"
	"math"

	"github.com/demix-audio/demix/internal/kernel/neural"
)

// A Reader holds what is left of a file. The files are built into the program, so it panics on one that does not fit.
type Reader []byte

func (r *Reader) take(bytes int) []byte {
	taken := (*r)[:bytes]
	*r = (*r)[bytes:]
	return taken
}

// Floats reads float32 values into dst.
func (r *Reader) Floats(dst []float32) {
	data := r.take(4 * len(dst))
	for i := range dst {
		dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
}

// Float reads one float32.
func (r *Reader) Float() float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(r.take(4)))
}

// Layer reads a layer.
func (r *Reader) Layer(inputs, outputs int) *neural.Layer {
	return neural.NewLayer(r.affine(inputs, outputs))
}

// Sparse reads a layer whose inputs are often zero.
func (r *Reader) Sparse(inputs, outputs int) *neural.Sparse {
	return neural.NewSparse(r.affine(inputs, outputs))
}

func (r *Reader) affine(inputs, outputs int) (neural.Weights, []float32) {
	weights, bias := r.take(2*inputs*outputs), make([]float32, outputs)
	r.Floats(bias)
	return weights, bias
}

// End panics if anything is left.
func (r *Reader) End() {
	if len(*r) > 0 {
		panic("weights: the file is longer than its model")
	}
}
