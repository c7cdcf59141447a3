package fft

import (
	"math"
	"math/bits"
	"sync"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// twiddles holds the constants for one size, n. Every transform of that size shares them.
type twiddles struct {
	roots []point // roots[k] is exp(-2πi·k/n).

	// The same roots, in the order that each vector pass reads them.
	lanes                   int
	first, second, untangle []float32
	middle                  []middlePass

	secondRadix int // 2 if that leaves a power of 4 for the later passes, and the vectors are narrow.
}

type middlePass struct {
	radix       int
	run, blocks int // Points that share their twiddles, and vectors of them.
	twiddles    []float32
}

// shared is indexed by the log of the size, and by whether the vectors are wide.
var shared [maxLogSize + 1][2]struct {
	sync.Once
	twiddles
}

func twiddlesFor(n int) *twiddles {
	lanes := vec.NarrowLanes
	if n >= minWideSize {
		lanes = vec.Lanes()
	}
	s := &shared[bits.TrailingZeros(uint(n))][lanes/vec.WideLanes]
	s.Do(func() {
		s.roots, s.lanes = rootsOfUnity(n), lanes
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
	t.secondRadix = 4
	if t.lanes == vec.NarrowLanes {
		t.secondRadix >>= bits.TrailingZeros(uint(m)) % 2
	}
	var unzipped, even, odd []int
	for p := 0; p < t.lanes/2; p += 2 {
		unzipped = append(unzipped, p, p+1, t.lanes/2+p, t.lanes/2+p+1)
		even, odd = append(even, p, p, p, p), append(odd, p+1, p+1, p+1, p+1)
	}
	t.first = t.table(m/4, 2, 4, unzipped)
	t.second = t.table(m/4/t.secondRadix, 8, t.secondRadix, even, odd)
	for run := 4 * t.secondRadix; run < m/4; run *= 4 {
		radix := min(4, m/4/run)
		t.middle = append(t.middle, middlePass{radix, run, run / t.lanes, t.table(m/radix/run, 2*run, radix, []int{0})})
	}
	t.untangle = plane.New(n)
	for k, w := range t.roots[:m] {
		t.untangle[k], t.untangle[m+k] = (1+w.im)/2, -w.re/2
	}
}

// table lists roots[j*p*step] for count neighbouring values of p, and j from 1 to radix-1. Each layout
// says which p goes in which lane of one butterfly; the layouts repeat until p runs out.
func (t *twiddles) table(count, step, radix int, layouts ...[]int) []float32 {
	width := len(layouts[0])
	last := layouts[len(layouts)-1]
	span := last[width-1] - layouts[0][0] + 1
	table := plane.New(count / span * len(layouts) * (radix - 1) * 2 * width)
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
