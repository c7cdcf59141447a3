package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A treble learns the tiles above the core, which are most of those at 48 kHz and hold little of the sound.
// The core has found out when each row sounds, so one pass does for many sweeps, and needs no aligning.
type treble struct {
	current bool    // It has been learned for the present rows.
	unheard float64 // Seconds of sound since.
	edition int     // How often it has been learned.
}

func (t *treble) due(age float64) bool {
	return !t.current || t.unheard >= min(trebleShare*age, longestInterval)
}

// learn follows a sweep.
func (t *treble) learn(m *model) {
	s, e := m.spectra, &m.envelopes
	t.current, t.unheard = !m.instant.holds, 0
	if m.instant.holds || s.core == s.tiles {
		return
	}
	t.edition++
	copy(e.weight, e.base)
	first := s.tileAt(guideHz)
	for tile := first; tile < s.core; tile++ {
		for k := range m.rows {
			vec.MulAdd(e.row(e.weight, k), e.at(tile, k), 1/(e.mean[tile*m.rows+k]*float32(s.core-first)))
		}
	}
	all, weights := e.divideEmphasis(), e.weight[:0]
	for row := range slices.Chunk(all, e.frames) {
		for slot := 0; slot < len(row); slot += s.stride {
			weights = append(weights, float32(s.stride)*row[slot]) // In place.
		}
	}
	for tile := s.core; tile < s.tiles; tile++ {
		binwise.Covariances(&m.weighted, s.high.Tile(tile-s.core).Slice(0, len(weights)/(m.rows+1)), weights)
		copy(m.noise.Tile(tile).Data, m.noise.Tile(tile-1).Data)
		copy(m.w.Tile(tile).Data, m.w.Tile(tile-1).Data)
		m.learnTile(tile, treblePasses)
	}
}
