package iva

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// An aligner keeps each talker in one row across frequency. A talker's share of the power rises and
// falls in all bands together. The aligner reorders single tiles to follow the bands around them and
// the talkers' TDOAs, and then runs of whole bands.
type aligner struct {
	rows, frames int

	edges   []int     // The first tile of each band, then the number of tiles.
	shares  []float32 // [tile][row][slot], each with a mean of 0 and a length of about 1.
	bands   []float32 // [band][row][slot]: the mean of its tiles' shares.
	centre  []float32 // [row][slot]
	scratch []float32
	score   []float64 // [place][present row]
	tdoas   tdoas
	guided  set // The rows that have a guide.
	matcher matcher
	runs    runs
}

// kinship is how much the likeness of two bands counts.
func kinship(g, h int) float32 { return 0.15 + 1/float32(1+(g-h)*(g-h)) }

func (a *aligner) align(m *model) {
	a.rows, a.frames = m.rows, m.envelopes.frames
	a.score = resized(a.score, a.rows*a.rows)
	a.findEdges(m.spectra)
	a.findShares(&m.envelopes)
	a.sumBands()
	a.tdoas.measure(m)
	a.guided = m.guides.match(m)
	// Downwards, so that a tile's harmonics are in order before it.
	for g := len(a.edges) - 2; g >= 0; g-- {
		a.findCentre(g)
		for tile := a.edges[g+1] - 1; tile >= a.edges[g]; tile-- {
			a.follow(m, tile)
		}
	}
	if m.anchored.len() < a.rows-1 && a.guided.len() < a.rows { // Anchors and guides know more than envelopes.
		a.sumBands()
		a.orderBands(m)
	}
}

func (a *aligner) findEdges(s *spectra) {
	a.edges = a.edges[:0]
	for tile := 0; tile < s.core; tile += max(1, s.tileAt(narrowestBandHz), int(bandShare*float64(tile))) {
		a.edges = append(a.edges, tile)
	}
	a.edges = append(a.edges, s.core)
}

// block returns [row][slot] for one tile or band.
func (a *aligner) block(x []float32, i int) []float32 { return x[i*a.rows*a.frames:][:a.rows*a.frames] }

func (a *aligner) row(block []float32, k int) []float32 { return block[k*a.frames:][:a.frames] }

func (a *aligner) findShares(e *envelopes) {
	s := e.spectra
	a.shares, a.scratch = resized(a.shares, s.core*a.rows*a.frames), resized(a.scratch, 2*a.frames)
	total, floor := a.row(a.scratch, 0), a.row(a.scratch, 1)
	for slot := range floor {
		floor[slot] = silence
	}
	for tile := range s.core {
		copy(total, floor)
		for k := range a.rows {
			vec.MulAdd(total, e.at(tile, k), 1)
		}
		shares := a.block(a.shares, tile)
		for k := range a.rows {
			share := a.row(shares, k)
			binwise.Ratio(share, e.at(tile, k), total)
			vec.MulAdd(share, s.valid, -vec.Dot(share, s.valid)/float32(s.count))
		}
		vec.Scale(shares, shares, sqrt(float32(a.rows)/(vec.Dot(shares, shares)+1e-12)))
	}
}

func (a *aligner) sumBands() {
	a.bands = resized(a.bands, (len(a.edges)-1)*a.rows*a.frames)
	clear(a.bands)
	for g, end := range a.edges[1:] {
		for tile := a.edges[g]; tile < end; tile++ {
			vec.MulAdd(a.block(a.bands, g), a.block(a.shares, tile), 1/float32(end-a.edges[g]))
		}
	}
}

// findCentre averages the bands as band g sees them.
func (a *aligner) findCentre(g int) {
	a.centre = resized(a.centre, a.rows*a.frames)
	clear(a.centre)
	var total float32
	for h := range len(a.edges) - 1 {
		vec.MulAdd(a.centre, a.block(a.bands, h), kinship(g, h))
		total += kinship(g, h)
	}
	vec.Scale(a.centre, a.centre, 1/total)
}

// follow reorders one tile by all that is known of the talkers.
func (a *aligner) follow(m *model, tile int) {
	centre := a.centre
	if tile < m.spectra.tileAt(harmonicHz) {
		a.scratch = append(a.scratch[:0], centre...)
		centre = a.scratch
		for n := 2; n <= lastHarmonic; n++ {
			for i := n * tile; i < n*tile+n; i++ {
				vec.MulAdd(centre, a.block(a.shares, i), 1/float32(n*(lastHarmonic-1)))
			}
		}
	}
	shares := a.block(a.shares, tile)
	for k := range a.rows {
		for j := range a.rows {
			a.score[k*a.rows+j] = float64(vec.Dot(a.row(centre, k), a.row(shares, j)))
		}
	}
	if expected, weight := a.tdoas.expect(m.spectra, tile); weight > 0 {
		a.scoreSteering(m, tile, expected, firstOf(a.rows), weight, 0.015)
	}
	if hz := middleHz(m.spectra, tile); a.guided != 0 && hz < tdoaHighHz {
		a.scoreSteering(m, tile, m.guides.expect(a.guided, hz), a.guided, guideWeight, 0.015)
	}
	if m.anchored != 0 {
		a.scoreSteering(m, tile, m.anchors.Tile(tile), m.anchored, anchorWeight, 0.003)
	}
	if order, gain := a.matcher.best(a.score, a.rows); gain > inertia {
		a.scratch = reorder(order, shares, a.frames, a.scratch)
		a.reorderTile(m, tile, order)
	}
}

// scoreSteering favours the order in which some rows point as expected. slack is the squared sine of an
// angle too small to mean anything.
func (a *aligner) scoreSteering(m *model, tile int, expected binwise.Matrix, rows set, weight float64, slack float32) {
	cosines := m.solver.square.Shaped(1, a.rows)
	for k := range rows.all() {
		binwise.MulH(cosines, expected.Row(k), m.b.Tile(tile).Slice(0, a.rows))
		for j := range a.rows {
			cell := cosines.At(0, j)[:]
			a.score[k*a.rows+j] -= weight * math.Log(float64(max(0, 1-vec.Dot(cell, cell)/binwise.Bins)+slack))
		}
	}
}

func (a *aligner) reorderTile(m *model, tile int, order []int) {
	width := len(m.w.Tile(tile).Row(0).Data)
	a.scratch = reorder(order, a.block(m.envelopes.power, tile), a.frames, a.scratch)
	a.scratch = reorder(order, m.w.Tile(tile).Data, width, a.scratch)
	a.scratch = reorder(order, m.b.Tile(tile).Data, width, a.scratch)
}

// orderBands reorders whole bands. The loudest part of each row stays where it is, so that no track
// changes its talker.
func (a *aligner) orderBands(m *model) {
	orders := a.runs.solve(len(a.edges)-1, a.rows, func(g, k, h, j int) float32 {
		return kinship(g, h) * vec.Dot(a.row(a.block(a.bands, g), k), a.row(a.block(a.bands, h), j))
	})
	clear(a.score)
	for g, order := range orders {
		for tile := a.edges[g]; tile < a.edges[g+1]; tile++ {
			for k, from := range order {
				a.score[from*a.rows+k] += float64(vec.Dot(m.envelopes.at(tile, from), m.spectra.valid))
			}
		}
	}
	names, _ := a.matcher.best(a.score, a.rows)
	for g, order := range orders {
		reorder(names, order, 1, nil)
		for tile := a.edges[g]; tile < a.edges[g+1] && !slices.IsSorted(order); tile++ {
			a.reorderTile(m, tile, order)
		}
	}
}
