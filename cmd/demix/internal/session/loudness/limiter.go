package loudness

import (
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// ceilingDB leaves 0.5 dB under -1 dB, for meters that interpolate otherwise and for the gain's own movement.
	ceilingDB = -1.5

	// The gain moves in a straight line through each cell: down by at most attackDB, and up by at most releaseDB.
	cellsPerSecond      = 500
	attackDB, releaseDB = 1, 0.15
	aheadCells          = 64

	// Peaks between samples are looked for at this many places, unless the samples are under half of the ceiling.
	phases, taps = 8, 48
)

// A limiter holds a sound's true peaks under the ceiling, and changes nothing that is not near one.
type limiter struct {
	cell    int // Frames.
	sincs   resample.Sincs
	between []float32
	gains   []float32 // At the start of each cell.
	gain    float32   // At the start of the next call, or 0 before the first.
}

func newLimiter(rate int) *limiter {
	cell := rate / cellsPerSecond
	return &limiter{cell: cell, sincs: resample.NewSincs(taps, phases, 1), between: make([]float32, cell+1)}
}

// margins returns the frames that limit needs on each side.
func (l *limiter) margins() (before, after int) { return taps / 2, aheadCells*l.cell + taps/2 }

// limit takes the next whole cells between their margins, limits them in place, and returns them.
func (l *limiter) limit(padded []float32) []float32 {
	before, after := l.margins()
	samples := padded[before : len(padded)-after]
	ceiling, attack, release := float32(fromDB(ceilingDB)), float32(fromDB(attackDB)), float32(fromDB(releaseDB))
	l.gains = append(l.gains[:0], 1)
	for c := range len(samples)/l.cell + aheadCells {
		allowed := ceiling / max(ceiling, l.peak(padded[c*l.cell:][:l.cell+taps], ceiling/2))
		l.gains[c] = min(l.gains[c], allowed)
		l.gains = append(l.gains, allowed)
	}
	for c := len(l.gains) - 2; c >= 0; c-- {
		l.gains[c] = min(l.gains[c], attack*l.gains[c+1])
	}
	if l.gain == 0 {
		l.gain = l.gains[0]
	}
	for c := range len(samples) / l.cell {
		next := min(l.gains[c+1], release*l.gain)
		ramp(samples[c*l.cell:][:l.cell], l.gain, next)
		l.gain = next
	}
	return samples
}

// peak takes a cell with half of the taps on each side. It need not be exact under the given level.
func (l *limiter) peak(padded []float32, harmless float32) float32 {
	peak := vec.Peak(padded[taps/2-1:][:l.cell+2])
	for phase := 1; phase < phases && peak > harmless; phase++ {
		clear(l.between)
		vec.FIR(l.between, padded, l.sincs.At(phase))
		peak = max(peak, vec.Peak(l.between))
	}
	return peak
}

// ramp scales samples by a gain that goes from one value to another.
func ramp(samples []float32, from, to float32) {
	if from == to {
		vec.Scale(samples, samples, from)
		return
	}
	slope := (to - from) / float32(len(samples))
	for i := range samples {
		samples[i] *= from + slope*float32(i)
	}
}
