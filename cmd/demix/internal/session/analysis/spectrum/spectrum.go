// Package spectrum estimates the power spectra of columns of samples.
package spectrum

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/internal/dsp/stft"
)

// MaxEEGRate is in Hz. Up to it, bins are at most 0.5 Hz apart if the data is long enough.
const MaxEEGRate = 4096

// Spectra have bins from 0 up to, but short of, half the rate.
type Spectra struct {
	Density [][]float64 // For each column: power per Hz.
	Step    float64     // From bin to bin, in Hz.
}

// New averages about that many Hann-windowed frames from all through the parts of a recording.
// No frame spans two parts.
func New(ctx context.Context, parts []table.Samples, rate float64, frames int) (Spectra, error) {
	var total, longest, columns int
	for _, part := range parts {
		rows, width := part.Dims()
		total, longest, columns = total+rows, max(longest, rows), width
	}
	size := 512
	for rate <= MaxEEGRate && float64(size) < 2*rate {
		size *= 2
	}
	for size > 32 && (4*size > total || size > longest) {
		size /= 2
	}
	length := min(size, longest)
	window := make([]float32, size) // Zero beyond a table that is shorter than a frame.
	copy(window, stft.Hann(max(2, length), 1))
	var gain, weight float64
	for _, w := range window {
		gain += float64(w * w)
	}

	transform, block, column := stft.New(size), mat.NewDense(length, columns, nil), make([]float64, length)
	frame, re, im := make([]float32, size), make([]float32, size/2), make([]float32, size/2)
	power := mat.NewDense(columns, size/2, nil)
	from := 0
	for _, part := range parts {
		rows, _ := part.Dims()
		for ; from+length <= rows && ctx.Err() == nil; from += max(length, total/frames) {
			if err := part.Read(block, from); err != nil {
				return Spectra{}, err
			}
			for c := range columns {
				mean := floats.Sum(mat.Col(column, c, block)) / float64(length)
				for t, v := range column {
					frame[t] = float32(v - mean)
				}
				transform.Analyse(re, im, frame, window)
				im[0] = 0 // It holds the highest frequency.
				for bin, sum := 0, power.RawRowView(c); bin < len(sum); bin++ {
					sum[bin] += float64(re[bin])*float64(re[bin]) + float64(im[bin])*float64(im[bin])
				}
			}
			weight += gain * rate / 2
		}
		from = max(0, from-rows)
	}
	s := Spectra{Step: rate / float64(size)}
	for c := range columns {
		floats.Scale(1/weight, power.RawRowView(c))
		s.Density = append(s.Density, power.RawRowView(c))
	}
	return s, ctx.Err()
}

// Bins returns the range of those bins that exist, from one frequency up to and including another.
func (s Spectra) Bins(low, high float64) (from, to int) {
	bins := float64(len(s.Density[0]))
	from = int(min(max(math.Ceil(low/s.Step), 0), bins))
	return from, max(from, int(min(math.Floor(high/s.Step)+1, bins)))
}

// Band returns those bins of a column.
func (s Spectra) Band(column int, low, high float64) []float64 {
	from, to := s.Bins(low, high)
	return s.Density[column][from:to]
}
