package iva

import "github.com/demix-audio/demix/stream/engine"

// settledAge is the age of a model, in seconds, from which its filters change little.
const settledAge = 8

// A designer turns the model into a filter for each track.
type designer struct {
	lookAhead int
	fitter    fitter
	filter    engine.Filter
}

func newDesigner(p plan) designer {
	d := designer{lookAhead: p.shape.LookAhead}
	for range p.spec.Tracks {
		d.filter.Taps = append(d.filter.Taps, make([][]float32, p.spec.Mics))
	}
	return d
}

func (d *designer) design(m *model, r *roster, age float64) *engine.Filter {
	r.place(m)
	d.filter.Settled = age > settledAge
	for track, taps := range d.filter.Taps {
		for mic := range taps {
			taps[mic] = taps[mic][:0]
		}
		k := r.rowOn(track)
		if k < 0 {
			continue
		}
		rows, mic := r.guests(k), r.seats[k].mic
		switch {
		case rows.len() == m.rows && len(d.filter.Taps) > 1:
			// Nothing sounds more like a lone talker than their microphone.
			taps[mic] = d.impulse(taps[mic], 1)
		case m.instant.holds:
			for from := range m.spectra.mics.all() {
				taps[from] = d.impulse(taps[from], m.instant.gain(rows, from, mic))
			}
		default:
			d.fitter.fit(m, rows, mic, min(d.lookAhead, m.spectra.size/4), d.filter.Settled)
			for from := range m.spectra.mics.all() {
				taps[from] = d.fitter.response(taps[from], from, d.lookAhead)
			}
		}
	}
	return &d.filter
}

// impulse returns a response that only scales, in the storage of taps.
func (d *designer) impulse(taps []float32, gain float32) []float32 {
	taps = resized(taps, d.lookAhead+1)
	clear(taps)
	taps[d.lookAhead] = gain
	return taps
}
