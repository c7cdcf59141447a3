package neural

import (
	"math"
	"unsafe"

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

// pack returns the word nearest to the weight high whose last 16 bits are the weight low.
func pack(high, low uint32) float32 {
	const half, magnitude, least = 1 << 15, 1<<15 - 1, (127 - 60) << 7
	if high&magnitude < least {
		high = least // Zero with a tail would be denormal, and slow.
	}
	return math.Float32frombits((high<<16-low+half)&^0xffff | low)
}

// Apply sets dst to the map of x.
func (s *Sparse) Apply(dst, x []float32) { s.run(dst, x, -math.MaxFloat32) }

// Rectify is like Apply, but turns negative outputs into zero.
func (s *Sparse) Rectify(dst, x []float32) { s.run(dst, x, 0) }

func (s *Sparse) run(dst, x []float32, floor float32) {
	checkLengths(len(dst) == len(s.bias) && len(x) == s.inputs)
	var terms [mostInputs]uint32 // The inputs that are not zero.
	var n uint32
	for i, bits := range unsafe.Slice((*uint32)(unsafe.Pointer(&x[0])), len(x)) {
		terms[n%mostInputs] = uint32(i)                 // The remainder spares a check of the bounds.
		n += (bits&math.MaxInt32 + math.MaxInt32) >> 31 // A branch would be mispredicted.
	}
	if vec.Vectorized() {
		sparseVector(dst, x, terms[:n], s.words, s.bias, len(s.bias)/2, floor)
	} else {
		sparsePlain(dst, x, terms[:n], s.words, s.bias, floor)
	}
}
