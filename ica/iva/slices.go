package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// resized returns n values that mean nothing, in the storage of s if it has room.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/2)
	}
	return s[:n]
}

// reorder puts the old row order[k] of x in place k, and returns scratch for reuse.
func reorder[T any](order []int, x []T, width int, scratch []T) []T {
	scratch = append(scratch[:0], x[:len(order)*width]...)
	for k, from := range order {
		copy(x[k*width:], scratch[from*width:][:width])
	}
	return scratch
}

// normalise scales x to length one.
func normalise(x []float32) { vec.Scale(x, x, 1/sqrt(vec.Dot(x, x)+1e-12)) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
