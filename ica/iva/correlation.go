package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/vec"
)

// envelopeBands holds the edges, in Hz, of the bands in which envelopes are compared.
var envelopeBands = [...]float64{130, 260, 390, 520, 700, 900, 1200, 1600, 2100, 2800, 3700, 5000, 7000}

// rowStats describe the envelope of one row.
type rowStats struct {
	level      float64 // The row's share of the power, averaged over bands.
	modulation float64 // Its depth: how much the amplitude varies, relative to its RMS.

	// doubt is high if the row is only echoes or leaks: its correlation with the likest other row in
	// each band, plus a little for being faint.
	doubt float64
	like  [maxRows]float64 // Its correlation with each other row.
}

// An envelopeCorrelation finds which rows hold a talker of their own, by comparing their envelopes.
type envelopeCorrelation struct {
	rows [maxRows]rowStats

	order  []int     // The slots in use, by time.
	sum    []float32 // [slot]
	power  []float32 // [row][time], in one band.
	weight []float32 // [time]
}

// measure judges each known talker only against the others, and any other row against all.
func (c *envelopeCorrelation) measure(e *envelopes, talkers set) {
	s := e.spectra
	c.rows, c.order = [maxRows]rowStats{}, s.inOrder()

	var votes float64
	for band, top := range envelopeBands[1:] {
		if total := c.sumBand(e, s.tileAt(envelopeBands[band]), min(s.core, s.tileAt(top))); total > silence {
			vote := math.Sqrt(float64(total))
			c.compare(e.rows, talkers, total, vote)
			votes += vote
		}
	}
	for k := range e.rows {
		f := &c.rows[k]
		f.level, f.modulation = f.level/(votes+silence), f.modulation/(votes+silence)
		f.doubt = f.doubt/(votes+silence) - faintDoubt*math.Log(f.level+1e-9)
	}
}

// suspectTwins adds doubt to the fainter of two rows that have one direction. Music has other envelopes in each band, so
// those do not show when one source has been split by its notes.
func (c *envelopeCorrelation) suspectTwins(t *tdoas) {
	for k := range t.expected.Rows {
		var same float64
		for j := range t.expected.Rows {
			if c.rows[j].level > c.rows[k].level {
				same = max(same, t.sameDirection(j, k))
			}
		}
		c.rows[k].doubt += twinDoubt * same
	}
}

// sumBand sets c.power for a range of tiles, smoothed over a frame's length, and c.weight to their
// sum over rows. It returns the mean of that.
func (c *envelopeCorrelation) sumBand(e *envelopes, from, to int) (mean float32) {
	n := len(c.order)
	c.sum, c.power, c.weight = resized(c.sum, e.frames), resized(c.power, e.rows*n), resized(c.weight, n)
	clear(c.weight)
	for k := range e.rows {
		clear(c.sum)
		for tile := from; tile < to; tile++ {
			vec.MulAdd(c.sum, e.at(tile, k), 1)
		}
		for t, slot := range c.order {
			p := c.sum[c.order[max(t-1, 0)]] + c.sum[slot] + c.sum[c.order[min(t+1, n-1)]]
			c.power[k*n+t] = p
			c.weight[t] += p
			mean += p / float32(n)
		}
	}
	return mean
}

// compare correlates the rows' amplitudes in one band. It uses up c.power and c.weight.
func (c *envelopeCorrelation) compare(rows int, talkers set, total float32, vote float64) {
	const pause = 0.05 // Of the mean power. Talkers share their pauses, so quieter frames count less.
	n := len(c.order)
	for t, p := range c.weight {
		c.weight[t] = sqrt(p / (p + pause*total))
	}
	for k := range rows {
		envelope, sum := c.power[k*n:][:n], float32(0)
		for t, p := range envelope {
			sum += p
			envelope[t] = c.weight[t] * sqrt(p/total)
		}
		whole := vec.Dot(envelope, envelope)
		vec.MulAdd(envelope, c.weight, -vec.Dot(envelope, c.weight)/vec.Dot(c.weight, c.weight))
		c.rows[k].level += vote * float64(sum/total) / float64(n)
		c.rows[k].modulation += vote * float64(sqrt(vec.Dot(envelope, envelope)/(whole+silence)))
		normalise(envelope)
	}
	for k := range rows {
		var likest float64
		for j := range rows {
			if j != k {
				correlation := float64(vec.Dot(c.power[k*n:][:n], c.power[j*n:]))
				c.rows[k].like[j] += vote * correlation
				if talkers.has(j) || !talkers.has(k) {
					likest = max(likest, correlation)
				}
			}
		}
		c.rows[k].doubt += vote * likest
	}
}
