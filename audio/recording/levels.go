package recording

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// cellsPerSecond is how often a level is taken.
const cellsPerSecond = 50

// levels holds a signal's RMS in each cell, in whole dB above levelZero. Digital silence is 0.
// An hour takes 180 kB.
type levels []uint8

const levelZero = -200 // dB.

func levelOf(meanSquare float64) uint8 {
	return uint8(max(0, min(math.MaxUint8, math.Round(10*math.Log10(meanSquare)-levelZero))))
}

func rmsOf(level uint8) float32 {
	return float32(math.Exp((float64(level) + levelZero) * (math.Ln10 / 20)))
}

// between returns the cells from one time to another, in seconds, as far as there are any.
func (l levels) between(from, to float64) levels {
	first := max(0, min(len(l), int(from*cellsPerSecond)))
	return l[first:max(first, min(len(l), int(to*cellsPerSecond)))]
}

// quantile returns the level that a share of the cells lie under, or 0 if there are none.
func (l levels) quantile(share float64) int {
	var counts [math.MaxUint8 + 1]int
	for _, level := range l {
		counts[level]++
	}
	below := 0
	for level, count := range counts {
		below += count
		if count > 0 && float64(below) >= share*float64(len(l)) {
			return level
		}
	}
	return 0
}

// changes writes how the level changes into each cell from the given one. That follows the syllables,
// whatever the gain and the microphone's tone.
func (l levels) changes(dst []float32, from int) {
	const most = 6 // dB, so that the edges of a gate count no more than a word does.
	clear(dst)
	for i := max(1, from); i < min(len(l), from+len(dst)); i++ {
		dst[i-from] = float32(max(-most, min(most, int(l[i])-int(l[i-1]))))
	}
}

// find returns the cell from which l changes most like excerpt does.
func (l levels) find(excerpt []float32) (best int) {
	const batch = 4096
	stretch, scores := make([]float32, batch+len(excerpt)-1), make([]float32, batch)
	var highest float32
	for from := -len(excerpt) / 2; from < len(l); from += batch {
		l.changes(stretch, from)
		for i := range scores {
			scores[i] = vec.Dot(excerpt, stretch[i:])
		}
		if score := slices.Max(scores); score > highest {
			best, highest = from+slices.Index(scores, score), score
		}
	}
	return best
}

// follows returns how the changes of another level correlate with l's, for each number of cells that it is late.
func (l levels) follows(other levels, lags int) []float64 {
	const batch = 4096
	x, y, scores := make([]float32, batch), make([]float32, batch+lags), make([]float64, lags)
	var xEnergy, yEnergy float64
	for from := 0; from < min(len(l), len(other)); from += batch {
		l.changes(x, from)
		other.changes(y, from)
		for lag := range scores {
			scores[lag] += float64(vec.Dot(x, y[lag:]))
		}
		xEnergy, yEnergy = xEnergy+float64(vec.Dot(x, x)), yEnergy+float64(vec.Dot(y[:batch], y))
	}
	for lag := range scores {
		scores[lag] /= max(1, math.Sqrt(xEnergy*yEnergy))
	}
	return scores
}

// emphasise differentiates x, which removes DC and flattens speech. It returns x's last sample, which
// the next call takes as previous.
func emphasise(x []float32, previous float32) float32 {
	for i, v := range x {
		x[i], previous = v-previous, v
	}
	return previous
}

// muteGarbage silences samples that are not finite, or so large that a transform of them would overflow.
func muteGarbage(x []float32) {
	const most = 1e6
	if vec.Peak(x) < most {
		return
	}
	for i, v := range x {
		if !(max(v, -v) < most) {
			x[i] = 0
		}
	}
}
