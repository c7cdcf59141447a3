package spectrum

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

func TestARhythmPeaksAtItsFrequencyWithItsPower(t *testing.T) {
	for _, rate := range []float64{100, 500} {
		var parts []table.Samples
		for i, rows := range []int{30, 3000, 700, 2500} { // Their levels differ, and no frame may see that.
			x := mat.NewDense(rows, 1, nil)
			x.Apply(func(r, _ int, _ float64) float64 { return 500*float64(i) + 2*math.Sin(2*math.Pi*23*float64(r)/rate) }, x)
			parts = append(parts, table.InMemory{Dense: x})
		}
		s, err := New(t.Context(), parts, rate, 200)
		if err != nil {
			t.Fatal(err)
		}
		if peak, power := s.Step*float64(floats.MaxIdx(s.Density[0])), s.Step*floats.Sum(s.Density[0]); math.Abs(peak-23) > 0.25 || math.Abs(power-2) > 0.02 {
			t.Errorf("at %v Hz: the peak is at %.2f Hz, and the power is %.3f", rate, peak, power)
		}
	}
}
