package recording

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	knotSeconds = 20

	// A crystal's warmth changes over minutes, and a talker's seat over seconds. The curve is smoothed
	// over this many knots on each side, and a recording of fewer than leastKnots has none.
	smoothingKnots, leastKnots = 2, 9

	// leastWander is more than heads and hands account for, in seconds.
	leastWander = 0.0003
)

// A wander is how far a clock's lag strays from a straight line, in seconds, at the middle of each knotSeconds.
type wander []float64

func (w wander) at(t float64) float64 {
	if len(w) < 2 {
		return 0
	}
	x := t/knotSeconds - 0.5
	i := max(0, min(len(w)-2, int(x)))
	return w[i] + max(-1, min(2, x-float64(i)))*(w[i+1]-w[i])
}

// findWander shifts each stretch of sightings so that its talkers fall where talkers have been before.
// misses are their lags less those of a steady clock.
func findWander(seen []sighting, misses []float64) wander {
	const (
		grain = 20e-6 // Seconds.
		blur  = 4     // Grains by which one talker's lags scatter.
		reach = 25    // Grains that the clock can stray from one knot to the next: 25 ppm.
	)
	w := make(wander, int(seen[len(seen)-1].t/knotSeconds)+1)
	density := make(map[int]float64) // Of the lags so far, by the grain.
	shift := 0
	for knot := range w {
		var lags []int
		for ; len(seen) > 0 && int(seen[0].t/knotSeconds) == knot; seen, misses = seen[1:], misses[1:] {
			lags = append(lags, int(math.Round(misses[0]/grain)))
		}
		from, highest := shift, 0.0
		for trial := from - reach; trial <= from+reach; trial++ {
			score := 0.0
			for _, lag := range lags {
				score += math.Log1p(density[lag-trial]) // So that a talker who says little counts too.
			}
			if score > highest {
				shift, highest = trial, score
			}
		}
		for _, lag := range lags {
			for i := -blur; i <= blur; i++ {
				density[lag-shift+i] += 1 - math.Abs(float64(i))/(blur+1)
			}
		}
		w[knot] = float64(shift) * grain
	}
	return w.smoothed()
}

func (w wander) smoothed() wander {
	smooth := make(wander, len(w))
	for i := range w {
		side := min(smoothingKnots, i, len(w)-1-i)
		smooth[i] = floats.Sum(w[i-side:i+side+1]) / float64(2*side+1)
	}
	return smooth
}

// straighten takes the best line out of the curve, and returns its slope.
func (w wander) straighten() (drift float64) {
	if len(w) < leastKnots {
		return 0
	}
	times := floats.Span(make([]float64, len(w)), 0, float64(len(w)-1)*knotSeconds)
	offset, drift := stat.LinearRegression(times, w, nil, false)
	floats.AddScaled(w, -drift, times)
	floats.AddConst(-offset, w)
	return drift
}

// extent is the distance from the curve's lowest point to its highest.
func (w wander) extent() float64 {
	if len(w) == 0 {
		return 0
	}
	return slices.Max(w) - slices.Min(w)
}

func (w wander) significant() bool { return len(w) >= leastKnots && w.extent() > leastWander }
