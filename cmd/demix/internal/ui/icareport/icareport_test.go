package icareport

import (
	"math"
	"strconv"
	"testing"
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

func TestTheLevelsBesideASpectrumAreThoseOfItsLine(t *testing.T) {
	path, levels := Spectra{Density: [][]float64{{1, 0.001}}}.draw(0)
	heights := map[string]string{}
	for _, level := range levels {
		heights[level.Label] = strconv.Itoa(int(math.Round(level.Percent / 100 * boxHeight)))
	}
	if want := "M0 " + heights["0"] + " 1600 " + heights["-30"] + " "; path != want || len(levels) != 5 {
		t.Errorf("the line is %q, and the levels are %v", path, levels)
	}
}
