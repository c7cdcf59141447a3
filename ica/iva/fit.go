package iva

import (
	"math"

	"github.com/demix-audio/demix/internal/binwise"
	"github.com/demix-audio/demix/internal/fft"
	"github.com/demix-audio/demix/internal/vec"
)

var (
	leakWeight = tune32("MU", 2)
	fitLoading = tune32("FITLOAD", 1e-4)
	lowHz      = tune("LOWHZ", 30)
	whiteSec   = tune("WHITE", 0.016)
	preLoad    = tune32("PRELOAD", 1e-3)
)

// A fitter turns a row of the model, which needs a whole frame of look-ahead, into a filter that needs
// little. It minimises (g-t)·r·(g-t)ᴴ over the bins, where t is the row as one microphone hears it, and
// r is the covariance of the sound that the error g-t lets through.
//
// It uses preconditioned conjugate gradients, on g times a minimum-phase factor of the sound's
// spectrum. That factor keeps g causal, and takes the spectrum's range out of the problem.
type fitter struct {
	size, ahead, behind int // Samples in a frame, and taps before and from the present.

	fft            *fft.Real
	buffer, re, im []float32
	colour         [2][]float32 // The minimum-phase factor: real and imaginary parts.
	whiten         [2][]float32 // Its inverse.

	r, inverse                        binwise.Stack // [tile][mic][mic]
	g, residual, direction, projected binwise.Stack // [tile][1][mic]
	solver                            *solver
}

// prepare readies the fitter for the rows of a model.
func (f *fitter) prepare(m *model, ahead, behind int) {
	size, mics := m.spectra.size, m.w.Cols
	f.ahead, f.behind, f.solver = ahead, behind, m.solver
	if size != f.size {
		f.size, f.fft, f.buffer = size, m.spectra.fft, make([]float32, size)
		for _, s := range []*[]float32{&f.re, &f.im, &f.colour[0], &f.colour[1], &f.whiten[0], &f.whiten[1]} {
			*s = make([]float32, size/2)
		}
		tiles := size / 2 / binwise.Bins
		f.r.Resize(tiles, mics, mics)
		f.inverse.Resize(tiles, mics, mics)
		for _, s := range []*binwise.Stack{&f.g, &f.residual, &f.direction, &f.projected} {
			s.Resize(tiles, 1, mics)
		}
	}
	f.findColour(m)
}

// findColour factors the smoothed spectrum of the microphones through its cepstrum.
func (f *fitter) findColour(m *model) {
	var mean float32
	for tile := range f.r.Tiles {
		c := m.c.Tile(min(tile, m.c.Tiles-1))
		var power float32
		for mic := range c.Rows {
			power += real(c.At(mic, mic).Sum())
		}
		f.im[tile] = power
		mean += power / float32(f.r.Tiles)
	}
	for tile := range f.r.Tiles {
		cell := constant(float32(math.Log(float64(f.im[tile]+1e-4*mean+silence))) / float32(2*f.size))
		copy(f.re[tile*binwise.Bins:], cell[:binwise.Bins])
	}
	clear(f.im)
	f.im[0] = f.re[len(f.re)-1]
	f.fft.Inverse(f.buffer, f.re, f.im)
	kept := min(f.size/16, int(whiteSec*float64(m.spectra.rate)))
	for i := 1; i < kept; i++ {
		f.buffer[i] *= 2 * (1 - float32(i)/float32(kept))
	}
	clear(f.buffer[kept:])
	f.fft.Forward(f.re, f.im, f.buffer)
	f.im[0] = 0
	for bin := range f.re {
		gain := float32(math.Exp(float64(f.re[bin])))
		sin, cos := math.Sincos(float64(f.im[bin]))
		f.colour[0][bin], f.colour[1][bin] = gain*float32(cos), gain*float32(sin)
		f.whiten[0][bin], f.whiten[1][bin] = float32(cos)/gain, -float32(sin)/gain
	}
}

// cellOf returns one tile of a spectrum as a 1 × 1 matrix in dst.
func cellOf(dst binwise.Matrix, spectrum [2][]float32, tile int) binwise.Matrix {
	copy(dst.Data[:binwise.Bins], spectrum[0][tile*binwise.Bins:])
	copy(dst.Data[binwise.Bins:], spectrum[1][tile*binwise.Bins:])
	return dst
}

// pose sets r and its inverse for row k, and leaves the target in f.projected.
func (f *fitter) pose(m *model, k, mic int) {
	mics := m.w.Cols
	left, r, factor, gain := binwise.NewMatrix(mics, mics), binwise.NewMatrix(mics, mics), binwise.NewMatrix(1, 1), binwise.NewMatrix(1, 1)
	for tile := range f.r.Tiles {
		cellOf(factor, f.colour, tile)
		if tile < m.w.Tiles {
			w, b, c := m.w.Tile(tile).Row(k), m.b.Tile(tile).Row(k), m.c.Tile(tile)
			binwise.MulH(gain, factor, b.Shaped(mics, 1).Row(mic))
			if shrink > 0 {
				gram := left.Shaped(m.rows, m.rows)
				f.solver.sandwich(gram, m.w.Tile(tile).Slice(0, m.rows), c)
				for l := range binwise.Bins {
					var in, out float32
					for i := range mics { in += c.At(i, i)[l] }
					for i := range m.rows { out += gram.At(i, i)[l] }
					if g := shrink * in / out; g < 1 { gain.Data[l] *= g; gain.Data[8+l] *= g }
				}
			}
			binwise.Mul(f.projected.Tile(tile), gain, w)
			f.solver.remainder(left, b, w)
			f.solver.sandwich(r, left, c)
			vec.Scale(r.Data, r.Data, leakWeight-1)
			vec.MulAdd(r.Data, c.Data, 1)
		} else {
			clear(f.projected.Tile(tile).Data)
		}
		if tile == 0 && lowHz > 0 || float64(tile*8*m.spectra.rate)/float64(f.size) < lowHz {
			for bin := range 8 {
				if hz := float64((tile*8+bin)*m.spectra.rate)/float64(f.size); hz < lowHz {
					for c := range mics { cell := f.projected.Tile(tile).At(0, c); cell[bin], cell[8+bin] = 0, 0 }
				}
			}
		}
		cellOf(factor, f.whiten, tile)
		binwise.MulH(gain, factor, factor)
		out, inverse := f.r.Tile(tile), f.inverse.Tile(tile)
		binwise.Mul(out, gain, r.Shaped(1, mics*mics))
		out.Load(fitLoading, 1e-8)
		copy(inverse.Data, out.Data)
		inverse.Load(preLoad, 1e-5)
		inverse.Invert()
	}
}

// fit improves the responses in taps, which are [mic][tap] with the present at index lookAhead.
// If they are cold, it starts from the row itself.
func (f *fitter) fit(taps [][]float32, lookAhead int, m *model, k, mic, iterations int, cold bool) {
	f.pose(m, k, mic)
	if cold {
		copy(f.g.Data, f.projected.Data)
		f.confine(&f.g)
	} else {
		f.load(taps, lookAhead)
	}
	vec.MulAdd(f.projected.Data, f.g.Data, -1)
	f.through(&f.residual, &f.projected, &f.r)
	var progress float32
	for i := range iterations {
		f.through(&f.projected, &f.residual, &f.inverse)
		previous := progress
		if progress = dot(&f.residual, &f.projected); !(progress > 1e-12) {
			break
		}
		if i > 0 {
			vec.MulAdd(f.projected.Data, f.direction.Data, progress/previous)
		}
		f.direction, f.projected = f.projected, f.direction
		f.multiply(&f.projected, &f.direction, &f.r)
		length := progress / dot(&f.direction, &f.projected)
		vec.MulAdd(f.g.Data, f.direction.Data, length)
		if i < iterations-1 {
			f.confine(&f.projected)
			vec.MulAdd(f.residual.Data, f.projected.Data, -length)
		}
	}
	f.store(taps, lookAhead, m.spectra.mics)
}

// dot is the inner product of two real signals, from their packed spectra: there the first bin,
// which holds DC and Nyquist, counts half.
func dot(a, b *binwise.Stack) float32 {
	sum := vec.Dot(a.Data, b.Data)
	for i := 0; i < len(a.Tile(0).Data); i += binwise.Bins {
		sum -= a.Data[i] * b.Data[i] / 2
	}
	return sum
}

func (f *fitter) multiply(dst, g, matrices *binwise.Stack) {
	for tile := range g.Tiles {
		binwise.Mul(dst.Tile(tile), g.Tile(tile), matrices.Tile(tile))
	}
}

func (f *fitter) through(dst, g, matrices *binwise.Stack) {
	f.multiply(dst, g, matrices)
	f.confine(dst)
}

// confine zeroes the taps that a filter may not have.
func (f *fitter) confine(g *binwise.Stack) {
	for mic := range g.Cols {
		g.Gather(f.re, f.im, 0, mic)
		f.fft.Inverse(f.buffer, f.re, f.im)
		clear(f.buffer[f.behind : f.size-f.ahead])
		vec.Scale(f.buffer, f.buffer, 1/float32(f.size))
		f.fft.Forward(f.re, f.im, f.buffer)
		g.Scatter(0, mic, f.re, f.im)
	}
}

// tint multiplies the spectrum in f.re and f.im by another, and returns the product, which lies in
// f.buffer.
func (f *fitter) tint(by [2][]float32) (re, im []float32) {
	clear(f.buffer)
	re, im = f.buffer[:f.size/2], f.buffer[f.size/2:]
	vec.ComplexMulAdd(re, im, f.re, f.im, by[0], by[1])
	im[0] = f.im[0] * float32(math.Hypot(float64(by[0][len(re)-1]), float64(by[1][len(re)-1])))
	return re, im
}

func (f *fitter) load(taps [][]float32, lookAhead int) {
	for mic, response := range taps {
		clear(f.buffer)
		if len(response) > 0 {
			copy(f.buffer[:f.behind], response[lookAhead:])
			copy(f.buffer[f.size-f.ahead:], response[lookAhead-f.ahead:lookAhead])
		}
		f.fft.Forward(f.re, f.im, f.buffer)
		re, im := f.tint(f.colour)
		f.g.Scatter(0, mic, re, im)
	}
}

func (f *fitter) store(taps [][]float32, lookAhead int, usable set) {
	for mic := range taps {
		if !usable.has(mic) {
			taps[mic] = taps[mic][:0]
			continue
		}
		f.g.Gather(f.re, f.im, 0, mic)
		re, im := f.tint(f.whiten)
		vec.Scale(f.re, re, 1/float32(f.size))
		vec.Scale(f.im, im, 1/float32(f.size))
		f.fft.Inverse(f.buffer, f.re, f.im)
		response := resized(taps[mic], lookAhead+f.behind)
		clear(response[:lookAhead-f.ahead])
		copy(response[lookAhead-f.ahead:], f.buffer[f.size-f.ahead:])
		copy(response[lookAhead:], f.buffer)
		taps[mic] = response
	}
}
var shrink = tune32("SHRINK", 0)
