package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/demix-audio/demix/internal/job/timeline"
)

const (
	shades     = 16 // Four bits a pixel keep the page small.
	shadeRange = 64 // dB.
	waveHeight = 50 // Steps on each side of the axis, as in page.html.
	mostTicks  = 10

	turnHeight, leastTurnHeight = 20, 2 // Steps of a column that is all speech, as in page.html, and of one that has a word.
)

// A scale holds the greatest peak and power in any picture. All share it, so leakage looks as faint as it is.
type scale struct{ peak, power float32 }

func commonScale(sketches ...*Sketch) scale {
	most := scale{peak: 1e-4, power: 1e-10} // Silence stays blank.
	for _, s := range sketches {
		for _, columns := range s.columns {
			for _, c := range columns {
				most = scale{max(most.peak, min(1, c.peak)), max(most.power, slices.Max(c.power[:]))}
			}
		}
	}
	return most
}

// holdsSound reports whether a channel has more than silence or room tone, which is faint and steady.
func (s scale) holdsSound(columns []column) bool {
	const silent, faint, steady = 1e-4, 0.1, 4 // Shares of the greatest peak, and times the usual one.
	peaks := []float32{0}
	for _, c := range columns {
		peaks = append(peaks, c.peak)
	}
	slices.Sort(peaks)
	return peaks[len(peaks)-1] > max(silent*s.peak, min(faint*s.peak, steady*peaks[len(peaks)/2]))
}

// waveform returns an SVG path of the peaks, one unit wide for each column.
func (s scale) waveform(columns []column) string {
	var path strings.Builder
	for x, c := range columns {
		if height := int(math.Round(float64(waveHeight * min(1, c.peak/s.peak)))); height > 0 {
			fmt.Fprintf(&path, "M%d-%dh1V%dh-1", x, height, height)
		}
	}
	return path.String()
}

// spectrogram returns a PNG image, one pixel wide for each column.
func (s scale) spectrogram(columns []column) (template.URL, error) {
	picture := image.NewPaletted(image.Rect(0, 0, max(1, len(columns)), bands), palette())
	for x, c := range columns {
		for b, power := range c.power {
			loudness := 1 + 10*math.Log10(float64(power/s.power))/shadeRange
			picture.SetColorIndex(x, bands-1-b, uint8(max(0, min(shades-1, shades*loudness))))
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}

// palette runs from night blue through purple and orange to pale yellow, lighter at every step.
func palette() color.Palette {
	stops := [][3]float64{{14, 16, 36}, {68, 30, 112}, {168, 52, 116}, {244, 128, 72}, {253, 244, 176}}
	colours := make(color.Palette, shades)
	for i := range colours {
		at := float64(i*(len(stops)-1)) / (shades - 1)
		k := min(int(at), len(stops)-2)
		blend := func(c int) uint8 { return uint8(stops[k][c] + (at-float64(k))*(stops[k+1][c]-stops[k][c])) }
		colours[i] = color.RGBA{blend(0), blend(1), blend(2), 255}
	}
	return colours
}

// turnsPath returns an SVG path of one track's turns, and their whole length. Each column, of the given seconds,
// is as high as the share of it that is speech, so that pauses show also where they are shorter than a column.
func turnsPath(turns []timeline.Turn, track int, unit float64) (path string, seconds float64) {
	var shares []float64
	for _, turn := range turns {
		if turn.Track != track {
			continue
		}
		seconds += turn.End - turn.Start
		from, to := turn.Start/unit, turn.End/unit
		shares = append(shares, make([]float64, max(0, int(to)+1-len(shares)))...)
		for x := math.Floor(from); x < to; x++ {
			shares[int(x)] += min(to, x+1) - max(from, x)
		}
	}
	var b strings.Builder
	start, height := 0, 0
	for x, share := range append(shares, 0) {
		next := int(math.Round(turnHeight * min(1, share)))
		if share > 0 {
			next = max(next, leastTurnHeight)
		}
		if next == height {
			continue
		}
		if height > 0 {
			fmt.Fprintf(&b, "M%d 0v-%dH%dV0", start, height, x)
		}
		start, height = x, next
	}
	return b.String(), seconds
}

// A tick is a mark on the time axis.
type tick struct {
	Seconds, Percent float64
	Label            string
}

func ticks(seconds float64) (marks []tick) {
	step := 3600 * math.Ceil(seconds/3600/mostTicks)
	for _, round := range []float64{1800, 600, 300, 120, 60, 30, 10, 5, 2, 1} {
		if seconds/round <= mostTicks {
			step = round
		}
	}
	for at := 0.0; at < 0.9*seconds; at += step { // A later label would stick out.
		marks = append(marks, tick{at, math.Round(1e4*at/seconds) / 100, clock(at)})
	}
	return marks
}

// clock rounds down, as a browser's player does.
func clock(seconds float64) string {
	s := int(seconds)
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
