package iva

import (
	"slices"

	"github.com/demix-audio/demix/internal/binwise"
)

const (
	// hopRatio is how much more power another microphone needs to take over a track: 3 dB.
	hopRatio = 2

	// closeRatio is how much more power a close microphone gets than any other: 4.5 dB. It is measured
	// below closeHz, where a head or a housing casts no shadow.
	closeRatio = 2.8
	closeHz    = 1000
)

// A seat is what the roster knows of one row.
type seat struct {
	talker     bool // The row has been heard to hold a talker of its own.
	track, mic int  // Where it plays, and the microphone that it sounds like.
}

// A roster gives each row its track and its microphone.
type roster struct {
	seats  []seat
	tracks int
}

// add seats one more row on the first free track.
func (r *roster) add() {
	track := 0
	for r.rowOn(track) >= 0 {
		track++
	}
	r.seats = append(r.seats, seat{track: track, mic: -1})
}

func (r *roster) rowOn(track int) int {
	return slices.IndexFunc(r.seats, func(s seat) bool { return s.track == track })
}

func (r *roster) talkers() (rows set) {
	for k, s := range r.seats {
		if s.talker {
			rows |= 1 << k
		}
	}
	return rows
}

// confirm marks a row as a talker. One with a close microphone moves to the track of that number,
// unless another talker has it.
func (r *roster) confirm(m *model, k int) {
	s := &r.seats[k]
	s.talker = true
	power := imagePower(m, k, m.spectra.tileAt(100), m.spectra.tileAt(closeHz))
	mic := slices.Index(power, slices.Max(power))
	for other, p := range power {
		if other != mic && closeRatio*p > power[mic] {
			return
		}
	}
	if holder := r.rowOn(mic); mic < r.tracks && (holder < 0 || !r.seats[holder].talker) {
		if holder >= 0 {
			r.seats[holder].track = s.track
		}
		s.track = mic
	}
}

// chooseMic gives row k the microphone that hears it loudest. Once it is firm, the choice stands
// unless another is much louder. It reports whether the choice changed.
func (r *roster) chooseMic(m *model, k int, firm bool) bool {
	s := &r.seats[k]
	power := imagePower(m, k, m.spectra.tileAt(60), m.w.Tiles)
	ratio := float32(1.12)
	if firm {
		ratio = hopRatio
	}
	loudest := slices.Max(power)
	if s.mic >= 0 && m.spectra.mics.has(s.mic) && ratio*power[s.mic] >= loudest {
		return false
	}
	s.mic = max(0, slices.Index(power, loudest))
	return true
}

// imagePower returns the power of row k at each microphone, over a range of tiles.
func imagePower(m *model, k, from, to int) []float32 {
	power := make([]float32, m.w.Cols)
	own := binwise.NewMatrix(1, 1)
	stride := max(1, (to-from)/256)
	for tile := from; tile < to; tile += stride {
		m.solver.sandwich(own, m.w.Tile(tile).Row(k), m.c.Tile(tile))
		for mic := range power {
			gain := m.b.Tile(tile).At(k, mic)
			for l := range binwise.Bins {
				power[mic] += own.Data[l] * squared(complex(gain[l], gain[binwise.Bins+l]))
			}
		}
	}
	return power
}
