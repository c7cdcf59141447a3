package iva

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// envelopes holds each row's power over time, in each tile of the core, and turns it into weights for the frames.
type envelopes struct {
	spectra      *spectra
	rows, frames int
	onset        int64 // The position of the last change.

	power     []float32 // [tile][row][slot]
	mean      []float32 // [tile][row]
	broadband []float32 // [row][slot], with a mean of 1.
	base      []float32 // [row][slot]: the part of the variance that all tiles share.
	emphasis  []float32 // [row][slot], then a row for the plain covariance. Each sums to 1.
	weight    []float32 // The same shape, for one tile.
	level     []float32 // [row] for one tile, then their sum.
}

func (e *envelopes) at(tile, k int) []float32 { return e.row(e.power, tile*e.rows+k) }

func (e *envelopes) row(x []float32, k int) []float32 { return x[k*e.frames:][:e.frames] }

func (e *envelopes) measure(s *spectra, w *binwise.Stack, rows int) {
	e.spectra, e.rows, e.frames = s, rows, len(s.frames)
	e.power = resized(e.power, s.core*rows*e.frames)
	for tile := range s.core {
		for k := range rows {
			power := e.at(tile, k)
			binwise.Power(power, w.Tile(tile).Row(k), s.tile(tile))
			if s.count < e.frames {
				vec.Mul(power, power, s.valid)
			}
		}
	}
}

// summarise finds what the weights of all tiles share, once the rows are in order.
// If brief, they favour each talker's latest speech.
func (e *envelopes) summarise(brief bool) {
	s := e.spectra
	e.mean, e.broadband = resized(e.mean, s.core*e.rows), resized(e.broadband, e.rows*e.frames)
	clear(e.broadband)
	for k := range e.rows {
		broadband, votes := e.row(e.broadband, k), float32(0)
		for tile := range s.core {
			mean := vec.Dot(e.at(tile, k), s.valid)/float32(s.count) + silence
			e.mean[tile*e.rows+k] = mean
			// Halfway to equal votes, so that neither the loudest bands nor the empty ones decide.
			vote := sqrt(mean)
			vec.MulAdd(broadband, e.at(tile, k), 1/vote)
			votes += vote
		}
		vec.Scale(broadband, broadband, 1/votes)
	}
	e.balance(brief)
	e.base = resized(e.base, len(e.broadband))
	for i, p := range e.broadband {
		e.base[i] = broadbandShare*p + varianceFloor
	}
}

// balance gives each talker the same say, however little they have said. A row learns what to reject
// from the pages in which the others talk.
func (e *envelopes) balance(brief bool) {
	e.emphasis = resized(e.emphasis, (e.rows+1)*e.frames)
	clear(e.emphasis)
	old := e.oldWeight()
	for k := range e.rows {
		activity := e.activity(k, old)
		if brief {
			e.fade(activity, k)
		}
		gain := 1 / vec.Dot(activity, e.spectra.valid)
		for j := range e.rows + 1 {
			if j != k || e.rows == 1 {
				vec.MulAdd(e.row(e.emphasis, j), activity, gain)
			}
		}
	}
	for j := range e.rows + 1 {
		emphasis := e.row(e.emphasis, j)
		vec.Scale(emphasis, emphasis, 1/vec.Dot(emphasis, e.spectra.valid))
	}
}

// oldWeight returns the weight of a frame from before the last change, such that those together count
// for no more than the frames since.
func (e *envelopes) oldWeight() float32 {
	var recent float32
	for _, f := range e.spectra.frames {
		if f.page != nil && f.end > e.onset {
			recent++
		}
	}
	return min(1, (recent+1)/(float32(e.spectra.count)-recent+1))
}

// activity returns, for each slot, how much row k talks in its page: from nearly 0 to about 1, times old
// before the last change.
func (e *envelopes) activity(k int, old float32) []float32 {
	const floor = 0.03
	s := e.spectra
	power, typical := s.pageMeans(e.row(e.broadband, k))
	activity := make([]float32, e.frames)
	for slot, f := range s.frames {
		if f.page != nil {
			activity[slot] = floor + min(1, 2*power[f.page]/typical)
			if f.end <= e.onset {
				activity[slot] *= old
			}
		}
	}
	return activity
}

// fade turns down each frame by how much row k has said since.
func (e *envelopes) fade(activity []float32, k int) {
	s, power := e.spectra, e.row(e.broadband, k)
	_, typical := s.pageMeans(power)
	var said float64 // Seconds.
	for _, slot := range slices.Backward(s.inOrder()) {
		activity[slot] *= float32(math.Exp(-min(said/instantSeconds, 30)))
		if power[slot] > audible*typical {
			said += s.hopSeconds()
		}
	}
}

// weights returns, for one tile, each row's emphasis over its variance, then the plain emphasis. The
// variances are relative to the levels, which it also returns.
func (e *envelopes) weights(tile int) (weights, levels []float32) {
	e.weight, e.level = resized(e.weight, (e.rows+1)*e.frames), resized(e.level, e.rows+1)
	first, last := max(0, tile-1), min(e.spectra.core-1, tile+1)
	taper := func(i int) float32 {
		if i == tile {
			return 1
		}
		return besideShare
	}
	copy(e.weight, e.base)
	e.level[e.rows] = 0
	for k := range e.rows {
		variance, level := e.row(e.weight, k), float32(0)
		for i := first; i <= last; i++ {
			level += taper(i) * e.mean[i*e.rows+k]
		}
		for i := first; i <= last; i++ {
			vec.MulAdd(variance, e.at(i, k), taper(i)/level)
		}
		e.level[k] = level
		e.level[e.rows] += level
	}
	return e.divideEmphasis(), e.level
}

// divideEmphasis turns the variances in e.weight into the weights.
func (e *envelopes) divideEmphasis() []float32 {
	variances := e.weight[:len(e.broadband)]
	binwise.Ratio(variances, e.emphasis[:len(variances)], variances)
	copy(e.row(e.weight, e.rows), e.row(e.emphasis, e.rows))
	return e.weight
}

// markPages notes in each page which of the given rows are heard in it.
func (e *envelopes) markPages(talkers set) {
	pages := e.spectra.memory.pages
	for _, p := range pages {
		p.talkers, p.marked = 0, true
	}
	for k := range talkers.all() {
		power, typical := e.spectra.pageMeans(e.row(e.broadband, k))
		for _, p := range pages {
			if power[p] > audible*typical {
				p.talkers |= 1 << k
			}
		}
	}
}
