package iva

import (
	"github.com/demix-audio/demix/internal/kernel/binwise"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// A fitter turns rows of the model, which need a whole frame of look-ahead, into a filter g that needs
// little. It minimises (g-t)·r·(g-t)ᴴ over the bins, where the target t gives the rows as one microphone
// hears them, and r is the covariance of the sound that an error lets through.
//
// It uses preconditioned conjugate gradients, from the target with its early taps cut off: the last
// filter would be a closer start, but errors that the iteration is slow to mend would pile up. All is
// multiplied by the colour, which takes the spectrum's range out of the problem.
type fitter struct {
	*transform            // The shortest that holds the band.
	grid       *transform // That of the spectra, whose bins these are.
	ahead      int        // Taps before the present.
	colour     colour
	uses       int
	*problem
}

// A problem is the memory of one fit, which fitters may share.
type problem struct {
	r, rInverse                  binwise.Stack // [tile][mic][mic]
	g, residual, direction, work binwise.Stack // [tile][1][mic]
}

// fit finds one band of the filter for an image. ahead is at the model's rate.
func (f *fitter) fit(m *model, heard image, b band, ahead int, settled bool) {
	f.uses++
	if f.grid != m.spectra.transform {
		size := m.spectra.size
		for size/4 >= b.end*binwise.Bins {
			size /= 2
		}
		f.grid, f.transform, f.uses = m.spectra.transform, newTransform(size), colourUses+1
	}
	if f.uses > colourUses {
		f.uses = 0
		f.colour.measure(m, f.transform, b.end)
	}
	f.ahead = ahead * f.size / m.spectra.size
	f.pose(m, heard, b)
	enough := float32(roughProgress)
	if settled && m.w.Cols > 2 {
		enough = fineProgress
	}
	f.solve(enough)
	binwise.MulEach(&f.work, &f.colour.inverse, &f.g)
}

// pose sets r and its inverse, and leaves the target in f.work.
func (f *fitter) pose(m *model, heard image, part band) {
	tiles, mics := f.colour.forward.Tiles, m.w.Cols
	distinct := min(tiles, part.end+part.end/16)                       // Beyond the band the colour is flat, so one r serves.
	for _, n := range []int{m.spectra.atLongest(distinct), distinct} { // Growing then leaves no garbage.
		f.r.Resize(n, mics, mics)
		f.rInverse.Resize(n, mics, mics)
	}
	for _, s := range []*binwise.Stack{&f.g, &f.residual, &f.direction, &f.work} {
		s.Resize(tiles, 1, mics)
	}
	w, b := binwise.NewMatrix(m.rows, mics), binwise.NewMatrix(m.rows, mics)
	others, r, gain := binwise.NewMatrix(mics, mics), binwise.NewMatrix(mics, mics), binwise.NewMatrix(1, 1)
	clear(f.g.Data)
	for tile := range distinct {
		if tile < part.rising {
			copy(r.Data, m.c.Tile(tile).Data)
		} else if tile < part.end { // Higher tiles get no sound, under the last r.
			own := m.rowsIn(tile, heard.rows)
			m.solver.remainder(others, pick(b, m.b.Tile(tile), own), pick(w, m.w.Tile(tile), own))
			target := f.g.Tile(tile)
			*target.At(0, heard.mic) = constant(1)
			vec.MulAdd(target.Data, others.Row(heard.mic).Data, -1)
			vec.Scale(target.Data, target.Data, part.share(tile))
			m.solver.sandwich(r, others, m.c.Tile(tile))
			vec.Scale(r.Data, r.Data, leakWeight-1)
			vec.MulAdd(r.Data, m.c.Tile(tile).Data, 1)
		}
		white, inverse := f.r.Tile(tile), f.rInverse.Tile(tile)
		binwise.MulH(gain, f.colour.inverse.Tile(tile), f.colour.inverse.Tile(tile))
		binwise.Mul(white, gain, r.Shaped(1, mics*mics))
		white.Load(1e-4, 1e-8)
		copy(inverse.Data, white.Data)
		inverse.Load(4e-3, 1e-5) // An exact inverse would magnify what confine cuts off.
		inverse.Invert()
	}
	none := binwise.NewMatrix(1, mics)
	for bin := range lowestHz*m.spectra.size/m.spectra.rate + 1 {
		copyBin(f.g.Tile(bin/binwise.Bins), bin%binwise.Bins, none, 0)
	}
	binwise.MulEach(&f.work, &f.colour.forward, &f.g)
}

// solve sets f.g from the target in f.work.
func (f *fitter) solve(enough float32) {
	copy(f.g.Data, f.work.Data)
	f.confine(&f.g)
	vec.MulAdd(f.work.Data, f.g.Data, -1)
	binwise.MulEach(&f.residual, &f.work, &f.r)
	cost := dot(&f.residual, &f.work)
	f.confine(&f.residual)
	var slope float32
	for i := range mostIterations {
		binwise.MulEach(&f.work, &f.residual, &f.rInverse)
		f.confine(&f.work)
		previous := slope
		slope = dot(&f.residual, &f.work)
		if !(slope > 0) {
			return
		}
		if i > 0 {
			vec.MulAdd(f.work.Data, f.direction.Data, slope/previous)
		}
		f.direction, f.work = f.work, f.direction
		binwise.MulEach(&f.work, &f.direction, &f.r)
		length := slope / dot(&f.direction, &f.work)
		vec.MulAdd(f.g.Data, f.direction.Data, length)
		cost -= length * slope
		if length*slope < enough*cost {
			return
		}
		f.confine(&f.work)
		vec.MulAdd(f.residual.Data, f.work.Data, -length)
	}
}

// dot is the inner product of two real signals, from their spectra. The first bin counts half, as it
// has no mirror image.
func dot(a, b *binwise.Stack) float32 {
	sum := vec.Dot(a.Data, b.Data)
	for i := 0; i < len(a.Tile(0).Data); i += binwise.Bins {
		sum -= a.Data[i] * b.Data[i] / 2
	}
	return sum
}

// confine zeroes the taps that a filter may not have. It leaves room at the end for the colour's
// inverse to ring out.
func (f *fitter) confine(g *binwise.Stack) {
	for mic := range g.Cols {
		g.Gather(f.re, f.im, 0, mic)
		f.inverse()
		clear(f.signal[tail(f.size)-f.size/16 : f.size-f.ahead])
		vec.Scale(f.signal, f.signal, 1/float32(f.size))
		f.forward()
		g.Scatter(0, mic, f.re, f.im)
	}
}

// spectrum returns the last fit's for one microphone.
func (f *fitter) spectrum(mic int) (re, im []float32) {
	f.work.Gather(f.re, f.im, 0, mic)
	// The first bin gave Nyquist the colour of DC.
	f.im[0] *= f.colour.forward.Data[0] * f.colour.inverse.Tile(f.work.Tiles - 1).Data[binwise.Bins-1]
	return f.re, f.im
}
