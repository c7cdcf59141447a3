package mains

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/spectrum"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/internal/fixture/icadata"
)

func linesIn(t *testing.T, h *icadata.Head) Lines {
	t.Helper()
	spectra, err := spectrum.New(t.Context(), []table.Samples{table.InMemory{Dense: h.X}}, h.Rate, 24)
	if err != nil {
		t.Fatal(err)
	}
	return Find(spectra, h.Rate)
}

func TestHumIsFoundAndGoesFromTheFirstSampleToTheLast(t *testing.T) {
	for _, c := range [][2]float64{{128, 50}, {125, 60}, {250, 50}, {250, 60}, {500, 50.7}, {100, 60}} {
		h := icadata.NewHead(20.1, c[0], 1)
		h.X.Apply(func(r, _ int, v float64) float64 { return v + 50_000 + float64(r) }, h.X)
		clean := mat.DenseCopyOf(h.X)
		if lines := linesIn(t, h); lines.Hertz != nil {
			t.Errorf("%v: found %v in plain EEG", c, lines.Hertz)
		}
		hum := h.Hum(c[1], 2000)
		lines := linesIn(t, h)
		if lines.Hertz == nil || math.Abs(lines.Hertz[0]-c[1]) > 0.1 {
			t.Fatalf("%v: found %v", c, lines.Hertz)
		}
		if err := Subtract(t.Context(), h.X, 1, lines.Hertz, h.Rate); err != nil {
			t.Fatal(err)
		}
		clean.Sub(clean, h.X)
		if fall := 20 * math.Log10(hum.Norm(2)/clean.Norm(2)); fall < 40 {
			t.Errorf("%v: the hum fell by %.1f dB", c, fall)
		}
	}
}
