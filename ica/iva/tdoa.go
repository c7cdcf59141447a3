package iva

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// Delays are measured between these frequencies, and used up to twice the higher.
	tdoaLowHz, tdoaHighHz = 150, 4000

	// The cross-correlations have lagCount lags at lagRate, and delays of up to mostLag count: 4 ms.
	lagCount, lagRate, mostLag = 2048, 64000, 256
)

// tdoas describes each row by its direct sound: a level and a time difference of arrival (TDOA) at each
// microphone. That holds at all frequencies, so it links bands whose envelopes are too short to compare.
type tdoas struct {
	level, delay []float64 // [row][mic]: magnitude, and seconds against the first microphone.
	expected     binwise.Matrix

	lags        *xcorr.Correlator
	correlation []float32 // [row][lag], then their mean.
}

func (t *tdoas) measure(m *model) {
	mics := m.w.Cols
	if t.expected.Rows != m.rows {
		t.lags, t.expected = xcorr.New(lagCount), binwise.NewMatrix(m.rows, mics)
		t.level, t.delay = make([]float64, m.rows*mics), make([]float64, m.rows*mics)
		t.correlation = make([]float32, (m.rows+1)*lagCount)
	}
	mean := t.correlation[m.rows*lagCount:]
	for mic := range mics {
		clear(mean)
		for k := range m.rows {
			t.level[k*mics+mic] = t.sumCross(m, k, mic)
			profile := t.lags.Profile()
			copy(t.correlation[k*lagCount:], profile)
			vec.MulAdd(mean, profile, 1/float32(m.rows))
		}
		for k := range m.rows {
			// While bands are out of order, each row also peaks at the others' delays.
			own := xcorr.Profile(t.correlation[k*lagCount:][:lagCount])
			vec.MulAdd(own, mean, -0.5)
			t.delay[k*mics+mic] = float64(own.Highest(-mostLag, mostLag)) / lagRate
		}
	}
}

// sumCross leaves in t.lags the cross-spectrum of a row's steering at one microphone with that at
// the first, and returns its mean magnitude there.
func (t *tdoas) sumCross(m *model, k, mic int) float64 {
	s, first := m.spectra, m.spectra.mics.nth(0)
	product := m.solver.square.Shaped(1, 1)
	t.lags.Cross.Clear()
	var power, count float32
	for tile := s.tileAt(tdoaLowHz); tile < s.tileAt(tdoaHighHz); tile += max(1, s.tileAt(lagRate/lagCount)) {
		steering := m.b.Tile(tile).Row(k).Shaped(m.b.Cols, 1)
		binwise.MulH(product, steering.Row(mic), steering.Row(first))
		z, bin := product.At(0, 0).Sum(), int(middleHz(s, tile)*lagCount/lagRate+0.5)
		t.lags.Cross.Re[bin] += real(z)
		t.lags.Cross.Im[bin] += imag(z)
		power += vec.Dot(steering.Row(mic).Data, steering.Row(mic).Data)
		count += binwise.Bins
	}
	return math.Sqrt(float64(power / count))
}

func middleHz(s *spectra, tile int) float64 {
	return (float64(tile) + (binwise.Bins-1.0)/2/binwise.Bins) * s.tileHz()
}

// expect returns the steering that the TDOAs give in a tile, and how much it should count.
func (t *tdoas) expect(s *spectra, tile int) (steering binwise.Matrix, weight float64) {
	hz := middleHz(s, tile)
	if hz > 2*tdoaHighHz {
		return t.expected, 0
	}
	for i, level := range t.level {
		sin, cos := math.Sincos(-2 * math.Pi * hz * t.delay[i])
		*t.expected.At(0, i) = uniform(float32(level*cos), float32(level*sin))
	}
	return t.expected, tdoaSeconds / (tdoaSeconds + s.seconds())
}

// sameDirection says how far two rows have one direct sound: 1 if a beam at one keeps 90% of the other, and 0 from 70% down.
func (t *tdoas) sameDirection(j, k int) float64 {
	const steps = 8
	mics, likeness := t.expected.Cols, 0.0
	a, b := t.level[j*mics:][:mics], t.level[k*mics:][:mics]
	for step := range steps {
		var sum complex128
		for mic := range mics {
			sum += cmplx.Rect(a[mic]*b[mic], 2*math.Pi*tdoaHighHz*float64(step+1)/steps*(t.delay[j*mics+mic]-t.delay[k*mics+mic]))
		}
		likeness += real(sum*cmplx.Conj(sum)) / steps
	}
	likeness /= floats.Dot(a, a)*floats.Dot(b, b) + silence
	return min(1, max(0, (likeness-0.7)/0.2))
}
