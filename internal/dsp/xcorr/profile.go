package xcorr

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A Profile is a correlation for each lag. Its length is a power of two, and negative lags wrap
// around to its end.
type Profile []float32

// At returns the value at any lag.
func (p Profile) At(lag int) float64 { return float64(p[lag&(len(p)-1)]) }

// Between returns the value at a lag that need not be whole, from a parabola through three points.
// That is close if the signals fill at most a quarter of the band.
func (p Profile) Between(lag float64) float64 {
	nearest := math.Floor(lag + 0.5)
	u := lag - nearest
	before, here, after := p.At(int(nearest)-1), p.At(int(nearest)), p.At(int(nearest)+1)
	return here + u*(after-before)/2 + u*u*(after-2*here+before)/2
}

// Highest returns the lag, from first to last, that has the greatest value. Of equals, it returns the
// one nearest to zero.
func (p Profile) Highest(first, last int) int { return p.search(first, last, 1, 1) }

// Lowest is like Highest, for the least value.
func (p Profile) Lowest(first, last int) int { return p.search(first, last, -1, -1) }

// Strongest is like Highest, but goes by magnitude, since a microphone may be wired in reverse.
func (p Profile) Strongest(first, last int) int { return p.search(first, last, 1, -1) }

// search goes by the greater of each value's products with two signs.
func (p Profile) search(first, last int, sign, other float32) int {
	greatest, mask := float32(math.Inf(-1)), len(p)-1
	for lag := first; lag <= last; { // In runs that do not wrap.
		run := p[lag&mask:]
		run = run[:min(len(run), last+1-lag)]
		greatest, lag = max(greatest, vec.Highest(run, sign)), lag+len(run)
		if other != sign {
			greatest = max(greatest, vec.Highest(run, other))
		}
	}
	a, b, start := sign*greatest, other*greatest, min(max(0, first), last)
	for down, up := start, start; down >= first || up <= last; down, up = down-1, up+1 {
		if v := p[down&mask]; (v == a || v == b) && down >= first {
			return down
		}
		if v := p[up&mask]; (v == a || v == b) && up <= last {
			return up
		}
	}
	return first
}

// Summit returns where a parabola through values[at], their first maximum, and its neighbours peaks.
func Summit[F float32 | float64](values []F, at int) float64 {
	if at == 0 || at == len(values)-1 {
		return float64(at)
	}
	before, here, after := float64(values[at-1]), float64(values[at]), float64(values[at+1])
	return float64(at) + (after-before)/(2*(2*here-before-after))
}
