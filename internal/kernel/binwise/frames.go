package binwise

import "github.com/demix-audio/demix/internal/kernel/vec"

// FrameGroup is the number of frames that Power takes at a time.
const FrameGroup = 4

// maxWeightings is how many covariances fit in the vector registers at once.
const maxWeightings = 4

var covarianceVector = [maxWeightings]func(upper, lower []float32, size int, xi, xj []float32, step int, weights []float32, frames int){
	covariance1Vector, covariance2Vector, covariance3Vector, covariance4Vector,
}

// Power sets dst[t] to |Σ w[m]·x[t][m]|², summed over the bins. x has a row for each frame, and
// their number is a multiple of FrameGroup.
func Power(dst []float32, w, x Matrix) {
	checkShape(len(w.Data) == x.Cols*cellSize && len(dst) == x.Rows && x.Rows%FrameGroup == 0)
	if vec.Vectorized() {
		powerVector(dst, w.Data, x.Data, x.Cols, x.Cols*cellSize)
	} else {
		powerPlain(dst, w, x)
	}
}

// Covariances sets matrix k of dst to Σ weights[k][t]·x[t]·x[t]ᴴ, with x[t], row t of x, taken as a
// column. weights holds one weighting after another, each with a value for every row of x.
func Covariances(dst *Stack, x Matrix, weights []float32) {
	checkShape(dst.Rows == x.Cols && dst.Cols == x.Cols && len(weights) == dst.Tiles*x.Rows)
	if !vec.Vectorized() {
		covariancesPlain(dst, x, weights)
		return
	}
	n := x.Cols
	size := n * n * cellSize
	for first := 0; first < dst.Tiles; first += maxWeightings {
		kernel, out := covarianceVector[min(dst.Tiles-first, maxWeightings)-1], dst.Data[first*size:]
		for i := range n {
			for j := i; j < n; j++ {
				kernel(out[(i*n+j)*cellSize:], out[(j*n+i)*cellSize:], size,
					x.Data[i*cellSize:], x.Data[j*cellSize:], n*cellSize, weights[first*x.Rows:], x.Rows)
			}
		}
	}
}

// Ratio sets dst[t] to a[t]/b[t]. The length is a multiple of FrameGroup, and dst may be a or b.
func Ratio(dst, a, b []float32) {
	checkShape(len(a) == len(dst) && len(b) == len(dst) && len(dst)%FrameGroup == 0)
	if vec.Vectorized() {
		ratioVector(dst, a, b)
	} else {
		ratioPlain(dst, a, b)
	}
}
