package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/fft"
	"github.com/demix-audio/demix/internal/vec"
)

var (
	bearingWeight = tune32("BW", 0.8)
	bearingTop    = tune("BTOP", 5000)
	bearingSoft   = tune32("BSOFT", 0.015)
)

// bearings describes each row by its direct sound: a level and a delay at each microphone. That holds
// at all frequencies, so it links bands whose envelopes are still too short to compare.
type bearings struct {
	level, delay []float64 // [row][mic]: magnitude, and seconds after the first microphone.

	fft         *fft.Real
	re, im      []float32
	correlation []float32 // [row][lag]
	products    []complex64
}

// The cross-correlations have this many lags, at this rate.
const lagCount, lagRate = 4096, 64000

func (g *bearings) measure(m *model) {
	mics, first, s := m.w.Cols, m.usableMic(0), m.spectra
	if g.fft == nil {
		g.fft, g.re, g.im = fft.New(lagCount), make([]float32, lagCount/2), make([]float32, lagCount/2)
	}
	g.level, g.delay = resized(g.level, m.rows*mics), resized(g.delay, m.rows*mics)
	g.correlation = resized(g.correlation, (m.rows+1)*lagCount)
	from, to := s.tileAt(150), s.tileAt(bearingTop)
	product := binwise.NewMatrix(1, 1)
	for mic := range mics {
		mean := g.correlation[m.rows*lagCount:]
		clear(mean)
		for k := range m.rows {
			clear(g.re)
			clear(g.im)
			var level float32
			for tile := from; tile < to; tile++ {
				steering := m.b.Tile(tile).Row(k).Shaped(mics, 1)
				binwise.MulH(product, steering.Row(mic), steering.Row(first))
				z, bin := product.At(0, 0).Sum(), int((float64(tile)+0.44)*binwise.Bins*float64(s.rate)/float64(s.size)*lagCount/lagRate+0.5)
				g.re[bin] += real(z)
				g.im[bin] += imag(z)
				level += vec.Dot(steering.Row(mic).Data, steering.Row(mic).Data)
			}
			g.level[k*mics+mic] = math.Sqrt(float64(level) / float64((to-from)*binwise.Bins))
			g.fft.Inverse(g.correlation[k*lagCount:], g.re, g.im)
			vec.MulAdd(mean, g.correlation[k*lagCount:], 1/float32(m.rows))
		}
		for k := range m.rows {
			own, best := g.correlation[k*lagCount:][:lagCount], 0
			vec.MulAdd(own, mean, -contrast)
			for lag := -256; lag <= 256; lag++ {
				if own[lag&(lagCount-1)] > own[best&(lagCount-1)] {
					best = lag
				}
			}
			g.delay[k*mics+mic] = float64(best) / lagRate
		}
	}
}

var contrast = tune32("CONTRAST", 0.5)

// vote adds to score[k][j] how well row j of a tile points where row k should.
func (g *bearings) vote(score []float64, m *model, tile int) {
	expected, match := m.solver.wide.Shaped(m.rows, m.w.Cols), m.solver.square.Shaped(m.rows, m.rows)
	hz := (float64(tile) + 0.44) * binwise.Bins * float64(m.spectra.rate) / float64(m.spectra.size)
	for i, level := range g.level {
		sin, cos := math.Sincos(-2 * math.Pi * hz * g.delay[i])
		cell := expected.At(0, i)
		for l := range binwise.Bins {
			cell[l], cell[binwise.Bins+l] = float32(level*cos), float32(level*sin)
		}
	}
	binwise.MulH(match, expected, m.b.Tile(tile).Slice(0, m.rows))
	for i := range m.rows * m.rows {
		cell := match.At(0, i)[:]
		score[i] -= float64(bearingWeight) * math.Log(float64(max(0, 1-vec.Dot(cell, cell)/binwise.Bins)+bearingSoft))
	}
}
