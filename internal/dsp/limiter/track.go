package limiter

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A track holds the limiter's state for one track.
type track struct {
	index int
	level float64   // Smoothed energy, before limiting.
	debts []float64 // [mic]: the most by which any stretch up to now has overspent against it.
	owes  bool      // Some debt is over zero.

	rested int  // Cells in a row that have had no level, debt or gain to follow.
	asleep bool // It has missed some since.

	gain, slope, target float64 // The gain moves by slope each frame, to reach target as the cell ends.

	// The present cell.
	input        []float32 // So far, unless it came in one piece.
	raw          float64   // Its energy before limiting, once it is complete. Until then, about that so far.
	budget, left float64   // The energy that is allowed, and what the guard has left of that.
	exact        bool      // The budget is more than a lower bound.
	changed      bool      // Some gain was not 1.
	guarded      bool      // The guard is looking at each sample. Until it has to, left is not kept up.
}

// account closes the last cell's books. The debts then give a lower bound on the present cell's
// budget, which is far quicker to find than the budget and nearly always enough.
func (t *track) account(last, present *cell) {
	spent := t.raw
	if t.changed {
		spent = t.budget - t.left
	}
	last.spent[t.index] = spent
	t.budget = windowRatio * present.most
	if t.owes || spent > windowRatio*last.least {
		t.budget, t.owes = 0, false
		for m, debt := range t.debts {
			t.debts[m] = larger(0, debt+spent-windowRatio*last.energy[m])
			t.budget = larger(t.budget, windowRatio*present.energy[m]-t.debts[m])
			t.owes = t.owes || t.debts[m] > 0
		}
	}
	t.left, t.exact, t.input = t.budget, false, t.input[:0]
}

// steer plans the gain for the present cell, given the loudest microphone's level and its energy
// in that cell.
func (t *track) steer(l *Limiter, micLevel, micEnergy float64) {
	const nearlyOne = 0.999
	last := t.raw
	t.level, t.raw = decayed(t.level, l.decay)+last, 0
	t.rested = min(t.rested, l.window) + 1
	if t.level > 0 || t.owes || t.gain != 1 || t.changed {
		t.rested = 0
	}
	if t.slope > 0 && t.target == 1 {
		t.gain = 1 // Drops the rounding of the ramp.
	}
	if t.gain == 1 && t.level <= steerRatio*micLevel {
		t.target, t.slope, t.changed, t.guarded = 1, 0, false, false
		return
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
	t.changed, t.guarded = t.gain != 1 || t.slope != 0, true
}

// share is how much of the remaining budget one sample may take. It lets a lone impulse through.
const share = 0.5

// apply limits samples, which lie within one cell.
func (t *track) apply(l *Limiter, samples []float32) {
	ceiling, earlier := peakRatio*l.peak*l.peak, t.input
	peak := t.measure(samples)
	if !t.guarded {
		const rounding = 1.01
		if peak == 0 || peak*peak <= ceiling && peak*peak <= share*(t.budget-rounding*t.raw) {
			return
		}
		t.guarded = true
		t.pass(earlier, ceiling)
	}
	t.guard(l, samples, ceiling)
}

// measure takes in samples before they are limited, and returns their peak. A cell's energy is summed in
// one piece, so that its rounding does not depend on how the audio arrived.
func (t *track) measure(samples []float32) float64 {
	peak, energy := vec.Measure(samples)
	t.raw += float64(energy)
	if len(samples) < cap(t.input) {
		t.input = append(t.input, samples...)
		if len(t.input) == cap(t.input) {
			_, energy = vec.Measure(t.input)
			t.raw = float64(energy)
		}
	}
	return float64(peak)
}

// guard applies the planned gain, or less where a sample is too large.
func (t *track) guard(l *Limiter, samples []float32, ceiling float64) {
	for {
		samples = samples[t.pass(samples, ceiling):]
		if len(samples) == 0 {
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
		t.gain, t.slope, t.left, t.changed = y/x, 0, t.left-y*y, true
		samples[0], samples = float32(y), samples[1:]
	}
}

// pass applies the planned gain up to the first sample that is too large, and returns its index.
func (t *track) pass(samples []float32, ceiling float64) int {
	gain, slope, left := t.gain, t.slope, t.left
	i := 0
	for ; i < len(samples); i++ {
		x := float64(samples[i])
		y := (gain + slope) * x
		if y*y > share*left || y*y > ceiling {
			break
		}
		gain, left = gain+slope, left-y*y
		samples[i] = float32(y)
	}
	t.gain, t.left = gain, left
	return i
}
