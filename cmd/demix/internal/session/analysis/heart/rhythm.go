package heart

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/ica"
)

const (
	// mostStretches of the fitted copy are searched for a rhythm, which must show in most of them.
	mostStretches = 3

	// leastRhythm is in beats. A search among many channels can find fewer in noise.
	leastRhythm = 30

	// searchIterations find the sources that spike. Only those that look Gaussian need more.
	searchIterations = 20
)

// mostLikeAHeart returns the weights of the channels that give a trace with a pulse, or nil. It separates
// the components anew in the band of the spikes: the model is fitted to the brain's larger, slower waves,
// and leaves a faint pulse spread over many of them.
func (r Recording) mostLikeAHeart(ctx context.Context, model *ica.Model) ([]float64, error) {
	var kept []float64
	for k, blinks := range r.Blinks {
		if !blinks {
			kept = append(kept, model.Unmixing.RawRowView(k)...)
		}
	}
	rows, channels := r.Set.X.Dims()
	components, length := len(kept)/channels, min(rows, int(stretchSeconds*r.Set.Rate))
	if components == 0 || float64(length) < leastBeats*leastGap*r.Set.Rate {
		return nil, nil
	}
	unmixing, y, stretches := mat.NewDense(components, channels, kept), make([]float64, length), min(mostStretches, rows/length)
	thinned, rate := thin(y, r.Set.Rate)
	length = len(thinned)
	traces, spikes := mat.NewDense(stretches*length, components, nil), mat.NewDense(stretches*length, components, nil)
	part := func(x *mat.Dense, i int) *mat.Dense { return table.Rows(x, i*length, (i+1)*length) }
	for i := range stretches {
		for k := range components {
			thin(r.Set.Trace(y, unmixing.RawRowView(k), (rows-len(y))*(2*i+1)/(2*stretches)), r.Set.Rate)
			part(traces, i).SetCol(k, thinned)
			part(spikes, i).SetCol(k, spikesOf(thinned, rate))
		}
	}
	sources, err := ica.Fit(ctx, spikes, ica.Config{MaxIterations: searchIterations, Resolution: make([]float64, components)})
	if err != nil { // Short of an interruption, there are too few samples to hold a rhythm.
		return nil, ctx.Err()
	}
	var best mat.VecDense
	var bestScore float64
	for k, kurtosis := range sources.Kurtosis {
		var score float64
		misses := 0
		for i := 0; i < stretches && 2*misses < stretches && kurtosis > 0; i++ {
			mat.NewVecDense(length, thinned).MulVec(part(traces, i), sources.Unmixing.RowView(k))
			if l, ok := learn(thinned, rate, false); ok {
				score += l.regular * l.height
			} else {
				misses++
			}
		}
		if 2*misses < stretches && score > bestScore {
			best.MulVec(unmixing.T(), sources.Unmixing.RowView(k))
			bestScore = score
		}
	}
	return best.RawVector().Data, nil
}
