package vec

import "slices"

// A Run weighs the values of a slice from First on.
type Run struct {
	First   int
	Weights []float32
}

// Runs are many short dot products with parts of one slice, such as a filterbank. Goroutines may share them.
type Runs struct {
	runs []Run
	span int

	// For the kernel, each group of runs is padded with zeros to one length, in whole vectors.
	layout  []int     // By group: where each run starts, and then that length. Nil if the span has no room.
	weights []float32 // By group, vector and run.
}

// NewRuns takes a multiple of 4 runs, which lie within the first span values.
func NewRuns(runs []Run, span int) *Runs {
	if len(runs)%group != 0 || slices.ContainsFunc(runs, func(r Run) bool { return r.First < 0 || r.First+len(r.Weights) > span }) {
		panic("vec: runs do not fit")
	}
	r := &Runs{runs: runs, span: span}
	for some := range slices.Chunk(runs, group) {
		length := 0
		for _, run := range some {
			length = max(length, (len(run.Weights)+turn-1)/turn*turn)
		}
		if length > span {
			return &Runs{runs: runs, span: span}
		}
		weights := make([]float32, group*length)
		for i, run := range some {
			start := min(run.First, span-length)
			for j, weight := range run.Weights {
				at := run.First - start + j
				weights[(at/turn*group+i)*turn+at%turn] = weight
			}
			r.layout = append(r.layout, start)
		}
		r.layout, r.weights = append(r.layout, length), append(r.weights, weights...)
	}
	return r
}

// Dots sets dst[i] to the weighted sum of run i of x. A value that is not finite may also spoil runs that are near it.
func (r *Runs) Dots(dst, x []float32) {
	need(r.span, len(x))
	need(len(r.runs), len(dst))
	if Vectorized() && r.layout != nil {
		runsVector(dst[:len(r.runs)], x, r.weights, r.layout)
		return
	}
	for i, run := range r.runs {
		dst[i] = dotPlain(run.Weights, x[run.First:])
	}
}
