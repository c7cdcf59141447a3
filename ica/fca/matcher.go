package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/dsp/assign"
)

// A matcher pairs the linear filter's outputs with the tracks, by the correlation of their envelopes.
type matcher struct {
	tracks int
	order  []int // [output]: its track.
	ticks  int   // Compared since the outputs last meant something else, up to the memory.
	sure   bool  // Enough of those lie behind order.

	// The tracks, then the outputs.
	amplitude, mean, variance []float64

	cross, score []float64 // [output][track]
	solver       assign.Solver
}

func newMatcher(tracks, outputs int) *matcher {
	all := tracks + outputs
	m := &matcher{
		tracks: tracks, amplitude: make([]float64, all), mean: make([]float64, all), variance: make([]float64, all),
		cross: make([]float64, outputs*tracks), score: make([]float64, outputs*tracks),
	}
	m.order = slices.Clone(m.solver.Best(m.score, outputs, tracks)) // It allocates only the first time.
	return m
}

// compare takes in a tick, once amplitude has been filled.
func (m *matcher) compare() {
	m.ticks = min(m.ticks+1, matchSeconds*ticksPerSecond)
	rate := 1 / float64(m.ticks)
	for i := range m.amplitude {
		m.mean[i] += rate * (m.amplitude[i] - m.mean[i])
		m.amplitude[i] -= m.mean[i]
		m.variance[i] += rate * (m.amplitude[i]*m.amplitude[i] - m.variance[i])
	}
	for i := range m.cross {
		m.cross[i] += rate * (m.amplitude[m.tracks+i/m.tracks]*m.amplitude[i%m.tracks] - m.cross[i])
	}
}

// match sets order. mics marks the silent outputs with -1. Outputs that are being heard keep their tracks, and one
// that sounds like someone's own microphone goes to theirs.
func (m *matcher) match(mics []int, placed []*source, playing bool) {
	const loyalty, ownership, firstFree = 2, 5, 1e-3
	for i, cross := range m.cross {
		k, track := i/m.tracks, i%m.tracks
		m.score[i] = 0
		if mics[k] < 0 {
			continue
		}
		m.score[i] = max(0, cross)/math.Sqrt(m.variance[m.tracks+k]*m.variance[track]+1e-30) - firstFree*float64(track)
		if playing && m.order[k] == track && m.loud(k) {
			m.score[i] += loyalty
		}
		if slices.ContainsFunc(placed, func(src *source) bool { return src.closeMic == mics[k] && src.track == track }) {
			m.score[i] += ownership
		}
	}
	copy(m.order, m.solver.Best(m.score, len(m.order), m.tracks))
	m.sure = m.ticks > sureSeconds*ticksPerSecond
}

// loud reports whether an output has lately been within 14 dB of the loudest.
func (m *matcher) loud(output int) bool {
	return m.mean[m.tracks+output] > slices.Max(m.mean[m.tracks:])/5
}

func (m *matcher) reset() {
	m.ticks, m.sure = 0, false
	clear(m.mean)
	clear(m.variance)
	clear(m.cross)
}
