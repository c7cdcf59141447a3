package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/vec"
)

var (
	bandHz         = tune("HZ", 40)
	broadbandShare = tune32("BB", 0.05)
	varianceFloor  = tune32("FLOOR", 1e-3)
	tilt           = tune("TILT", 0.5)
)

// envelopes holds each row's power over time, tile by tile, and turns it into the source model: a
// talker is Gaussian, with a variance that is shared by neighbouring bins.
type envelopes struct {
	spectra      *spectra
	rows, frames int

	power     []float32 // [tile][row][slot]
	mean      []float32 // [tile][row]
	broadband []float32 // [row][slot], with a mean of 1.
	weight    []float32 // [row][slot] for one tile, then a row of even weights.
	level     []float32 // [row] for one tile.
}

// resized returns n values that mean nothing, in the storage of s if it has room.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/2)
	}
	return s[:n]
}

func (e *envelopes) at(tile, k int) []float32 {
	return e.power[(tile*e.rows+k)*e.frames:][:e.frames]
}

func (e *envelopes) measure(s *spectra, w *binwise.Stack, rows int) {
	e.spectra, e.rows, e.frames = s, rows, len(s.frames)
	e.power = resized(e.power, w.Tiles*rows*e.frames)
	for tile := range w.Tiles {
		for k := range rows {
			power := e.at(tile, k)
			binwise.Power(power, w.Tile(tile).Row(k), s.tile(tile))
			vec.Mul(power, power, s.valid)
		}
	}
}

// summarise finds the means and the broadband envelopes, once the rows are in order.
func (e *envelopes) summarise() {
	s := e.spectra
	e.mean, e.broadband = resized(e.mean, s.x.Tiles*e.rows), resized(e.broadband, e.rows*e.frames)
	clear(e.broadband)
	for k := range e.rows {
		broadband, total := e.broadband[k*e.frames:][:e.frames], float32(0)
		for tile := range s.x.Tiles {
			mean := vec.Dot(e.at(tile, k), s.valid)/float32(s.count) + silence
			e.mean[tile*e.rows+k] = mean
			// Halfway to equal votes, so that neither the loudest bands nor the empty ones decide.
			vote := float32(math.Sqrt(float64(mean)))
			if tilt != 0.5 { vote = float32(math.Pow(float64(mean), tilt)) }
			vec.MulAdd(broadband, e.at(tile, k), vote/mean)
			total += vote
		}
		vec.Scale(broadband, broadband, 1/total)
		for slot := range broadband {
			broadband[slot] = broadbandShare*broadband[slot] + varianceFloor
		}
	}
}

// weights returns the inverse of each row's variance in a tile, relative to its mean, then even
// weights. It also returns those means.
func (e *envelopes) weights(tile int) (weights, levels []float32) {
	s := e.spectra
	e.weight, e.level = resized(e.weight, (e.rows+1)*e.frames), resized(e.level, e.rows+1)
	even := e.weight[e.rows*e.frames:]
	vec.Scale(even, s.valid, 1/float32(s.count))
	reach := float32(bandHz * float64(s.size) / float64(s.rate*binwise.Bins)) // Tiles.
	first, last := max(0, tile-int(reach)), min(s.x.Tiles-1, tile+int(reach))
	taper := func(i int) float32 { return max(0, reach-float32(max(i-tile, tile-i))) }
	copy(e.weight, e.broadband)
	e.level[e.rows] = 0
	for k := range e.rows {
		variance, level := e.weight[k*e.frames:][:e.frames], float32(0)
		for i := first; i <= last; i++ {
			level += taper(i) * e.mean[i*e.rows+k]
		}
		for i := first; i <= last; i++ {
			vec.MulAdd(variance, e.at(i, k), taper(i)/level)
		}
		binwise.Ratio(variance, even, variance)
		e.level[k] = level
		e.level[e.rows] += level
	}
	return e.weight, e.level
}
