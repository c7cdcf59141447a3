// Package neural holds the layers of small neural networks, in assembly and plain Go.
//
// Only the constructors allocate. A function panics if a slice has the wrong length.
package neural

//go:generate go run gen.go

import (
	"encoding/binary"
	"math"

	"golang.org/x/sys/cpu"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	panel      = 16        // Outputs whose words fill a cache line.
	block      = 2 * panel // The most that are summed together.
	inputGroup = 4
)

// A Layer is an affine map. It never changes, so goroutines may share it.
//
// A large layer is bound by memory, so each weight keeps only 8 significant bits, and two share a word. Its low
// half is the weight of an even input, and its high half that of the next.
type Layer struct {
	inputs int
	words  []float32 // By block, pair of inputs and output.
	bias   []float32
}

// Weights are little-endian bfloat16 numbers, with a row for each output.
type Weights []byte

func (w Weights) at(i int) uint32 { return uint32(binary.LittleEndian.Uint16(w[2*i:])) }

// NewLayer returns the map from x to weights·x + bias. The outputs must be a multiple of 16, and the inputs of 4.
func NewLayer(weights Weights, bias []float32) *Layer {
	inputs := len(weights) / 2 / len(bias)
	checkLengths(len(bias)%panel == 0 && inputs%inputGroup == 0 && len(weights) == 2*inputs*len(bias))
	l := &Layer{inputs: inputs, words: plane.New(len(weights) / 4), bias: bias}
	for output := range bias {
		first, row := output/block*block, weights[2*output*inputs:]
		words, size := l.words[first*inputs/2+output-first:], min(block, len(bias)-first)
		for pair := range inputs / 2 {
			words[pair*size] = math.Float32frombits(row.at(2*pair) | row.at(2*pair+1)<<16)
		}
	}
	return l
}

// Apply fills dst with the map of each run of inputs in x.
func (l *Layer) Apply(dst, x []float32) { l.run(dst, x, l.inputs, -math.MaxFloat32) }

// ApplyPart is like Apply, but sets only the outputs from a multiple of 32 up to another, or to the end.
func (l *Layer) ApplyPart(dst, x []float32, from, to int) {
	checkLengths(from%block == 0 && (to%block == 0 || to == len(l.bias)))
	part := Layer{l.inputs, l.words[from*l.inputs/2:], l.bias[from:to]}
	part.Apply(dst[from:to], x)
}

// Convolve fills dst with one map after another, each of inputs that start stride further along x.
// It turns negative outputs into zero.
func (l *Layer) Convolve(dst, x []float32, stride int) {
	l.run(dst, x, stride, 0)
}

func (l *Layer) run(dst, x []float32, stride int, floor float32) {
	rows := len(dst) / max(1, len(l.bias))
	checkLengths(len(dst) == rows*len(l.bias) && stride >= 0 && len(x) >= max(0, rows-1)*stride+l.inputs)
	if reach := (rows-1)*stride + l.inputs; rows > 1 && len(l.bias)%block == 0 && mayPair(reach, stride) {
		l.runPaired(dst, x[:reach], rows, stride, floor)
		return
	}
	for first := 0; first < len(l.bias) && rows > 0; first += block {
		size := min(block, len(l.bias)-first)
		words, bias := l.words[first*l.inputs/2:][:size*l.inputs/2], l.bias[first:][:size]
		switch {
		case !vec.Vectorized():
			for row := range rows {
				blockPlain(dst[row*len(l.bias)+first:], x[row*stride:][:l.inputs], words, bias, floor)
			}
		case size == block:
			twoPanels(dst[first:], x, words, bias, rows, stride, len(l.bias), floor)
		default:
			onePanel(dst[first:], x, words, bias, rows, stride, len(l.bias), floor)
		}
	}
}

// mostPaired bounds the inputs that runPaired keeps on the stack.
const mostPaired = 1536

func mayPair(inputs, stride int) bool {
	return vec.Vectorized() && vec.Lanes() == vec.WideLanes && cpu.X86.HasAVX512BF16 && inputs <= mostPaired && inputs%block == 0 && stride%2 == 0
}

// runPaired rounds the inputs as the weights are. The CPU then multiplies twice as many at a time.
func (l *Layer) runPaired(dst, x []float32, rows, stride int, floor float32) {
	var pairs [mostPaired / 2]float32
	pairVector(pairs[:], x)
	for first := 0; first < len(l.bias); first += block {
		twoPanelsPaired(dst[first:], pairs[:], l.words[first*l.inputs/2:][:block*l.inputs/2], l.bias[first:], rows, stride/2, len(l.bias), floor)
	}
}

func checkLengths(ok bool) {
	if !ok {
		panic("neural: slice has the wrong length")
	}
}
