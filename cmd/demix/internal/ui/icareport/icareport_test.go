package icareport

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

func TestAMapPutsEachWeightAtItsElectrode(t *testing.T) {
	var channels []Channel
	for _, p := range []Place{{0, 0.8}, {-0.8, 0}, {0.8, 0}, {0, -0.8}, {0, 0}, {0, 0}} {
		channels = append(channels, Channel{Place: &p})
	}
	picture := newScalp(append(channels, Channel{})).paint([]float64{2, -2, 0, 1, 0, 0, 99})
	for name, c := range map[string][3]int{"front": {32, 6, 64}, "left": {6, 32, 0}, "right": {57, 32, 32}, "back": {32, 57, 48}} {
		if got := int(picture.ColorIndexAt(c[0], c[1])); got < c[2]-2 || got > c[2]+2 {
			t.Errorf("the %s has shade %d, want %d", name, got, c[2])
		}
	}
}

func TestARhythmPeaksAtItsFrequency(t *testing.T) {
	for _, rate := range []float64{100, 500} {
		x := mat.NewDense(6000, 1, nil)
		x.Apply(func(r, _ int, _ float64) float64 { return 5 + math.Sin(2*math.Pi*23*float64(r)/rate) }, x)
		s, err := NewSpectra(t.Context(), table.InMemory{Dense: x}, rate, func(float64) {})
		if got := s.top * float64(floats.MaxIdx(s.decibels[0])) / float64(len(s.decibels[0])-1); err != nil || math.Abs(got-23) > 0.25 {
			t.Errorf("at %v Hz: the peak is at %.2f Hz, %v", rate, got, err)
		}
	}
}
