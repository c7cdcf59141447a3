package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/stream/engine"
)

// A design is a filter with its description.
type design struct {
	engine.Filter
	Fit
}

// A designer turns the model into a filter for each track. A big job takes it several steps.
type designer struct {
	lookAhead int
	budget    float64 // For one step, in the units of fitsPerSecond.
	pending   set     // Tracks.
	responder responder
	filter    design
}

func newDesigner(p plan) designer {
	d := designer{lookAhead: p.shape.LookAhead, budget: fitsPerSecond * float64(p.spec.Step) / float64(p.spec.Rate)}
	d.responder = newResponder(p)
	if p.spec.Offline {
		d.budget = math.Inf(1)
	}
	for range p.spec.Tracks {
		d.filter.Taps = append(d.filter.Taps, make([][]float32, p.spec.Mics))
		d.filter.Mics = append(d.filter.Mics, -1)
	}
	return d
}

// begin asks for new filters, after an update of the model.
func (d *designer) begin(settled bool, misfit, hindsight float64) {
	d.filter.Misfit, d.filter.Hindsight = misfit, hindsight
	d.pending, d.filter.Settled = firstOf(len(d.filter.Taps)), settled
}

// work spends one step on the pending tracks, and returns the filter if that completes it. If the step
// has updated the model too, that counts as one fit.
func (d *designer) work(m *model, a *assignment, updated bool) *design {
	cost := float64(2 * binwise.Bins * m.spectra.core * m.w.Cols)
	fits := max(1, d.budget/cost)
	if updated {
		fits--
	}
	for track := range d.pending.all() {
		if fits < 1 {
			return nil
		}
		row := a.rowOn(track)
		d.filter.Mics[track] = -1
		if row >= 0 {
			d.filter.Mics[track] = a.roles[row].mic
		}
		if d.design(d.filter.Taps[track], m, a, row) {
			fits--
		}
		d.pending &^= 1 << track
	}
	return &d.filter
}

// design sets the responses of the track that has row k, if any, and reports whether that took a fit.
func (d *designer) design(taps [][]float32, m *model, a *assignment, k int) (fitted bool) {
	for mic := range taps {
		taps[mic] = taps[mic][:0]
	}
	if k < 0 {
		return false
	}
	switch rows, mic := a.foldedInto(k), a.roles[k].mic; {
	case rows.len() == m.rows && len(d.filter.Taps) > 1:
		// Nothing sounds more like a lone talker than their microphone.
		taps[mic] = d.impulse(taps[mic], 1)
	case m.instant.holds:
		for from := range m.spectra.mics.all() {
			taps[from] = d.impulse(taps[from], m.instant.gain(rows, from, mic))
		}
	default:
		d.responder.respond(taps, m, a.roles[k].track, image{rows, mic}, d.filter.Settled)
		return true
	}
	return false
}

// impulse returns a response that only scales, in the storage of taps.
func (d *designer) impulse(taps []float32, gain float32) []float32 {
	taps = resized(taps, d.lookAhead+1)
	clear(taps)
	taps[d.lookAhead] = gain
	return taps
}
