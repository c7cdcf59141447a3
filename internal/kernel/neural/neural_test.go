package neural

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

func near(t *testing.T, name string, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Fatalf("%s is %g, want %g within %g", name, got, want, tolerance)
	}
}

// randomMap returns the weights and the bias of one, and a function that checks one of its outputs.
func randomMap(t *testing.T, rng *rand.Rand, inputs, outputs int) (Weights, []float32, func(name string, got float32, output int, x []float32, floor float64)) {
	values, bias := vectest.Guarded(t, rng, inputs*outputs), vectest.Guarded(t, rng, outputs)
	clear(values[:inputs])
	var weights Weights
	for i, v := range values {
		weights, values[i] = binary.LittleEndian.AppendUint16(weights, uint16(math.Float32bits(v)>>16)), math.Float32frombits(math.Float32bits(v)&^0xffff)
	}
	return weights, bias, func(name string, got float32, output int, x []float32, floor float64) {
		want, tolerance := float64(bias[output]), 1e-6
		for i := range inputs {
			term := float64(values[output*inputs+i] * x[i])
			want, tolerance = want+term, tolerance+math.Abs(term)/250
		}
		near(t, name, got, max(want, floor), tolerance)
	}
}

func TestLayersFollowTheirFormula(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, shape := range [][3]int{{4, 16, 7}, {20, 16, 7}, {100, 48, 7}, {8, 64, 7}, {20, 64, 18}} {
			const rows = 7
			inputs, outputs, stride := shape[0], shape[1], shape[2]
			weights, bias, check := randomMap(t, rng, inputs, outputs)
			x, layer := vectest.Guarded(t, rng, (rows-1)*stride+inputs), NewLayer(weights, bias)
			linear, convolved := vectest.Guarded(t, rng, outputs), vectest.Guarded(t, rng, rows*outputs)
			layer.ApplyPart(linear, x, outputs/block*block, outputs)
			layer.ApplyPart(linear, x, 0, outputs/block*block)
			layer.Convolve(convolved, x, stride)
			for at, got := range convolved {
				check("Convolve", got, at%outputs, x[at/outputs*stride:], 0)
				check("Apply", linear[at%outputs], at%outputs, x, math.Inf(-1))
			}
		}
	})
}

func TestSparseLayersFollowTheirFormula(t *testing.T) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, shape := range [][3]int{{1, 32, 1}, {7, 96, 3}, {mostInputs, 160, 0}, {30, 256, 20}, {30, 512, 20}} {
			inputs, outputs, zeros := shape[0], shape[1], shape[2]
			weights, bias, check := randomMap(t, rng, inputs, outputs)
			x, layer := vectest.Guarded(t, rng, inputs), NewSparse(weights, bias)
			for _, i := range rng.Perm(inputs)[:zeros] {
				x[i] = 0
			}
			linear, rectified := vectest.Guarded(t, rng, outputs), vectest.Guarded(t, rng, outputs)
			layer.Apply(linear, x)
			layer.Rectify(rectified, x)
			for output := range outputs {
				check("Apply", linear[output], output, x, math.Inf(-1))
				check("Rectify", rectified[output], output, x, 0)
			}
		}
	})
}

func TestFunctionsFollowTheirFormula(t *testing.T) {
	logistic := func(x float32) float64 { return 1 / (1 + math.Exp(-float64(x))) }
	vectest.EachKernelSet(t, func(t *testing.T) {
		const n = 208
		rng := rand.New(rand.NewPCG(3, 4))
		x := vectest.Guarded(t, rng, n)
		vec.Scale(x, x, 6)
		x[0], x[1] = -1e20, 1e20
		before := slices.Clone(x)
		Sigmoid(x)
		for i, v := range before {
			near(t, "Sigmoid", x[i], logistic(v), 1e-5)
		}

		x[0], x[1] = 1e-30, 1e30
		copy(before, x)
		Log(x)
		for i, v := range before {
			near(t, "Log", x[i], math.Log(float64(v)), 1e-5)
		}

		out, cell, gates := vectest.Guarded(t, rng, n), vectest.Guarded(t, rng, n), vectest.Guarded(t, rng, 4*n)
		copy(before, cell)
		LSTM(out, cell, gates)
		for i, old := range before {
			want := logistic(gates[n+i])*float64(old) + logistic(gates[i])*math.Tanh(float64(gates[2*n+i]))
			near(t, "LSTM's cell", cell[i], want, 1e-5)
			near(t, "LSTM's output", out[i], logistic(gates[3*n+i])*math.Tanh(want), 1e-5)
		}
	})
}

func TestWrongLengthsPanic(t *testing.T) {
	floats := func(n int) []float32 { return make([]float32, n) }
	layer := NewLayer(make(Weights, 2*8*16), floats(16))
	for name, call := range map[string]func(){
		"NewLayer":  func() { NewLayer(make(Weights, 2*8*12), floats(12)) },
		"NewSparse": func() { NewSparse(make(Weights, 2*8*16), floats(16)) },
		"Apply":     func() { layer.Apply(floats(16), floats(7)) },
		"Rectify":   func() { NewSparse(make(Weights, 2*8*32), floats(32)).Rectify(floats(32), floats(7)) },
		"Convolve":  func() { layer.Convolve(floats(32), floats(9), 2) },
		"Sigmoid":   func() { Sigmoid(floats(9)) },
		"Log":       func() { Log(floats(9)) },
		"LSTM":      func() { LSTM(floats(16), floats(16), floats(48)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
