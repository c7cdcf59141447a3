package icareport

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	mapPixels = 64 // Across the head. The browser smooths them.
	mapShades = 65

	// leastPlaces is how many electrodes make a map. Most channels must have a place, too.
	leastPlaces = 4
)

// A scalp draws weights over the head, by Hardy's multiquadric interpolation.
type scalp struct {
	channels []int // Those that have a place.
	places   []Place
	spread   *mat.Dense // Pixels × places: what each electrode's weight adds to each pixel.
	palette  color.Palette
}

// newScalp returns nil if too few channels have a place.
func newScalp(channels []Channel) *scalp {
	s := &scalp{}
	for c, channel := range channels {
		if channel.Place != nil {
			s.channels, s.places = append(s.channels, c), append(s.places, *channel.Place)
		}
	}
	n := len(s.places)
	if n < leastPlaces || 3*n < len(channels) {
		return nil
	}
	basis := func(row []float64, at Place) {
		const flatness = 0.15 // Of the head's radius.
		for j, p := range s.places {
			row[j] = math.Hypot(math.Hypot(at.X-p.X, at.Y-p.Y), flatness)
		}
		row[n] = 1
	}
	system, pixels := mat.NewDense(n+1, n+1, nil), mat.NewDense(mapPixels*mapPixels, n+1, nil)
	for i, p := range s.places {
		basis(system.RawRowView(i), p)
		system.Set(i, i, system.At(i, i)-1e-4) // Two channels may share a place.
		system.Set(n, i, 1)
	}
	for i := range mapPixels * mapPixels {
		basis(pixels.RawRowView(i), Place{(float64(i%mapPixels)+0.5)*2/mapPixels - 1, 1 - (float64(i/mapPixels)+0.5)*2/mapPixels})
	}
	var inverse mat.Dense
	if inverse.Inverse(system) != nil {
		return nil
	}
	s.spread = new(mat.Dense)
	s.spread.Mul(pixels, inverse.Slice(0, n+1, 0, n))

	for i := range mapShades { // From blue through white to red.
		v, end := 2*float64(i)/(mapShades-1)-1, [3]float64{178, 24, 43}
		if v < 0 {
			v, end = -v, [3]float64{33, 102, 172}
		}
		mix := func(c int) uint8 { return uint8(247 + v*(end[c]-247)) }
		s.palette = append(s.palette, color.RGBA{R: mix(0), G: mix(1), B: mix(2), A: 0xff})
	}
	return s
}

func (s *scalp) paint(weights []float64) *image.Paletted {
	placed := make([]float64, len(s.channels))
	for i, c := range s.channels {
		placed[i] = weights[c]
	}
	largest := max(floats.Norm(placed, math.Inf(1)), math.SmallestNonzeroFloat64)
	picture := image.NewPaletted(image.Rect(0, 0, mapPixels, mapPixels), s.palette)
	for i := range picture.Pix {
		v := min(max(floats.Dot(s.spread.RawRowView(i), placed)/largest, -1), 1)
		picture.Pix[i] = uint8(math.Round((v + 1) / 2 * (mapShades - 1)))
	}
	return picture
}

// draw returns a picture of the square around the head.
func (s *scalp) draw(weights []float64) (template.URL, error) {
	var file bytes.Buffer
	err := png.Encode(&file, s.paint(weights))
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
