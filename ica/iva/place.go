package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/binwise"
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
		if r.seats[k].age <= newSeconds {
			r.number(m, k)
		}
		r.chooseMic(m, k)
	}
}

// number moves a row that has a close microphone to the track of that number, unless a settled talker
// has it.
func (r *roster) number(m *model, k int) {
	share := make([]float32, m.w.Cols)
	image := make([]float32, m.w.Cols)
	for tile := m.spectra.tileAt(130); tile < m.spectra.tileAt(closeHz); tile++ {
		clear(image)
		total := addImage(image, m, r.guests(k), tile)
		for mic, p := range image {
			share[mic] += p / (total + silence) // So that no single resonance decides.
		}
	}
	mic := slices.Index(share, slices.Max(share))
	for other, p := range share {
		if other != mic && !(mic >= 0 && closeRatio*p < share[mic]) {
			return
		}
	}
	if holder := r.rowOn(mic); mic < r.tracks && (holder < 0 || r.seats[holder].age <= newSeconds) {
		if holder >= 0 {
			r.seats[holder].track = r.seats[k].track
		}
		r.seats[k].track = mic
	}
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
