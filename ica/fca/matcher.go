package fca

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A matcher pairs the linear filter's outputs with the tracks, by the correlation of their waveforms.
type matcher struct {
	tracks int
	order  []int // [output]: its track.
	ticks  int   // Compared since the outputs last meant something else, up to the memory.
	sure   bool  // Enough of those lie behind order.

	signals audio.Block // A tick of the tracks, then of the outputs,
	latest  []float64   // the energy of each in it,
	energy  []float64   // and the mean of that.

	cross, score []float64 // [output][track]
	solver       assign.Solver
}

func newMatcher(tracks, outputs int) *matcher {
	m := &matcher{
		tracks: tracks, signals: make(audio.Block, tracks+outputs), latest: make([]float64, tracks+outputs), energy: make([]float64, tracks+outputs),
		cross: make([]float64, outputs*tracks), score: make([]float64, outputs*tracks),
	}
	m.order = slices.Clone(m.solver.Best(m.score, outputs, tracks)) // It allocates only the first time.
	return m
}

// compare takes in the signals. It returns the energy of the differences between the pairs.
func (m *matcher) compare() (miss float64) {
	for i, x := range m.signals {
		m.latest[i] = float64(vec.Dot(x, x))
	}
	if slices.Max(m.latest[:m.tracks]) == 0 || slices.Max(m.latest[m.tracks:]) == 0 {
		return 0
	}
	m.ticks = min(m.ticks+1, turnSeconds*ticksPerSecond)
	rate := 1 / float64(m.ticks)
	for i, own := range m.latest {
		miss, m.energy[i] = miss+own, m.energy[i]+rate*(own-m.energy[i])
	}
	for i := range m.cross {
		k, track := i/m.tracks, i%m.tracks
		product := float64(vec.Dot(m.signals[m.tracks+k], m.signals[track]))
		m.cross[i] += rate * (product - m.cross[i])
		if m.order[k] == track {
			miss -= 2 * product
		}
	}
	return miss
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
		m.score[i] = math.Abs(cross)/math.Sqrt(m.energy[m.tracks+k]*m.energy[track]+1e-30) - firstFree*float64(track)
		if playing && m.order[k] == track && m.loud(k) {
			m.score[i] += loyalty * float64(m.ticks) / (turnSeconds * ticksPerSecond)
		}
		if slices.ContainsFunc(placed, func(src *source) bool { return src.state == talker && src.closeMic == mics[k] && src.track == track }) {
			m.score[i] += ownership
		}
	}
	copy(m.order, m.solver.Best(m.score, len(m.order), m.tracks))
	m.sure = m.ticks > wordSeconds*ticksPerSecond
}

// loud reports whether an output has lately been within 14 dB of the loudest.
func (m *matcher) loud(output int) bool {
	return m.energy[m.tracks+output] > slices.Max(m.energy[m.tracks:])/25
}

func (m *matcher) reset() {
	m.ticks, m.sure = 0, false
	clear(m.energy)
	clear(m.cross)
}
