package fft

import (
	"math"
	"math/bits"
	"sync"
)

// twiddles holds the constants for one size, n. Every transform of that size shares them.
type twiddles struct {
	roots []point // roots[k] is exp(-2πi·k/n).

	// The same roots, in the order that each vector pass reads them.
	first, second, untangle []float32
	middle                  [][]float32

	secondRadix int // 2 or 4, whichever leaves a power of 4 for the later passes.
}

// shared is indexed by the log of the size.
var shared [maxLogSize + 1]struct {
	sync.Once
	twiddles
}

func twiddlesFor(n int) *twiddles {
	s := &shared[bits.TrailingZeros(uint(n))]
	s.Do(func() {
		s.roots = rootsOfUnity(n)
		if n >= minVectorSize {
			s.arrange(n)
		}
	})
	return &s.twiddles
}

// rootsOfUnity computes an eighth of the circle, and takes the rest from symmetry.
func rootsOfUnity(n int) []point {
	w := make([]point, 3*n/4) // No pass goes further round.
	for k := range n/8 + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(n))
		w[k] = point{float32(cos), float32(-sin)}
		w[n/4-k] = point{float32(sin), float32(-cos)}
	}
	for k := n / 4; k < len(w); k++ {
		w[k] = w[k-n/4].timesMinusI()
	}
	return w
}

func (t *twiddles) arrange(n int) {
	m := n / 2
	t.secondRadix = 4 >> (bits.TrailingZeros(uint(m)) % 2)
	t.first = t.table(m/4, 2, 4, []int{0, 1, 4, 5, 2, 3, 6, 7})
	t.second = t.table(m/4/t.secondRadix, 8, t.secondRadix, []int{0, 0, 0, 0, 2, 2, 2, 2}, []int{1, 1, 1, 1, 3, 3, 3, 3})
	for run := 4 * t.secondRadix; run < m/4; run *= 4 {
		t.middle = append(t.middle, t.table(m/4/run, 2*run, 4, []int{0}))
	}
	t.untangle = t.table(m/2, 1, 2, []int{1, 2, 3, 4, 5, 6, 7, 8})
}

// table lists roots[j*p*step] for count neighbouring values of p, and j from 1 to radix-1. Each layout
// says which p goes in which lane of one butterfly; the layouts repeat until p runs out.
func (t *twiddles) table(count, step, radix int, layouts ...[]int) []float32 {
	width := len(layouts[0])
	last := layouts[len(layouts)-1]
	span := last[width-1] - layouts[0][0] + 1
	table := make([]float32, count/span*len(layouts)*(radix-1)*2*width)
	rest := table
	for base := 0; base < count; base += span {
		for _, layout := range layouts {
			for j := 1; j < radix; j++ {
				for lane, p := range layout {
					w := t.roots[j*(base+p)*step]
					rest[lane], rest[width+lane] = w.re, w.im
				}
				rest = rest[2*width:]
			}
		}
	}
	return table
}
