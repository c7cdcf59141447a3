package training

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// Strong hum takes the components that the eyes need, and hides faults and blinks. It is turned down to
// sparePerChannel of the EEG's power for each channel, and to mostSpare at most. Where there are channels to
// spare, it then still gets components of its own, by which it can be removed.
const sparePerChannel, mostSpare = 1.0 / 40, 0.4

// A Hum is the mains in a recording.
type Hum struct {
	Hertz    []float64 // Nil if there is none.
	Strength float64   // Its power over the EEG's.
	Reduced  bool      // It is turned down in the copy.
}

// HumCovariance returns that of the hum in X, between its channels. There must be hum.
func (s *Set) HumCovariance(ctx context.Context) (*mat.SymDense, error) {
	const seconds = 30
	longest := slices.MaxFunc(s.parts(), func(a, b *mat.Dense) int { return a.RawMatrix().Rows - b.RawMatrix().Rows })
	excerpt := table.Top(longest, min(longest.RawMatrix().Rows, int(seconds*s.Rate)))
	hum, err := mains.Follow(ctx, table.InMemory{Dense: excerpt}, s.Hum.Hertz, s.Rate)
	if err != nil {
		return nil, err
	}
	return hum.Covariance(), nil
}

func (s *Set) subtractHum(ctx context.Context) error {
	lines, err := mains.Search(ctx, s.Parts(), s.Rate)
	if err != nil {
		return err
	}
	spare := min(mostSpare, sparePerChannel*float64(s.X.RawMatrix().Cols))
	if s.Hum = (Hum{lines.Hertz, lines.Strength(), lines.Strength() > spare}); !s.Hum.Reduced {
		return nil
	}
	for _, part := range s.parts() {
		if err := mains.Subtract(ctx, part, 1-math.Sqrt(spare/s.Hum.Strength), lines.Hertz, s.Rate); err != nil {
			return err
		}
	}
	return nil
}
