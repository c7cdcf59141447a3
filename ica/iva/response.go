package iva

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A band is the part of a filter that is fitted in one go. It fades in and out over some tiles, since a
// sharp edge would ring for longer than the look-ahead.
type band struct {
	rising, full, falling, end int // Tiles.
}

// bands returns the core's and the treble's, which add up to all that is modelled. The stream is factor times as fast as the model.
func (s *spectra) bands(factor int) (core, treble band) {
	edge, top := s.tileAt(edgeHz), s.tiles
	if s.core == top {
		return band{0, 0, top, top}, band{}
	}
	treble = band{s.core - edge, s.core, top, top}
	if top < factor*s.tileAt(float64(s.rate)) {
		treble.falling -= edge
	}
	return band{0, 0, treble.rising, treble.full}, treble
}

func (b band) share(tile int) float32 {
	return rise(tile, b.rising, b.full) * (1 - rise(tile, b.falling, b.end))
}

func rise(tile, from, to int) float32 {
	switch {
	case tile < from:
		return 0
	case tile >= to:
		return 1
	}
	return float32(1-math.Cos(math.Pi*(float64(tile-from)+0.5)/float64(to-from))) / 2
}

// An image is some rows together, as one microphone hears them.
type image struct {
	rows set
	mic  int
}

// A responder makes a track's taps at the stream's own rate. It keeps the treble's, which seldom change.
type responder struct {
	*transform
	lookAhead, mostTaps, factor int
	core, treble                fitter
	kept                        [maxRows]keptTreble // [track]
}

type keptTreble struct {
	image
	edition int
	taps    audio.Block // [mic]
}

func newResponder(p plan) responder {
	shared := new(problem)
	return responder{lookAhead: p.shape.LookAhead, mostTaps: p.shape.Taps, factor: p.factor, core: fitter{problem: shared}, treble: fitter{problem: shared}}
}

// respond sets a track's taps, which are empty, for each microphone in use.
func (r *responder) respond(taps [][]float32, m *model, track int, heard image, settled bool) {
	s, kept := m.spectra, &r.kept[track]
	if r.transform == nil || r.size != r.factor*s.size {
		r.transform = newTransform(r.factor * s.size)
	}
	ahead := min(r.lookAhead, r.size/4)
	core, treble := s.bands(r.factor)
	if treble.end > 0 && (kept.image != heard || kept.edition != m.treble.edition) {
		kept.image, kept.edition, kept.taps = heard, m.treble.edition, resized(kept.taps, len(taps))
		r.treble.fit(m, heard, treble, ahead/r.factor, false)
		for mic := range s.mics.all() {
			kept.taps[mic] = r.response(kept.taps[mic], &r.treble, mic, ahead)
		}
	}
	r.core.fit(m, heard, core, ahead/r.factor, settled)
	for mic := range s.mics.all() {
		taps[mic] = r.response(taps[mic], &r.core, mic, ahead)
		if treble.end > 0 {
			vec.MulAdd(taps[mic][:min(len(taps[mic]), len(kept.taps[mic]))], kept.taps[mic], 1)
		}
	}
}

// response returns a fit's taps for one microphone, in the storage of taps. So many may come before the present.
func (r *responder) response(taps []float32, f *fitter, mic, ahead int) []float32 {
	re, im := f.spectrum(mic)
	if len(re) < len(r.re) {
		im[0] = 0 // It holds a lower Nyquist frequency.
	}
	clear(r.re[copy(r.re, re):])
	clear(r.im[copy(r.im, im):])
	r.inverse()
	taps = slices.Grow(taps[:0], r.mostTaps)[:r.lookAhead+tail(r.size)]
	clear(taps[:r.lookAhead-ahead])
	vec.Scale(taps[r.lookAhead-ahead:r.lookAhead], r.signal[r.size-ahead:], 1/float32(r.size))
	vec.Scale(taps[r.lookAhead:], r.signal, 1/float32(r.size))
	return taps
}
