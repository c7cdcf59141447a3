package limiter

import "math"

// A track holds the limiter's state for one track.
type track struct {
	spent []float64 // [age in cells]: energy played in each open window, before this cell.
	level float64   // Smoothed energy, before limiting.

	gain, slope, target float64 // The gain moves by slope each frame, to reach target as the cell ends.
	budget, left        float64 // Energy allowed in this cell, and what remains of it.
	ceiling             float64 // Energy allowed in one sample.
	raw                 float64 // Energy in this cell so far, before limiting.
}

// startCell closes the last cell's books, when the microphones were at micLevel, and plans the next.
func (t *track) startCell(l *Limiter, micLevel, assumed float64) {
	t.level = decayed(t.level, l.decay) + t.raw
	copy(t.spent[1:], t.spent)
	room := windowRatio * l.allowed[0]
	for age := 1; age < len(t.spent); age++ {
		t.spent[age] += t.budget - t.left
		if left := windowRatio*l.allowed[age] - t.spent[age]; left < room {
			room = left
		}
	}
	t.budget = max(0, room+windowRatio*assumed)
	t.ceiling = peakRatio * l.peak * l.peak
	t.raw, t.left = 0, t.budget

	const nearlyOne = 0.999
	if t.slope > 0 && t.target == 1 {
		t.gain = 1 // Drops the rounding of the ramp.
	}
	t.target = 1 - (1-t.gain)*l.release
	if t.target > nearlyOne {
		t.target = 1
	}
	if t.level > steerRatio*micLevel && micLevel > 0 {
		t.target = min(t.target, math.Sqrt(steerRatio*micLevel/t.level))
	}
	t.slope = (t.target - t.gain) / float64(l.cell)
}

// apply limits samples, which lie within one cell. The guard lowers the gain just enough and holds
// it there, so the wave bends but does not jump.
func (t *track) apply(samples []float32) {
	const share = 0.5 // Of the remaining budget, for one sample. It lets a lone impulse through.
	gain, slope, raw, left, ceiling := t.gain, t.slope, t.raw, t.left, t.ceiling
	for i, sample := range samples {
		x := float64(sample)
		gain += slope
		y := gain * x
		if limit := share * left; y*y > limit || y*y > ceiling {
			y = math.Copysign(math.Sqrt(min(limit, ceiling)), x)
			gain, slope = y/x, 0
		}
		raw += x * x
		left -= y * y
		samples[i] = float32(y)
	}
	t.gain, t.slope, t.raw, t.left = gain, slope, raw, left
}
