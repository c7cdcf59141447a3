package iva

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/vec"
)

var (
	groupHz   = tune("GROUP", 100)
	groupRel  = tune("GROUPREL", 0.15)
	globalMix = tune32("GLOBAL", 0.15)
	inertia   = tune("INERTIA", 0.05)
	spatial   = tune("SPATIAL", 0)
	tileSpatial = tune("TSPATIAL", 0)
)

// An aligner keeps each talker in one row across frequency. A talker's share of the power rises and
// falls in all bands together (Sawada, Araki and Makino, 2007), and their direction changes little
// from one band to the next. It reorders single tiles to follow the bands around them, and then runs
// of whole bands.
type aligner struct {
	rows, frames int

	edges      []int     // The first tile of each band, then the number of tiles.
	shares     []float32 // [tile][row][slot], each with a mean of 0 and a length of 1.
	bands      []float32 // [band][row][slot]: the mean of its tiles' shares.
	directions []float32 // [band][row][mic][mic][real, imaginary]
	centre     []float32 // [row][slot]
	scratch    []float32
	score      []float64
	matcher    matcher
	runs       runs
	bearings bearings
	young bool
	outer, sum binwise.Matrix
}

// kinship is how much the likeness of two bands counts.
func kinship(g, h int) float32 { return globalMix + 1/float32(1+(g-h)*(g-h)) }

func (a *aligner) align(m *model) {
	a.rows, a.frames = m.rows, m.envelopes.frames
	a.findEdges(m.spectra)
	a.findShares(&m.envelopes)
	a.young = m.spectra.seconds() < tune("BAGE", 6) && bearingWeight > 0
	if a.young {
		a.bearings.measure(m)
	}
	a.sumBands()
	a.centre = resized(a.centre, a.rows*a.frames)
	for g := len(a.edges) - 2; g >= 0; g-- {
		clear(a.centre)
		var total float32
		for h := range len(a.edges) - 1 {
			total += kinship(g, h)
		}
		for h := range len(a.edges) - 1 {
			vec.MulAdd(a.centre, a.bands[h*len(a.centre):], kinship(g, h)/total)
		}
		for tile := a.edges[g+1]-1; tile >= a.edges[g]; tile-- {
			a.follow(m, tile)
		}
	}
	if m.anchored.len() < max(1, a.rows-1) {
	a.sumBands()
	a.findDirections(m)
	a.orderBands(m)
}
	if oracleTop > 0 { a.oracle(m) }
}

// findEdges cuts the spectrum into bands that widen with frequency, as the ear's do.
func (a *aligner) findEdges(s *spectra) {
	a.edges = a.edges[:0]
	for tile := 0; tile < s.x.Tiles; tile += max(1, s.tileAt(groupHz), int(groupRel*float64(tile))) {
		a.edges = append(a.edges, tile)
	}
	a.edges = append(a.edges, s.x.Tiles)
}

func (a *aligner) share(tile, k int) []float32 { return a.shares[(tile*a.rows+k)*a.frames:][:a.frames] }
func (a *aligner) band(g, k int) []float32     { return a.bands[(g*a.rows+k)*a.frames:][:a.frames] }

func (a *aligner) findShares(e *envelopes) {
	s := e.spectra
	a.shares, a.scratch = resized(a.shares, s.x.Tiles*a.rows*a.frames), resized(a.scratch, 2*a.frames)
	total, floor := a.scratch[:a.frames], a.scratch[a.frames:]
	for slot := range floor {
		floor[slot] = 1
	}
	for tile := range s.x.Tiles {
		vec.Scale(total, floor, silence)
		for k := range a.rows {
			vec.MulAdd(total, e.at(tile, k), 1)
		}
		vec.MulAdd(total, floor, shareFloor*vec.Dot(total, s.valid)/float32(s.count))
		var spread [maxRows]float64
		var sum float64
		for k := range a.rows {
			share := a.share(tile, k)
			binwise.Ratio(share, e.at(tile, k), total)
			vec.MulAdd(share, s.valid, -vec.Dot(share, s.valid)/float32(s.count))
			spread[k] = float64(vec.Dot(share, share)) + 1e-12
			sum += spread[k] / float64(a.rows)
		}
		for k := range a.rows {
			vec.Scale(a.share(tile, k), a.share(tile, k), float32(1/math.Sqrt(joint*sum+(1-joint)*spread[k])))
		}
	}
}

var shareFloor, joint = tune32("SFLOOR", 0), tune("JOINT", 1)

func normalise(x []float32) {
	vec.Scale(x, x, float32(1/math.Sqrt(float64(vec.Dot(x, x))+1e-12)))
}

func (a *aligner) sumBands() {
	size := a.rows * a.frames
	a.bands = resized(a.bands, (len(a.edges)-1)*size)
	clear(a.bands)
	for g, end := range a.edges[1:] {
		for tile := a.edges[g]; tile < end; tile++ {
			vec.MulAdd(a.bands[g*size:][:size], a.shares[tile*size:], 1/float32(end-a.edges[g]))
		}
	}
}

// follow reorders one tile to match the centre.
func (a *aligner) follow(m *model, tile int) {
	a.score = resized(a.score, a.rows*a.rows)
	centre := a.centre
	if tile < m.spectra.tileAt(harmTop) {
		a.scratch = append(a.scratch[:0], centre...)
		centre = a.scratch
		for n := 2; n <= harmN; n++ {
			for i := n * tile; i < n*tile+n; i++ {
				vec.MulAdd(centre, a.shares[i*len(centre):], harm/float32(n*(harmN-1)))
			}
		}
	}
	for k := range a.rows {
		for j := range a.rows {
			a.score[k*a.rows+j] = float64(vec.Dot(centre[k*a.frames:][:a.frames], a.share(tile, j)))
		}
	}
	a.addAnchors(m, tile)
	if a.young && tile < m.spectra.tileAt(8000) {
		a.bearings.vote(a.score, m, tile)
	}
	if order, gain := a.matcher.best(a.score, a.rows); gain > inertia {
		a.scratch = reorder(order, a.shares[tile*a.rows*a.frames:], a.frames, a.scratch)
		a.reorderTile(m, tile, order)
	}
}

func (a *aligner) reorderTile(m *model, tile int, order []int) {
	width := len(m.w.Tile(tile).Row(0).Data)
	a.scratch = reorder(order, m.envelopes.power[tile*m.envelopes.rows*a.frames:], a.frames, a.scratch)
	a.scratch = reorder(order, m.w.Tile(tile).Data, width, a.scratch)
	a.scratch = reorder(order, m.b.Tile(tile).Data, width, a.scratch)
}

// reorder puts the old row order[k] of x in place k, and returns scratch for reuse.
func reorder[T any](order []int, x []T, width int, scratch []T) []T {
	scratch = append(scratch[:0], x[:len(order)*width]...)
	for k, from := range order {
		copy(x[k*width:], scratch[from*width:][:width])
	}
	return scratch
}

func (a *aligner) direction(g, k int) []float32 {
	size := 2 * a.sum.Rows * a.sum.Cols
	return a.directions[(g*a.rows+k)*size:][:size]
}

// findDirections averages the outer product of each row's steering over each band, and keeps how it
// differs from the other rows'.
func (a *aligner) findDirections(m *model) {
	const tilesPerBand = 12
	mics := m.w.Cols
	if a.sum.Rows != mics {
		a.outer, a.sum = binwise.NewMatrix(mics, mics), binwise.NewMatrix(mics, mics)
	}
	a.directions, a.scratch = resized(a.directions, (len(a.edges)-1)*a.rows*2*mics*mics), resized(a.scratch, 2*mics*mics)
	for g, end := range a.edges[1:] {
		mean := a.scratch
		clear(mean)
		for k := range a.rows {
			clear(a.sum.Data)
			for tile := a.edges[g]; tile < end; tile += 1 + (end-a.edges[g])/tilesPerBand {
				steering := m.b.Tile(tile).Row(k).Shaped(mics, 1)
				binwise.MulH(a.outer, steering, steering)
				vec.MulAdd(a.sum.Data, a.outer.Data, 1)
			}
			direction := a.direction(g, k)
			for i := range mics * mics {
				z := a.sum.At(0, i).Sum()
				direction[2*i], direction[2*i+1] = real(z), imag(z)
			}
			vec.MulAdd(mean, direction, 1/float32(a.rows))
		}
		for k := range a.rows {
			vec.MulAdd(a.direction(g, k), mean, -1)
			normalise(a.direction(g, k))
		}
	}
}

// orderBands reorders whole bands. The loudest part of each row stays where it is, so that no track
// changes its talker.
func (a *aligner) orderBands(m *model) {
	bands := len(a.edges) - 1
	orders := a.runs.solve(bands, a.rows, func(g, k, h, j int) float32 {
		likeness := kinship(g, h) * vec.Dot(a.band(g, k), a.band(h, j))
		if h-g <= int(tune2) {
			likeness += float32(spatial) / float32(h-g) * vec.Dot(a.direction(g, k), a.direction(h, j))
		}
		return likeness
	})
	if orders == nil {
		return
	}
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
var tune2 = tune("SREACH", 2)
var harm, harmTop, harmN = tune32("HARM", 1), tune("HTOP", 600), int(tune("HN", 4))

var anchorWeight = tune("ANCHOR", 0.15)

// addAnchors favours the order in which the rows point where their talkers were.
func (a *aligner) addAnchors(m *model, tile int) {
	cosines := m.solver.square.Shaped(1, a.rows)
	for k := range m.anchored.all() {
		binwise.MulH(cosines, m.anchors.Tile(tile).Row(k), m.b.Tile(tile).Slice(0, a.rows))
		for j := range a.rows {
			cell, miss := cosines.At(0, j), float32(1)
			for l := range binwise.Bins {
				miss *= 1.003 - squared(complex(cell[l], cell[binwise.Bins+l]))
			}
			a.score[k*a.rows+j] -= anchorWeight / binwise.Bins * math.Log(float64(miss))
		}
	}
}
