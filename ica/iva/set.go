package iva

import (
	"iter"
	"math/bits"
)

// A set holds microphones or rows, one to a bit.
type set uint32

// firstOf returns the set of 0 to n-1.
func firstOf(n int) set { return 1<<n - 1 }

func (s set) has(i int) bool { return s>>i&1 != 0 }

func (s set) len() int { return bits.OnesCount32(uint32(s)) }

// all yields the members in rising order.
func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint32(s); rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros32(rest)) {
				return
			}
		}
	}
}

// nth returns the member that has n below it. There must be one.
func (s set) nth(n int) int {
	for range n {
		s &= s - 1
	}
	return bits.TrailingZeros32(uint32(s))
}
