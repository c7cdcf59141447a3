package ica

import (
	"context"
	"fmt"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// chunkLength is how many samples are turned from rows into channels at once.
const chunkLength = 4 * tileWidth

// A dataset is the caller's data, with what it takes to bring each channel near ±1. Centring comes
// before any product and any float32, so neither an offset nor a choice of unit costs precision.
type dataset struct {
	x           *mat.Dense
	mean, units []float64
}

// finite returns x as a Dense, which is a copy only if x is not one, or says where x is not finite.
func finite(x mat.Matrix) (*mat.Dense, error) {
	if rows, cols := x.Dims(); rows == 0 || cols == 0 {
		return nil, fmt.Errorf("ica: the data is empty (%d×%d)", rows, cols)
	}
	dense, ok := x.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(x)
	}
	for r := range dense.RawMatrix().Rows {
		for c, v := range dense.RawRowView(r) {
			if math.IsNaN(v - v) {
				return nil, fmt.Errorf("ica: sample %d of channel %d, counting from 0, is %v: drop or fill it", r, c, v)
			}
		}
	}
	return dense, nil
}

func survey(x mat.Matrix) (dataset, error) {
	dense, ok := x.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(x)
	}
	samples, channels := dense.Dims()
	first, mean, units := dense.RawRowView(0), make([]float64, channels), make([]float64, channels)
	share := 1 / float64(samples)
	for r := range samples {
		for c, v := range dense.RawRowView(r) {
			d := (v - first[c]) * share
			mean[c] += d
			units[c] += math.Abs(d)
		}
	}
	floats.Add(mean, first)
	if total := floats.Sum(units); math.IsNaN(total - total) {
		if _, err := finite(dense); err != nil {
			return dataset{}, err
		}
	}
	for c, unit := range units {
		if math.IsInf(unit, 0) {
			return dataset{}, fmt.Errorf("ica: the range of channel %d, counting from 0, overflows float64: scale it down", c)
		}
		units[c] = max(unit, 1e-290) // Any unit suits a constant channel, if it can be inverted.
	}
	return dataset{dense, mean, units}, nil
}

// chunks yields the first sample's index and [channel][chunkLength] samples of one part, centred, in
// their units and padded with zeros. It stops early if ctx ends.
func (d dataset) chunks(ctx context.Context, part span) iter.Seq2[int, [][]float64] {
	return func(yield func(int, [][]float64) bool) {
		raw := d.x.RawMatrix()
		chunk := newRows(raw.Cols, chunkLength)
		for from := part.from; from < part.to && ctx.Err() == nil; from += chunkLength {
			length := min(chunkLength, part.to-from)
			for c, channel := range chunk {
				column, mean, gain := raw.Data[from*raw.Stride+c:], d.mean[c], 1/d.units[c]
				for t := range channel[:length] {
					channel[t] = (column[t*raw.Stride] - mean) * gain
				}
				clear(channel[length:])
			}
			if !yield(from, chunk) {
				return
			}
		}
	}
}

func (d dataset) parts() []span {
	samples, channels := d.x.Dims()
	return spans(samples, channels*channels)
}

// covariance is that of the channels in their units.
func (d dataset) covariance(ctx context.Context) *mat.SymDense {
	samples, channels := d.x.Dims()
	parts := d.parts()
	sums := newRows(len(parts), channels*channels)
	inParallel(len(parts), func(i int) {
		for _, chunk := range d.chunks(ctx, parts[i]) {
			addProducts(sums[i], chunk)
		}
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	floats.Scale(1/float64(samples), sums[0])
	return mat.NewSymDense(channels, sums[0])
}

// maxSingleGain is the most that a projection in float32 may amplify that format's rounding. It leaves 1e-5.
const maxSingleGain = 300

// project returns weights·(x - mean).
func (d dataset) project(ctx context.Context, weights *mat.Dense) tiles {
	rows, channels := weights.Dims()
	scaled, gain := mat.NewDense(rows, channels, nil), 0.0
	for k := range rows {
		gain = max(gain, floats.Norm(floats.MulTo(scaled.RawRowView(k), d.units, weights.RawRowView(k)), 2))
	}
	out, parts, w := newTiles(rows, d.x.RawMatrix().Rows), d.parts(), singles(scaled)
	inParallel(len(parts), func(i int) {
		in, sum := make([]float32, channels*tileWidth), make([]float64, tileWidth)
		for from, chunk := range d.chunks(ctx, parts[i]) {
			for at := 0; at < chunkLength && from+at < out.samples; at += tileWidth {
				tile := out.tile((from + at) / tileWidth)
				if gain <= maxSingleGain {
					for c, channel := range chunk {
						narrow(tileRow(in, c), channel[at:])
					}
					project(tile, w, in)
					continue
				}
				for k := range rows {
					clear(sum)
					for c, channel := range chunk {
						floats.AddScaled(sum, scaled.At(k, c), channel[at:][:tileWidth])
					}
					narrow(tileRow(tile, k), sum)
				}
			}
		}
	})
	return out
}

func narrow(dst *[tileWidth]float32, src []float64) {
	for t, v := range src[:tileWidth] {
		dst[t] = float32(v)
	}
}
