package limiter

import "math"

// A track holds the limiter's state for one track.
type track struct {
	index int
	level float64   // Smoothed energy, before limiting.
	debts []float64 // [mic]: the most by which any stretch up to now has overspent against it.

	gain, slope, target float64 // The gain moves by slope each frame, to reach target as the cell ends.

	// Energy in the present cell.
	raw          float64 // So far, before limiting.
	budget, left float64 // Allowed, and what remains of that.
	exact        bool    // The budget is more than a lower bound.
}

// account closes the last cell's books. The debts then give a lower bound on the present cell's
// budget, which is far quicker to find than the budget and nearly always enough.
func (t *track) account(last, present *cell) {
	spent := t.budget - t.left
	last.spent[t.index] = spent
	t.budget = 0
	for m, debt := range t.debts {
		t.debts[m] = larger(0, debt+spent-windowRatio*last.energy[m])
		t.budget = larger(t.budget, windowRatio*present.energy[m]-t.debts[m])
	}
	t.left, t.exact = t.budget, false
}

// steer plans the gain for the present cell, given the loudest microphone's level and its energy
// in that cell.
func (t *track) steer(l *Limiter, micLevel, micEnergy float64) {
	const nearlyOne = 0.999
	last := t.raw
	t.level, t.raw = decayed(t.level, l.decay)+last, 0
	if t.slope > 0 && t.target == 1 {
		t.gain = 1 // Drops the rounding of the ramp.
	}
	t.target = 1 - (1-t.gain)*l.release
	// Unmixing amplifies the microphones' own noise, so the gain often falls in a pause. It returns
	// as fast as they rise, since a slow release would swallow the start of the next word.
	if room := steerRatio * micEnergy; room > t.target*t.target*last {
		t.target = math.Sqrt(room / larger(room, last))
	}
	if t.target > nearlyOne {
		t.target = 1
	}
	if t.level > steerRatio*micLevel && micLevel > 0 {
		t.target = min(t.target, math.Sqrt(steerRatio*micLevel/t.level))
	}
	t.slope = (t.target - t.gain) / float64(l.size)
}

// share is how much of the remaining budget one sample may take. It lets a lone impulse through.
const share = 0.5

// apply limits samples, which lie within one cell.
func (t *track) apply(l *Limiter, samples []float32) {
	ceiling := peakRatio * l.peak * l.peak
	for {
		if samples = samples[t.pass(samples, ceiling):]; len(samples) == 0 {
			return
		}
		if !t.exact {
			more := larger(0, l.budget(t.index)-t.budget)
			t.budget, t.left, t.exact = t.budget+more, t.left+more, true
			continue
		}
		// Lower the gain just enough and hold it there, so that the wave bends but does not jump.
		x := float64(samples[0])
		y := math.Copysign(math.Sqrt(min(share*t.left, ceiling)), x)
		t.gain, t.slope, t.raw, t.left = y/x, 0, t.raw+x*x, t.left-y*y
		samples[0], samples = float32(y), samples[1:]
	}
}

// pass applies the planned gain up to the first sample that is too large, and returns its index.
func (t *track) pass(samples []float32, ceiling float64) int {
	gain, slope, raw, left := t.gain, t.slope, t.raw, t.left
	i := 0
	for ; i < len(samples); i++ {
		x := float64(samples[i])
		y := (gain + slope) * x
		if y*y > share*left || y*y > ceiling {
			break
		}
		gain, raw, left = gain+slope, raw+x*x, left-y*y
		samples[i] = float32(y)
	}
	t.gain, t.raw, t.left = gain, raw, left
	return i
}
