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
	preLoad    = tune32("PRELOAD", 4e-3)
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
	uses int
	enough float32
}

// prepare readies the fitter for the rows of a model.
func (f *fitter) prepare(m *model, ahead, behind int) {
	size, mics := m.spectra.size, m.w.Cols
	f.ahead, f.behind, f.solver = ahead, behind, m.solver
	if f.uses++; size == f.size && f.uses%8 != 0 {
		return
	}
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

// pose sets r and its inverse for some rows together, and leaves the target in f.projected.
func (f *fitter) pose(m *model, rows set, mic int) {
	mics := m.w.Cols
	left, r, factor, gain := binwise.NewMatrix(mics, mics), binwise.NewMatrix(mics, mics), binwise.NewMatrix(1, 1), binwise.NewMatrix(1, 1)
	w, b, target := binwise.NewMatrix(rows.len(), mics), binwise.NewMatrix(rows.len(), mics), binwise.NewMatrix(1, mics)
	lowest := int(lowHz*float64(f.size)/float64(m.spectra.rate)) + 1 // Bin.
	for tile := range f.r.Tiles {
		clear(target.Data)
		if tile < m.w.Tiles {
			pick(w, m.w.Tile(tile), rows)
			pick(b, m.b.Tile(tile), rows)
			f.solver.remainder(left, b, w)
			*target.At(0, mic) = constant(1)
			vec.MulAdd(target.Data, left.Row(mic).Data, -1)
			f.solver.sandwich(r, left, m.c.Tile(tile))
			vec.Scale(r.Data, r.Data, leakWeight-1)
			vec.MulAdd(r.Data, m.c.Tile(tile).Data, 1)
		}
		cellOf(factor, f.colour, tile)
		for l := range min(binwise.Bins, lowest-tile*binwise.Bins) {
			factor.Data[l], factor.Data[binwise.Bins+l] = 0, 0
		}
		binwise.Mul(f.projected.Tile(tile), factor, target)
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

var enough, mostIters = tune32("ENOUGH", 0.008), int(tune("ITERS", 24))

// fit sets the responses in taps, which are [mic][tap] with the present at index lookAhead, to row k
// as one microphone hears it.
func (f *fitter) fit(taps [][]float32, lookAhead int, m *model, rows set, mic int) {
	f.pose(m, rows, mic)
	copy(f.g.Data, f.projected.Data)
	f.confine(&f.g)
	vec.MulAdd(f.projected.Data, f.g.Data, -1)
	binwise.MulEach(&f.residual, &f.projected, &f.r)
	cost := dot(&f.residual, &f.projected)
	f.confine(&f.residual)
	var progress float32
	for i := range mostIters {
		binwise.MulEach(&f.projected, &f.residual, &f.inverse)
		f.confine(&f.projected)
		previous := progress
		if progress = dot(&f.residual, &f.projected); !(progress > 1e-12) {
			break
		}
		if i > 0 {
			vec.MulAdd(f.projected.Data, f.direction.Data, progress/previous)
		}
		f.direction, f.projected = f.projected, f.direction
		binwise.MulEach(&f.projected, &f.direction, &f.r)
		length := progress / dot(&f.direction, &f.projected)
		vec.MulAdd(f.g.Data, f.direction.Data, length)
		gain := length * progress
		if cost -= gain; gain < f.enough*cost {
			break
		}
		f.confine(&f.projected)
		vec.MulAdd(f.residual.Data, f.projected.Data, -length)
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

// confine zeroes the taps that a filter may not have.
func (f *fitter) confine(g *binwise.Stack) {
	for mic := range g.Cols {
		g.Gather(f.re, f.im, 0, mic)
		f.fft.Inverse(f.buffer, f.re, f.im)
		clear(f.buffer[f.behind-int(guard*float64(f.size)) : f.size-f.ahead])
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
var guard = tune("GUARD", 0.06)

// pick copies some rows of src to dst.
func pick(dst, src binwise.Matrix, rows set) {
	n := 0
	for k := range src.Rows {
		if rows.has(k) {
			copy(dst.Row(n).Data, src.Row(k).Data)
			n++
		}
	}
}
