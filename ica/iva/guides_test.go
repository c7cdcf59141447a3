package iva

import (
	"math"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/stream/engine"
)

func TestEachRowGetsTheGuideThatPointsItsWay(t *testing.T) {
	const rate, bins = 16000, 512
	l, err := NewLearner(engine.Spec{Rate: rate, Mics: 2, Tracks: 2, MostTracks: 2, Step: 2048, Delay: 160})
	if err != nil {
		t.Fatal(err)
	}
	l.start()
	l.spectra.analyse(l.shortest, firstOf(2))
	m := &l.model
	m.start(2, 2)
	late := func(seconds, hz float64) (re, im float32) {
		sin, cos := math.Sincos(-2 * math.Pi * hz * seconds)
		return float32(cos / math.Sqrt2), float32(sin / math.Sqrt2)
	}
	for tile := range m.spectra.tiles {
		for row, delay := range []float64{3e-4, -3e-4} {
			re, im := late(delay, middleHz(m.spectra, tile))
			*m.b.Tile(tile).At(row, 0), *m.b.Tile(tile).At(row, 1) = constant(1/math.Sqrt2), uniform(re, -im)
		}
	}
	var steerings []plane.Set
	for _, delay := range []float64{-3e-4, 0, 3e-4} {
		steering := plane.NewSet(4, bins)
		plane.Fill(steering.At(0), 1/math.Sqrt2)
		for bin := range bins {
			steering.At(2)[bin], steering.At(3)[bin] = late(delay, float64(bin)*rate/2/bins)
		}
		steerings = append(steerings, steering)
	}
	for _, c := range []struct {
		guides int
		want   []int
	}{{3, []int{2, 0}}, {1, []int{-1, 0}}} {
		l.Guide(steerings[:c.guides], rate/2.0/bins)
		if guided := l.guides.match(m); !slices.Equal(l.guides.of, c.want) || guided.len() != min(2, c.guides) {
			t.Errorf("of %d guides the rows get %v, want %v", c.guides, l.guides.of, c.want)
		}
	}
}
