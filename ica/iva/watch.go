package iva

import (
	"math"
"slices"

	"github.com/demix-audio/demix/internal/binwise"
)

var (
	leakSeconds = tune("LEAKSEC", 1)
	jump        = tune("JUMP", 3)
	leastMisfit = tune("MISFIT", 0.015)
	alarm       = tune("ALARM", 0.5)
	usualSec    = tune("USUAL", 6)
)

// A watch notices when the model stops explaining the newest frames: when someone arrives or moves.
//
// A frame's misfit is the share of its power that lies outside the rows, or that one row's output
// predicts of another's by the frames just before. A cumulative sum (Page, 1954) of how far the misfit
// exceeds the usual raises the alarm, and dates the change.
type watch struct {
	tiles []int
	past  []complex64 // [tile][row][row]: the outputs' recent covariance.

	usualMisfit, usualPower float64 // Leaky sums over frames.
	evidence                float64 // Seconds of clear misfit.
	onset                   int64   // Where the evidence began.
	power                   [maxRows]float64

	missed, whole float64
	y, outer, left binwise.Matrix
}

// restart is for when the rows or the frames have changed.
func (w *watch) restart(m *model) {
	w.tiles = m.spectra.speechTiles(w.tiles, 128)
	w.past = resized(w.past, len(w.tiles)*m.rows*m.rows)
	clear(w.past)
	w.y, w.outer, w.left = binwise.NewMatrix(m.rows, 1), binwise.NewMatrix(m.rows, m.rows), binwise.NewMatrix(1, m.w.Cols)
}

// misfit returns the unexplained and the whole power of a frame, and the memory's mean power.
func (w *watch) misfit(m *model, slot int) (unexplained, whole, mean float64, rows [maxRows]float64) {
	keep := complex(float32(math.Exp(-m.spectra.hopSeconds()/leakSeconds)), 0)
	mics := m.w.Cols
	for i, tile := range w.tiles {
		x := m.spectra.x.Tile(tile).Row(slot)
		binwise.Mul(w.y, m.w.Tile(tile).Slice(0, m.rows), x.Shaped(mics, 1))
		binwise.MulH(w.outer, w.y, w.y)
		var power, missed, level float32
		if m.rows < m.spectra.mics.len() {
			// Conjugated, this is yᴴ·b.
			for k := range m.rows {
				cell := w.y.At(k, 0)
				for l := binwise.Bins; l < len(cell); l++ {
					cell[l] = -cell[l]
				}
			}
			binwise.Mul(w.left, w.y.Shaped(1, m.rows), m.b.Tile(tile).Slice(0, m.rows))
			for n, v := range x.Data {
				if n&binwise.Bins != 0 {
					v = -v
				}
				missed += (v - w.left.Data[n]) * (v - w.left.Data[n])
			}
		}
		for _, v := range x.Data {
			power += v * v
		}
		for mic := range mics {
			level += real(m.c.Tile(tile).At(mic, mic).Sum())
		}
		vote := 1 / math.Sqrt(float64(level)+silence)
		past := w.past[i*m.rows*m.rows:]
		for k := range m.rows {
			for j := range k {
				stronger, now := k, w.outer.At(k, j).Sum()
				if real(past[j*m.rows+j]) > real(past[k*m.rows+k]) {
					stronger = j
				}
				was := past[k*m.rows+j]
				missed += (real(now)*real(was) + imag(now)*imag(was)) / (real(past[stronger*m.rows+stronger]) + silence)
				past[k*m.rows+j] = keep*was + now
			}
		}
		for k := range m.rows {
			now := w.outer.At(k, k).Sum()
			past[k*m.rows+k] = keep*past[k*m.rows+k] + now
			rows[k] += vote * float64(real(now))
		}
		unexplained += vote * float64(missed)
		whole += vote * float64(power)
		mean += vote * float64(level)
	}
	return unexplained, whole, mean, rows
}

// observe weighs one new frame.
func (w *watch) observe(m *model, slot int, nobody bool) {
	unexplained, whole, mean, rows := w.misfit(m, slot)
	hop := m.spectra.hopSeconds()
	misfit, loudness := min(1, max(0, unexplained)/(whole+silence)), min(1, 2*whole/(mean+silence))
	usual := (w.usualMisfit + 1e-9) / (w.usualPower + 1e-9)
	if w.evidence == 0 {
		w.onset, w.power = m.spectra.frames[slot].end-int64(m.spectra.size/2), [maxRows]float64{}
		w.missed, w.whole = 0, 0
	}
	excess := math.Log(misfit/max(jump*usual, leastMisfit) + 1e-9)
	if nobody { // Then the model fits noise, which it never explained. Any sound well above that is news.
		excess = max(excess, math.Log(whole/(10*mean+silence)+1e-9))
	}
	w.evidence = max(0, w.evidence+hop*loudness*min(max(excess, -fall), 1.5))
	w.missed, w.whole = w.missed+unexplained, w.whole+whole
	for k, p := range rows {
		w.power[k] += p
	}
	if w.evidence < alarm/4 {
		keep := math.Exp(-hop * loudness / usualSec)
		w.usualMisfit, w.usualPower = keep*w.usualMisfit+hop*loudness*misfit, keep*w.usualPower+hop*loudness
	}
	logf(2, "W %.2f %.1f %.1f %.2f %.2f", float64(m.spectra.frames[slot].end)/float64(m.spectra.rate), 10*math.Log10(misfit+1e-5), 10*math.Log10(usual), loudness, w.evidence)
}

var fall = tune("FALL", 0.4)

// loudRows returns the rows that have carried most of the sound since the onset.
func (w *watch) loudRows() (rows set) {
	for k, p := range w.power {
		if p > slices.Max(w.power[:])/4 {
			rows |= 1 << k
		}
	}
	return rows
}
