package direction

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/internal/kernel/plane"
)

const (
	speedOfSound = 343.0 // Metres a second.

	azimuths = 144 // A multiple of plane.Width.
	spacing  = 360.0 / azimuths

	// wideArray is the width, in metres, from which a talker's distance changes the delays too much to ignore.
	wideArray = 0.4

	// An array is straight or level if it strays from that by less than this share of its width.
	straightness = 0.02
)

// A pair is two microphones, of which a is the later in the input.
type pair struct {
	a, b   int
	apart  float64   // Metres.
	weight []float32 // [bin]
	lags   []float32 // [cell]: where in a correlation a talker there has their peak.
}

// A grid is the directions that are tried: a ring of azimuths for each elevation and distance.
type grid struct {
	mics     [][3]float64
	straight bool
	rings    int
	allowed  []float32 // [cell]: 1, or 0 behind a straight array.
	pairs    []pair
}

func (g *grid) cells() int { return g.rings * azimuths }

func newGrid(mics [][3]float64, placed []int, c *correlator) *grid {
	var centre [3]float64
	for _, m := range placed {
		centre = add(centre, 1/float64(len(placed)), mics[m])
	}
	shape := shapeOf(mics, placed)
	elevations, ranges := shape.elevations(), shape.ranges()
	g := &grid{mics: slices.Clone(mics), straight: shape.straight, rings: len(elevations) * len(ranges)}
	g.allowed = plane.New(g.cells())
	talkers := make([][3]float64, g.cells())
	for cell := range talkers {
		sin, cos := math.Sincos(float64(cell%azimuths) * spacing * math.Pi / 180)
		ring := cell / azimuths
		up, out := math.Sincos(elevations[ring/len(ranges)] * math.Pi / 180)
		talkers[cell] = add(centre, ranges[ring%len(ranges)], [3]float64{cos * out, sin * out, up})
		if shape.faces(cos, sin) {
			g.allowed[cell] = 1
		}
	}
	for i, a := range placed {
		for _, b := range placed[:i] {
			p := pair{a: a, b: b, apart: distance(mics[a], mics[b]), lags: make([]float32, len(talkers))}
			p.weight = c.weights(p.apart)
			for cell, talker := range talkers {
				p.lags[cell] = c.place((distance(talker, mics[a]) - distance(talker, mics[b])) / speedOfSound)
			}
			g.pairs = append(g.pairs, p)
		}
	}
	return g
}

// mirror makes a response say nothing of front and back, if faults have left only microphones in one line.
// Someone who was known then keeps their side, and a newcomer gets no direction rather than the wrong one.
func (g *grid) mirror(response []float32, working []int) {
	s := shapeOf(g.mics, working)
	if g.straight || !s.straight {
		return
	}
	twice := int(math.Round(2*math.Atan2(s.front[0], -s.front[1])*180/math.Pi/spacing)) + 2*azimuths // The line's azimuth.
	for ring := range slices.Chunk(response, azimuths) {
		for cell := range ring {
			ring[cell] = max(ring[cell], ring[(twice-cell)%azimuths])
		}
	}
}

// A shape says what an array cannot tell apart.
type shape struct {
	width    float64    // Metres, from above.
	level    bool       // Above from below.
	straight bool       // Front from back: from above, it is a line.
	rod      bool       // Any elevation: it is a line from every side.
	front    [2]float64 // The side of that line on which talkers are taken to be.
}

func shapeOf(mics [][3]float64, placed []int) shape {
	var from, along [3]float64 // The pair that is widest from above.
	for _, a := range placed {
		for _, b := range placed {
			if d := add(mics[b], -1, mics[a]); math.Hypot(d[0], d[1]) > math.Hypot(along[0], along[1]) {
				from, along = mics[a], d
			}
		}
	}
	width := math.Hypot(along[0], along[1])
	s := shape{width: width, level: true, straight: true, rod: true, front: [2]float64{-along[1] / width, along[0] / width}}
	if s.front[1] < -straightness || s.front[1] <= straightness && s.front[0] < 0 {
		s.front = [2]float64{-s.front[0], -s.front[1]}
	}
	for _, m := range placed {
		d := add(mics[m], -1, from)
		share := (d[0]*along[0] + d[1]*along[1]) / (width * width)
		s.level = s.level && math.Abs(d[2]) < straightness*width
		s.straight = s.straight && math.Abs(d[0]*s.front[0]+d[1]*s.front[1]) < straightness*width
		s.rod = s.rod && distance(add(d, -share, along), [3]float64{}) < straightness*width
	}
	return s
}

// elevations are in degrees. Those of a level array shorten its delays in even steps.
func (s shape) elevations() []float64 {
	switch {
	case s.rod:
		return []float64{0}
	case s.level:
		return []float64{0, 25, 37, 47, 57, 67}
	}
	return []float64{-60, -48, -36, -24, -12, 0, 12, 24, 36, 48, 60}
}

// ranges are in metres from the middle.
func (s shape) ranges() []float64 {
	if s.width < wideArray {
		return []float64{1.5}
	}
	return []float64{0.6 * s.width, 0.8 * s.width, 1.2 * s.width, 2 * s.width, 6 * s.width}
}

func (s shape) faces(x, y float64) bool { return !s.straight || x*s.front[0]+y*s.front[1] > -1e-9 }

// add returns a + gain·b.
func add(a [3]float64, gain float64, b [3]float64) [3]float64 {
	return [3]float64{a[0] + gain*b[0], a[1] + gain*b[1], a[2] + gain*b[2]}
}

func distance(a, b [3]float64) float64 {
	return math.Hypot(math.Hypot(a[0]-b[0], a[1]-b[1]), a[2]-b[2])
}
