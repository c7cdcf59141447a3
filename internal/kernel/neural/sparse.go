package neural

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// mostInputs bounds the list that a Sparse keeps on the stack.
const mostInputs = 512

// A Sparse is like a Layer, but never reads the weights of an input that is zero. About two in three are, after a rectifier.
//
// A word as it stands is the weight of an output in a block's first panel. Shifted, it is that of the same in the second.
type Sparse struct {
	inputs int
	words  []float32 // By input, block and output.
	bias   []float32
}

// NewSparse is like NewLayer. The outputs must be a multiple of 32, and the inputs at most 512.
func NewSparse(weights Weights, bias []float32) *Sparse {
	inputs := len(weights) / 2 / len(bias)
	checkLengths(len(bias)%block == 0 && inputs <= mostInputs && len(weights) == 2*inputs*len(bias))
	s := &Sparse{inputs: inputs, words: plane.New(len(weights) / 4), bias: bias}
	for column := range len(bias) / 2 {
		high := weights[2*(column+column/panel*panel)*inputs:]
		for i := range inputs {
			s.words[i*len(bias)/2+column] = pack(high.at(i), high.at(panel*inputs+i))
		}
	}
	return s
}

// Apply sets dst to the map of x.
func (s *Sparse) Apply(dst, x []float32) { s.run(dst, x, -math.MaxFloat32) }

// Rectify is like Apply, but turns negative outputs into zero.
func (s *Sparse) Rectify(dst, x []float32) { s.run(dst, x, 0) }

func (s *Sparse) run(dst, x []float32, floor float32) {
	checkLengths(len(dst) == len(s.bias) && len(x) == s.inputs)
	var terms [2 * mostInputs]float32 // For each input that is not zero: the bits of where its words start, and its value.
	var n uint
	start, step := uint32(0), uint32(len(s.bias)/2)
	for _, v := range x {
		at := n % mostInputs * 2 // The remainder spares a check of the bounds.
		terms[at], terms[at+1] = math.Float32frombits(start), v
		n += uint((math.Float32bits(v)&math.MaxInt32 + math.MaxInt32) >> 31) // A branch would be mispredicted.
		start += step
	}
	if vec.Vectorized() {
		sparseVector(dst, terms[:2*n], s.words, s.bias, floor)
	} else {
		sparsePlain(dst, terms[:2*n], s.words, s.bias, floor)
	}
}
