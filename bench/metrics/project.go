package metrics

import "gonum.org/v1/gonum/floats"

// ridge keeps the projection solvable when a band is empty.
const ridge = 1e-13

// explained returns the energy of each target that filtered copies of the references can explain
// together. The filters are as long as the correlations, which must hold every pair of a reference
// with a reference or a target. No reference may be silent.
//
// Basis vector u[lag·R+r] is reference r of R, delayed by lag, so inner products repeat every R
// vectors. Levinson's recursion, run on the R phases in a circle, then makes the basis orthogonal
// in R³·taps² steps instead of R³·taps³.
func explained(correlations map[pair][]float64, references, targets []int) []float64 {
	phases := len(references)
	taps := len(correlations[pair{references[0], references[0]}])
	size := phases * taps

	// gram[r][(taps-1-lag)·R+j] is u[j]·u[lag·R+r], and cross[t][j] is u[j]·target t.
	gram, cross := newMatrix(phases, size), newMatrix(len(targets), size)
	for j, reference := range references {
		for r, other := range references {
			for lag, c := range correlations[pair{other, reference}] {
				gram[r][(taps-1-lag)*phases+j] = c
			}
		}
		gram[j][size-phases+j] *= 1 + ridge
		for t, target := range targets {
			for lag, c := range correlations[pair{reference, target}] {
				cross[t][lag*phases+j] = c
			}
		}
	}

	// Of u[p] to u[p+order], forward[p] is the part of the first that the others cannot explain,
	// and backward[p] is that of the last. Backward weights end at the end of their slice.
	forward, backward := make([]residual, phases), make([]residual, phases)
	for p := range phases {
		energy := gram[p][size-phases+p]
		forward[p], backward[p] = residual{make([]float64, size), energy}, residual{make([]float64, size), energy}
		forward[p].weights[0], backward[p].weights[size-1] = 1, 1
	}

	energies, saved := make([]float64, len(targets)), make([]float64, size)
	for order := range size {
		for t := range targets {
			along := floats.Dot(backward[0].weights[size-1-order:], cross[t][:order+1])
			energies[t] += along * along / backward[0].energy
		}
		first := backward[0]
		copy(backward, backward[1:])
		backward[phases-1] = first
		for p := range min(phases, size-1-order) {
			f, b, next := &forward[p], &backward[p], p+order+1
			fw, bw := f.weights[:order+2], b.weights[size-2-order:]
			overlap := floats.Dot(fw, gram[next%phases][(taps-1-next/phases)*phases+p:][:order+2])
			fromB, fromF := overlap/b.energy, overlap/f.energy
			if fromB*fromF >= 1 {
				return energies // Rounding has used up the basis: further vectors add nothing new.
			}
			copy(saved, fw)
			floats.AddScaled(fw, -fromB, bw)
			floats.AddScaled(bw, -fromF, saved[:order+2])
			f.energy *= 1 - fromB*fromF
			b.energy *= 1 - fromB*fromF
		}
	}
	return energies
}

// A residual is a weighted sum of basis vectors.
type residual struct {
	weights []float64
	energy  float64
}

func newMatrix(rows, columns int) [][]float64 {
	m := make([][]float64, rows)
	for i := range m {
		m[i] = make([]float64, columns)
	}
	return m
}
