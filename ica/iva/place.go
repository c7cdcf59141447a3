package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// place settles each playing row's track and microphone, by where the row is heard.
func (a *assignment) place(m *model) {
	for k := range a.where(func(s *role) bool { return s.track >= 0 }).all() {
		a.chooseMic(m, k)
		if s := &a.roles[k]; s.age <= newSeconds {
			s.close = closeMic(m, a.foldedInto(k))
			a.number(s)
		}
	}
}

// number moves a role that has a close microphone to the track of that number, unless the holder is
// settled there or has the better claim.
func (a *assignment) number(s *role) {
	if s.close < 0 || s.close >= a.tracks {
		return
	}
	if k := a.rowOn(s.close); k >= 0 {
		holder := &a.roles[k]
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

// chooseMic gives row k the microphone that hears it loudest, unless its present one is nearly as loud, or
// its track is pinned to one.
func (a *assignment) chooseMic(m *model, k int) {
	const mostTiles = 128
	s, power := &a.roles[k], make([]float32, m.w.Cols)
	if pin := a.pin(s.track); pin >= 0 && m.spectra.mics.has(pin) {
		s.mic = pin
		return
	}
	top := m.spectra.core
	for tile := m.spectra.tileAt(60); tile < top; tile += max(1, top/mostTiles) {
		addImage(power, m, a.foldedInto(k), tile)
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

// pin returns the microphone that a track is pinned to, or -1.
func (a *assignment) pin(track int) int {
	if track < 0 || track >= len(a.pins) {
		return -1
	}
	return a.pins[track]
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
