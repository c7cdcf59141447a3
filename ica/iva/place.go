package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// newSeconds is how long a new talker's track and microphone are provisional.
	newSeconds = 3.5

	// Another microphone takes over a track with this much more power: 0.5 dB at first, then 3 dB.
	newHopRatio, hopRatio = 1.12, 2

	// A close microphone gets closeRatio times the power of any other: 4.8 dB. That is measured below
	// closeHz, where a head or a housing casts no shadow.
	closeRatio, closeHz = 3, 700
)

// place settles each playing row's track and microphone, by where the row is heard.
func (r *roster) place(m *model) {
	for k := range r.where(func(s *seat) bool { return s.track >= 0 }).all() {
		r.chooseMic(m, k)
		if s := &r.seats[k]; s.age <= newSeconds {
			s.close = closeMic(m, r.guests(k))
			r.number(s)
		}
	}
}

// number moves a seat that has a close microphone to the track of that number, unless the holder is
// settled there or has the better claim.
func (r *roster) number(s *seat) {
	if s.close < 0 || s.close >= r.tracks {
		return
	}
	if k := r.rowOn(s.close); k >= 0 {
		holder := &r.seats[k]
		if holder.age > newSeconds || holder.close == s.close && holder.level >= s.level {
			return
		}
		holder.track = s.track
	}
	s.track = s.close
}

// closeMic returns the microphone that is close to the talker in some rows, or -1.
func closeMic(m *model, rows set) int {
	share, image := make([]float32, m.w.Cols), make([]float32, m.w.Cols)
	for tile := m.spectra.tileAt(130); tile < m.spectra.tileAt(closeHz); tile++ {
		clear(image)
		total := addImage(image, m, rows, tile)
		vec.MulAdd(share, image, 1/(total+silence)) // So that no single resonance decides.
	}
	sorted := slices.Sorted(slices.Values(share))
	if most, next := sorted[len(sorted)-1], sorted[len(sorted)-2]; most > closeRatio*next {
		return slices.Index(share, most)
	}
	return -1
}

// chooseMic gives row k the microphone that hears it loudest, unless its present one is nearly as loud.
func (r *roster) chooseMic(m *model, k int) {
	const mostTiles = 128
	s, power := &r.seats[k], make([]float32, m.w.Cols)
	top := m.spectra.tileAt(8000)
	for tile := m.spectra.tileAt(60); tile < top; tile += max(1, top/mostTiles) {
		addImage(power, m, r.guests(k), tile)
	}
	ratio := float32(newHopRatio)
	if s.age > newSeconds {
		ratio = hopRatio
	}
	loudest := m.spectra.mics.nth(0)
	for mic := range m.spectra.mics.all() {
		if power[mic] > power[loudest] {
			loudest = mic
		}
	}
	if s.mic < 0 || !m.spectra.mics.has(s.mic) || ratio*power[s.mic] < power[loudest] {
		s.mic = loudest
	}
}

// addImage adds the power of some rows in a tile to that of each microphone, and returns the total added.
func addImage(power []float32, m *model, rows set, tile int) (total float32) {
	own := m.solver.square.Shaped(1, 1)
	for k := range rows.all() {
		m.solver.sandwich(own, m.w.Tile(tile).Row(k), m.c.Tile(tile))
		for mic := range power {
			gain, sum := m.b.Tile(tile).At(k, mic), float32(0)
			for l := range binwise.Bins {
				sum += own.Data[l] * powerIn(gain, l)
			}
			power[mic] += sum
			total += sum
		}
	}
	return total
}
