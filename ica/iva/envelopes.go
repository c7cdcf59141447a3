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
	onset int64
	emphasis []float32 // [row][slot], then one more row for the plain covariance. Each sums to 1.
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
	}
	e.balance()
	for i, p := range e.broadband {
		e.broadband[i] = broadbandShare*p + varianceFloor
	}
}

var balanceFloor, recentShare = tune32("BAL", 0.05), tune32("RECENT", 1)

// balance gives each talker the same say, however little they have said. A row learns what to reject
// from the pages in which the others talk.
func (e *envelopes) balance() {
	s := e.spectra
	e.emphasis = resized(e.emphasis, (e.rows+1)*e.frames)
	clear(e.emphasis)
	activity := make([]float32, e.frames)
	var recent float32
	for _, f := range s.frames {
		if f.page != nil && f.end > e.onset {
			recent++
		}
	}
	old := min(1, (recent+1)/(recentShare*(float32(s.count)-recent)+1))
	for k := range e.rows {
		for _, p := range s.memory.pages {
			p.power, p.frames = 0, 0
		}
		for slot, f := range s.frames {
			if f.page != nil {
				f.page.power += e.broadband[k*e.frames+slot]
				f.page.frames++
			}
		}
		var sum, squares float32 = silence, silence
		for _, p := range s.memory.pages {
			sum, squares = sum+p.power, squares+p.power*p.power/max(1, p.frames)
		}
		for slot, f := range s.frames {
			activity[slot] = 0
			if f.page != nil {
				activity[slot] = balanceFloor + min(1, 2*f.page.power/f.page.frames*sum/squares)
				if f.end <= e.onset {
					activity[slot] *= old
				}
			}
		}
		gain := 1 / vec.Dot(activity, s.valid)
		for j := range e.rows + 1 {
			if j != k || e.rows == 1 {
				vec.MulAdd(e.emphasis[j*e.frames:][:e.frames], activity, gain)
			}
		}
	}
	for j := range e.rows + 1 {
		emphasis := e.emphasis[j*e.frames:][:e.frames]
		vec.Scale(emphasis, emphasis, 1/vec.Dot(emphasis, s.valid))
	}
}

// weights returns the inverse of each row's variance in a tile, relative to its mean, then even
// weights. It also returns those means.
func (e *envelopes) weights(tile int) (weights, levels []float32) {
	s := e.spectra
	e.weight, e.level = resized(e.weight, (e.rows+1)*e.frames), resized(e.level, e.rows+1)
	copy(e.weight[e.rows*e.frames:], e.emphasis[e.rows*e.frames:])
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
		binwise.Ratio(variance, e.emphasis[k*e.frames:][:e.frames], variance)
		e.level[k] = level
		e.level[e.rows] += level
	}
	return e.weight, e.level
}
