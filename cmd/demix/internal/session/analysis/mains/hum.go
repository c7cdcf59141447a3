package mains

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

const (
	// frameSeconds lets the hum swell and wander in frequency, and takes about 2 Hz on each side of a line with it.
	frameSeconds = 0.5

	// trendTerms of a polynomial stand for the offset and the drift, which may be far larger than the hum.
	trendTerms = 3
)

// A fitter fits a sine and a cosine for each line to a frame, by weighted least squares.
type fitter struct {
	rows, length int        // Of the recording, and of a frame.
	hop, frames  int        // The last frame ends with the recording.
	analysis     *mat.Dense // Waves × length: takes a frame to the waves' amplitudes.
	waves        *mat.Dense // Length × waves.
	window       []float64
}

func newFitter(rows int, hertz []float64, rate float64) fitter {
	f := fitter{rows: rows, length: min(rows, int(frameSeconds*rate))}
	f.hop = max(1, f.length/2)
	f.frames = (rows-f.length+f.hop-1)/f.hop + 1
	waves := 2 * len(hertz)
	basis, weighted := mat.NewDense(f.length, waves+trendTerms, nil), mat.NewDense(f.length, waves+trendTerms, nil)
	for t := range f.length {
		row, place := basis.RawRowView(t), (float64(t)+0.5)/float64(f.length)
		for i, line := range hertz {
			row[2*i], row[2*i+1] = math.Sincos(2 * math.Pi * line * float64(t) / rate)
		}
		for power := range trendTerms {
			row[waves+power] = math.Pow(2*place-1, float64(power))
		}
		f.window = append(f.window, math.Pow(math.Sin(math.Pi*place), 2))
		floats.ScaleTo(weighted.RawRowView(t), f.window[t], row)
	}
	var normal, solution mat.Dense
	normal.Mul(weighted.T(), basis)
	for i := range waves { // A line at half the rate has no sine.
		normal.Set(i, i, normal.At(i, i)+1e-6*float64(f.length))
	}
	f.waves, f.analysis = basis.Slice(0, f.length, 0, waves).(*mat.Dense), mat.NewDense(waves, f.length, nil)
	if f.length > 2*(waves+trendTerms) && solution.Solve(&normal, weighted.T()) == nil { // Otherwise no hum is found.
		f.analysis.Copy(&solution)
	}
	return f
}

func (f fitter) start(frame int) int { return min(frame*f.hop, f.rows-f.length) }

// A Hum is the hum in each column of a recording.
type Hum struct {
	fitter
	amplitudes *mat.Dense // For each frame in turn: waves × columns.
}

// Follow reads the samples through, for the lines at the given frequencies.
func Follow(ctx context.Context, s table.Samples, hertz []float64, rate float64) (*Hum, error) {
	const framesAtOnce = 32
	rows, columns := s.Dims()
	h, waves := &Hum{fitter: newFitter(rows, hertz, rate)}, 2*len(hertz)
	h.amplitudes = mat.NewDense(h.frames*waves, columns, nil)
	buffer := mat.NewDense(min(rows, framesAtOnce*h.hop+h.length), columns, nil)
	for first := 0; first < h.frames && ctx.Err() == nil; first += framesAtOnce {
		last := min(first+framesAtOnce, h.frames) - 1
		if err := s.Read(table.Top(buffer, h.start(last)+h.length-h.start(first)), h.start(first)); err != nil {
			return nil, err
		}
		for frame := first; frame <= last; frame++ {
			at := h.start(frame) - h.start(first)
			table.Rows(h.amplitudes, frame*waves, (frame+1)*waves).Mul(h.analysis, table.Rows(buffer, at, at+h.length))
		}
	}
	return h, ctx.Err()
}

// At sets dst to the hum in one row. It fades from each frame to the next.
func (h *Hum) At(dst []float64, row int) {
	clear(dst)
	var total float64
	for frame := max(0, (row-h.length)/h.hop); frame < h.frames && h.start(frame) <= row; frame++ {
		t := row - h.start(frame)
		if t >= h.length {
			continue
		}
		waves := h.waves.RawRowView(t)
		for i, wave := range waves {
			floats.AddScaled(dst, h.window[t]*wave, h.amplitudes.RawRowView(frame*len(waves)+i))
		}
		total += h.window[t]
	}
	floats.Scale(1/total, dst)
}

// Covariance returns that of the hum, between the columns.
func (h *Hum) Covariance() *mat.SymDense {
	var c mat.SymDense
	c.SymOuterK(1/float64(2*h.frames), h.amplitudes.T())
	return &c
}

// Subtract takes a share of the hum at the given frequencies out of x.
func Subtract(ctx context.Context, x *mat.Dense, share float64, hertz []float64, rate float64) error {
	h, err := Follow(ctx, table.InMemory{Dense: x}, hertz, rate)
	if err != nil {
		return err
	}
	hum := make([]float64, x.RawMatrix().Cols)
	for r := range h.rows {
		h.At(hum, r)
		floats.AddScaled(x.RawRowView(r), -share, hum)
	}
	return nil
}
