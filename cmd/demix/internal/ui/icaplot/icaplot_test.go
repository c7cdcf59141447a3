package icaplot

import (
	"bytes"
	"image/color"
	"image/png"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

func TestOneSampleSpikeShowsInALongTrace(t *testing.T) {
	values := make([]float64, 1_000_000)
	values[750_001] = 1
	var file bytes.Buffer
	outline, err := Outline(t.Context(), table.InMemory{Dense: mat.NewDense(len(values), 1, values)})
	if err != nil {
		t.Fatal(err)
	}
	if err := Traces(&file, "", EvenAxis("", len(values), 0, 1), []Trace{{Values: outline[0]}, {Values: make([]float64, 5)}}); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			if c := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA); c.B > c.R {
				if at := float64(x) / float64(size.X); at < 0.7 || at > 0.8 {
					t.Errorf("the highest ink is %.2f of the way across, want 0.75", at)
				}
				return
			}
		}
	}
	t.Error("nothing was drawn")
}
