package icareport

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/internal/dsp/stft"
)

const (
	// maxFrames leaves about 0.3 dB of noise in a spectrum.
	maxFrames = 200

	// Where the rate is that of EEG, the spectrum ends at eegTop Hz, just past the mains.
	eegTop, maxEEGRate = 70, 4096
)

// Spectra are the power spectra of the components.
type Spectra struct {
	decibels [][]float64
	top      float64 // The last value's frequency.
	unit     string
}

// NewSpectra averages Hann-windowed frames from all through s. rate may be 0 if it is unknown.
func NewSpectra(ctx context.Context, s table.Samples, rate float64, progress func(float64)) (Spectra, error) {
	rows, columns := s.Dims()
	size, out := 512, Spectra{top: rate / 2, unit: "Hz"}
	if rate == 0 {
		out = Spectra{top: 0.5, unit: "cycles per sample"}
	}
	for rate <= maxEEGRate && float64(size) < 2*rate {
		size *= 2
	}
	for size > 32 && 4*size > rows {
		size /= 2
	}
	length := min(size, rows)
	window := make([]float32, size) // Zero beyond a table that is shorter than a frame.
	copy(window, stft.Hann(max(2, length), 1))

	transform, block, column := stft.New(size), mat.NewDense(length, columns, nil), make([]float64, length)
	frame, re, im := make([]float32, size), make([]float32, size/2), make([]float32, size/2)
	power := mat.NewDense(columns, size/2, nil)
	for from := 0; from+length <= rows && ctx.Err() == nil; from += max(length, rows/maxFrames) {
		if err := s.Read(block, from); err != nil {
			return out, err
		}
		for c := range columns {
			mean := floats.Sum(mat.Col(column, c, block)) / float64(length)
			for t, v := range column {
				frame[t] = float32(v - mean)
			}
			transform.Analyse(re, im, frame, window)
			im[0] = 0 // It holds the highest frequency.
			for bin, sum := 0, power.RawRowView(c); bin < len(sum); bin++ {
				sum[bin] += float64(re[bin]*re[bin] + im[bin]*im[bin])
			}
		}
		progress(float64(from) / float64(rows))
	}

	bins := size / 2
	if rate <= maxEEGRate && out.top > eegTop {
		bins = int(float64(bins)*eegTop/out.top) + 1
	}
	out.top *= float64(bins-1) / float64(size/2)
	for c := range columns {
		decibels := power.RawRowView(c)[:bins]
		for bin, sum := range decibels {
			decibels[bin] = 10 * math.Log10(sum+1e-30)
		}
		out.decibels = append(out.decibels, decibels)
	}
	return out, ctx.Err()
}
