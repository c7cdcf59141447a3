package plane

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// layerGroup is the number of outputs whose weights lie side by side.
const layerGroup = 4

// LayerIndex returns where SetLayer looks for the weight from an input to an output.
func LayerIndex(input, output, inputs, outputs int) int {
	if output >= outputs-outputs%layerGroup {
		return output*inputs + input
	}
	return (output-output%layerGroup)*inputs + input*layerGroup + output%layerGroup
}

// SetLayer sets each plane of s to its bias plus a weighted sum of the planes of x, but no less than floor. So it
// applies one layer of a neural network to every bin. s and x have the same bins, and do not overlap.
func (s Set) SetLayer(x Set, weights, bias []float32, floor float32) {
	inputs, outputs := x.Len(), s.Len()
	weights, bias = weights[:inputs*outputs], bias[:outputs]
	if vectorized(s.At(0), x.At(0), x.At(0)) && s.stride() == x.stride() {
		layerVector(s.At(0), x.data, weights, bias, inputs, s.stride(), floor)
		return
	}
	for o := range outputs {
		sum := s.At(o)
		Fill(sum, bias[o])
		for i := range inputs {
			vec.MulAdd(sum, x.At(i), weights[LayerIndex(i, o, inputs, outputs)])
		}
		AtLeast(sum, sum, floor)
	}
}

// LogRatio sets dst[i] to gain times the binary logarithm of a[i]/b[i], held within ±limit. The logarithm is that
// which the bits of a float spell, and so is up to 0.09 off. Neither operand is negative, and zero counts as tiny.
func LogRatio(dst, a, b []float32, gain, limit float32) {
	unit := gain / (1 << 23)
	if vectorized(dst, a, b) {
		logRatioVector(dst, a, b, -limit, limit, unit)
		return
	}
	spelt := func(x float32) float32 { return float32(int32(math.Float32bits(x))) }
	for i := range dst {
		dst[i] = min(max(unit*(spelt(a[i])-spelt(b[i])), -limit), limit)
	}
}
