package xcorr

import "math"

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
func (p Profile) Highest(first, last int) int { return p.search(first, last, 0, math.MaxUint32) }

// Lowest is like Highest, for the least value.
func (p Profile) Lowest(first, last int) int { return p.search(first, last, signBit, math.MaxUint32) }

// Strongest is like Highest, but goes by magnitude, since a microphone may be wired in reverse.
func (p Profile) Strongest(first, last int) int { return p.search(first, last, 0, signBit-1) }

const signBit = 1 << 31

// search flips some bits of each value, and keeps some.
func (p Profile) search(first, last int, flip, keep uint32) (best int) {
	best, greatest := first, float32(math.Inf(-1))
	for lag := first; lag <= last; { // In runs that do not wrap.
		run := p[lag&(len(p)-1):]
		for _, value := range run[:min(len(run), last+1-lag)] {
			if v := math.Float32frombits((math.Float32bits(value) ^ flip) & keep); v >= greatest && (v > greatest || lag < -best) {
				best, greatest = lag, v
			}
			lag++
		}
	}
	return best
}

// Summit returns where a parabola through values[at], their first maximum, and its neighbours peaks.
func Summit[F float32 | float64](values []F, at int) float64 {
	if at == 0 || at == len(values)-1 {
		return float64(at)
	}
	before, here, after := float64(values[at-1]), float64(values[at]), float64(values[at+1])
	return float64(at) + (after-before)/(2*(2*here-before-after))
}
