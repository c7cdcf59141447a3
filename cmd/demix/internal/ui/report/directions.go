package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/demix-audio/demix/audio/geometry"
	"github.com/demix-audio/demix/stream"
)

// Radii in the plan of the room, as in page.html.
const micRadius, seatRadius = 30, 78

// Directions keeps enough to draw where each talker was over time. Its memory does not depend on the length of the audio.
type Directions struct {
	mics    []geometry.Point
	seconds float64                    // In a column.
	columns [stream.MaxSources][]int16 // The last azimuth in each, in whole degrees, or -1.
}

// NewDirections takes a place for each microphone.
func NewDirections(mics []geometry.Point) *Directions { return &Directions{mics: mics, seconds: 0.1} }

// Add takes a track's azimuth at some time.
func (d *Directions) Add(track int, seconds, azimuth float64) {
	for seconds >= mostColumns*d.seconds {
		d.halve()
	}
	x := int(seconds / d.seconds)
	for len(d.columns[track]) <= x {
		d.columns[track] = append(d.columns[track], -1)
	}
	d.columns[track][x] = int16(math.Round(azimuth))
}

func (d *Directions) halve() {
	for k, columns := range d.columns {
		d.columns[k] = columns[:0]
		for pair := range slices.Chunk(columns, 2) {
			kept := pair[len(pair)-1]
			if kept < 0 {
				kept = pair[0]
			}
			d.columns[k] = append(d.columns[k], kept)
		}
	}
	d.seconds *= 2
}

// path returns an SVG path of a dash for each of a track's columns, with 0° at the bottom.
func (d *Directions) path(track int) string {
	var b strings.Builder
	for x, azimuth := range d.columns[track] {
		if azimuth >= 0 {
			fmt.Fprintf(&b, "M%d %dh1", x, 360-azimuth)
		}
	}
	return b.String()
}

// A spot is a numbered place in the plan of the room, in which y runs down.
type spot struct {
	Number int
	X, Y   float64
}

func spotAt(number int, x, y float64) spot {
	return spot{number, math.Round(10*x) / 10, math.Round(-10*y) / 10}
}

func seat(number int, azimuth float64) spot {
	y, x := math.Sincos(azimuth * math.Pi / 180)
	return spotAt(number, seatRadius*x, seatRadius*y)
}

// micSpots returns the microphones that have a place, as seen from above and about their middle.
func (d *Directions) micSpots(rows []row) (spots []spot) {
	var x, y, widest float64
	for m, p := range d.mics {
		if !math.IsNaN(p[0]) {
			spots, x, y = append(spots, spot{rows[m].Number, p[0], p[1]}), x+p[0], y+p[1]
		}
	}
	x, y = x/float64(len(spots)), y/float64(len(spots))
	for _, s := range spots {
		widest = max(widest, math.Hypot(s.X-x, s.Y-y))
	}
	for i, s := range spots {
		spots[i] = spotAt(s.Number, micRadius*(s.X-x)/widest, micRadius*(s.Y-y)/widest)
	}
	return spots
}
