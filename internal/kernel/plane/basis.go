package plane

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Basis is some planes, of which only a few neighbours are more than zero in any tile. Goroutines may share it.
type Basis struct {
	planes, bins int
	spans        []int     // By tile: the first plane that it has, and how many.
	weights      []float32 // By tile, plane and bin.
}

// NewBasis returns that of the planes of a Set.
func NewBasis(s Set) *Basis {
	b := &Basis{planes: s.Len(), bins: s.bins()}
	for bin := 0; bin < s.bins(); bin += Width {
		var used []int
		for i := range s.Len() {
			if vec.Peak(s.At(i)[bin:][:Width]) > 0 {
				used = append(used, i)
			}
		}
		first, end := 0, 0
		if used != nil {
			first, end = used[0], slices.Max(used)+1
		}
		for i := first; i < end; i++ {
			b.weights = append(b.weights, s.At(i)[bin:][:Width]...)
		}
		b.spans = append(b.spans, first, end-first)
	}
	return b
}

// Combine sets dst to the sum of the planes, each times its value.
func (b *Basis) Combine(dst, values []float32) {
	dst, values = dst[:b.bins:len(dst)], values[:b.planes:len(values)]
	if vectorized(dst, dst, dst) {
		combineVector(dst, values, b.weights, b.spans)
		return
	}
	clear(dst)
	weights := b.weights
	for tile := range b.bins / Width {
		for _, value := range values[b.spans[2*tile]:][:b.spans[2*tile+1]] {
			vec.MulAdd(dst[tile*Width:][:Width], weights, value)
			weights = weights[Width:]
		}
	}
}
