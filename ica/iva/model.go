package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/vec"
)

var (
	loading   = tune32("LOAD", 1e-5)
	youngLoad = tune32("YLOAD", 0)
	inner     = int(tune("INNER", 2))
	doSwap    = tune("SWAP", 1) > 0
)

// A model unmixes each frequency bin. Every row stands for a talker, in the same order in all bins.
type model struct {
	rows  int
	noise binwise.Stack
	anchors binwise.Stack
	anchored set
	noiseGain float32

	w, b binwise.Stack // [tile][row][mic]: unmixing and steering.
	c    binwise.Stack // [tile][mic][mic]: the microphones' covariance.

	spectra   *spectra
	envelopes envelopes
	aligner   aligner
	instant   instantMix
	solver    *solver
	weighted  binwise.Stack // One tile's covariance under each row's weights, then the plain one.
	spare     binwise.Stack
	quadratic binwise.Stack
}

// start makes each row pass one usable microphone.
func (m *model) start(rows, mostRows int) {
	mics := m.spectra.x.Cols
	m.rows, m.instant = rows, instantMix{}
	m.w.Resize(m.spectra.x.Tiles, mostRows, mics)
	clear(m.w.Data)
	for tile := range m.w.Tiles {
		for k := range rows {
			*m.w.Tile(tile).At(k, m.usableMic(k)) = constant(1)
		}
	}
	m.b.Resize(m.w.Tiles, mostRows, mics)
	copy(m.b.Data, m.w.Data)
	m.c.Resize(m.w.Tiles, mics, mics)
	m.noise.Resize(m.w.Tiles, 1, 1)
	clear(m.noise.Data)
}

// usableMic returns the usable microphone that comes after n others.
func (m *model) usableMic(n int) int {
	for mic := 0; ; mic++ {
		if m.spectra.mics.has(mic) {
			if n == 0 {
				return mic
			}
			n--
		}
	}
}

// addRow starts one more row on what the others leave of a microphone.
func (m *model) addRow() {
	left := binwise.NewMatrix(m.w.Cols, m.w.Cols)
	for tile := range m.w.Tiles {
		w, b := m.w.Tile(tile), m.b.Tile(tile)
		m.solver.remainder(left, b.Slice(0, m.rows), w.Slice(0, m.rows))
		copy(w.Row(m.rows).Data, left.Row(m.usableMic(m.rows)).Data)
		m.solver.settle(b.Slice(0, m.rows+1), w.Slice(0, m.rows+1), m.c.Tile(tile))
	}
	m.rows++
}

// dropRow removes row k. Later rows move up.
func (m *model) dropRow(k int) {
	for _, s := range []*binwise.Stack{&m.w, &m.b} {
		for tile := range s.Tiles {
			copy(s.Tile(tile).Slice(k, s.Rows).Data, s.Tile(tile).Slice(k+1, s.Rows).Data)
		}
	}
	m.rows--
	m.anchored = 0
}

// regrid carries the matrices over to the frame size that the spectra now have. Each bin takes them
// from its nearest old one.
func (m *model) regrid(oldSize int) {
	tiles, size := m.spectra.x.Tiles, m.spectra.size
	for _, s := range []*binwise.Stack{&m.w, &m.b, &m.c, &m.noise, &m.anchors} {
		if s == &m.anchors && m.anchored == 0 {
 continue
}
		m.spare.Resize(tiles, s.Rows, s.Cols)
		for bin := range tiles * binwise.Bins {
			old := min(s.Tiles*binwise.Bins-1, (bin*oldSize+size/2)/size)
			copyBin(m.spare.Tile(bin/binwise.Bins), bin%binwise.Bins, s.Tile(old/binwise.Bins), old%binwise.Bins)
		}
		*s, m.spare = m.spare, *s
	}
}

// exclude makes the rows do without the microphones that the spectra now lack, by regressing their
// outputs on the others.
func (m *model) exclude() {
	mics := m.c.Cols
	inverse, wc := binwise.NewMatrix(mics, mics), binwise.NewMatrix(m.w.Rows, mics)
	for tile := range m.w.Tiles {
		w, c := m.w.Tile(tile), m.c.Tile(tile)
		binwise.Mul(wc, w, c)
		for mic := range mics {
			if m.spectra.mics.has(mic) {
				continue
			}
			for i := range mics {
				*c.At(mic, i), *c.At(i, mic) = binwise.Cell{}, binwise.Cell{}
			}
			for k := range wc.Rows {
				*wc.At(k, mic) = binwise.Cell{}
			}
		}
		copy(inverse.Data, c.Data)
		inverse.Load(loading, silence)
		inverse.Invert()
		binwise.Mul(w, wc, inverse)
	}
}

// sweep takes one step of independent vector analysis over all frames.
func (m *model) sweep(align bool, load float32) {
	m.envelopes.measure(m.spectra, &m.w, m.rows)
	if align && m.rows > 1 && !m.instant.holds {
		m.aligner.align(m)
	}
	m.envelopes.summarise()
	mics, rows := m.w.Cols, m.rows
	m.weighted.Resize(rows+1, mics, mics)
	m.instant.begin(rows, mics)
	for tile := range m.w.Tiles {
		weights, levels := m.envelopes.weights(tile)
		binwise.Covariances(&m.weighted, m.spectra.tile(tile), weights)
		m.instant.add(&m.weighted, levels)
		copy(m.c.Tile(tile).Data, m.weighted.Tile(rows).Data)
		if !m.instant.holds {
			m.addNoise(tile, weights)
			m.improve(m.w.Tile(tile), m.b.Tile(tile), &m.weighted, load, inner)
		}
	}
	m.instant.decide(m)
}

// improve updates one tile from its weighted covariances, and leaves their inverses in their place.
func (m *model) improve(w, b binwise.Matrix, weighted *binwise.Stack, load float32, passes int) {
	c, talkers := weighted.Tile(m.rows), w.Slice(0, m.rows)
	c.Load(1e-6, silence)
	if doSwap && m.rows > 1 {
		m.unswap(talkers, weighted)
	}
	for k := range m.rows {
		weighted.Tile(k).Load(load, silence)
		weighted.Tile(k).Invert()
	}
	for range passes {
		for k := range m.rows {
			m.solver.project(talkers, c, weighted.Tile(k), k)
		}
		if passes > 2 { m.solver.settle(b.Slice(0, m.rows), talkers, c) }
	}
	m.solver.settle(b.Slice(0, m.rows), talkers, c)
	if peak := vec.Peak(w.Data); math.IsNaN(float64(peak)) || peak > 1e9 {
		// Rounding has broken a nearly singular bin.
		clear(w.Data)
		for k := range m.rows {
			*w.At(k, m.usableMic(k)) = constant(1)
		}
		copy(b.Data, w.Data)
	}
}

// unswap exchanges two rows in any single bin where each is quieter under the other's weights.
func (m *model) unswap(w binwise.Matrix, weighted *binwise.Stack) {
	m.quadratic.Resize(w.Rows, w.Rows, w.Rows)
	for k := range w.Rows {
		m.solver.sandwich(m.quadratic.Tile(k), w, weighted.Tile(k))
	}
	var moved [binwise.Bins]bool
	for k := range w.Rows {
		for j := range k {
			qj, qk := m.quadratic.Tile(j), m.quadratic.Tile(k)
			jj, jk, kj, kk := qj.At(j, j), qj.At(k, k), qk.At(j, j), qk.At(k, k)
			for bin := range binwise.Bins {
				if !moved[bin] && jk[bin]*kj[bin] < jj[bin]*kk[bin] {
					swapBin(w, j, k, bin)
					moved[bin] = true
				}
			}
		}
	}
}


var noiseGain = tune32("NOISE", 0.6)
var noiseIt = int(tune("NOISEIT", 1))

func (m *model) addNoise(tile int, weights []float32) {
	mics, usable := m.w.Cols, m.spectra.mics.len()
	if usable <= m.rows {
		return
	}
	noise, inverse := m.noise.Tile(tile).At(0, 0), m.solver.square.Shaped(mics, mics)
	add := func(c binwise.Matrix, gain float32) {
		for mic := range mics {
			cell := c.At(mic, mic)
			for l := range binwise.Bins {
				cell[l] += gain * noise[l]
			}
		}
	}
	for range noiseIt {
	copy(inverse.Data, m.c.Tile(tile).Data)
	inverse.Load(1e-5, silence)
	add(inverse, 1)
	inverse.Invert()
	var trace [binwise.Bins]float32
	for mic := range mics {
		if m.spectra.mics.has(mic) {
			for l := range trace {
				trace[l] += inverse.At(mic, mic)[l]
			}
		}
	}
	for l := range trace {
		noise[l] = float32(usable-m.rows) / trace[l]
	}
	}
	frames := m.envelopes.frames
	for k := range m.rows {
		add(m.weighted.Tile(k), m.noiseGain*float32(math.Pow(float64(vec.Dot(weights[k*frames:][:frames], m.spectra.valid)), noisePow)))
	}
}
var noisePow = tune("NPOW", 0)

// anchor notes the steering of some rows, which then keeps them in order while the model relearns.
func (m *model) anchor(rows set) {
	m.anchors.Resize(m.b.Tiles, m.b.Rows, m.b.Cols)
	copy(m.anchors.Data, m.b.Data)
	m.anchored = rows
}
