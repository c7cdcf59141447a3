package room

import "math"

// A Point is an offset in metres from the middle of the room's table, with Z upwards.
type Point struct{ X, Y, Z float64 }

// At returns the point at a bearing in degrees and a distance in metres from the table's middle,
// at the height of the microphones.
func At(degrees, metres float64) Point {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return Point{X: metres * cos, Y: metres * sin}
}

// Seats is the number of ready-made seats.
const Seats = len(seatDegrees)

// The first four seats differ well along the axis of Pair, which cannot tell front from back.
var seatDegrees = [...]float64{40, 130, 265, 190, 350, 85, 225, 305}

// Seat returns where the mouth of someone in seat i is, from 0 to Seats-1: about a metre from
// the table's middle.
func Seat(i int) Point {
	p := At(seatDegrees[i], 1+0.07*float64(i%3))
	p.Z = 0.25
	return p
}

// Pair returns two microphones 16 cm apart on the X axis.
func Pair() []Point { return Ring(2, 0.08) }

// Puck returns four microphones on a circle 6.4 cm across, as on a smart speaker.
func Puck() []Point { return Ring(4, 0.032) }

// Ring returns n microphones on a circle with the given radius in metres.
func Ring(n int, radius float64) []Point {
	mics := make([]Point, n)
	for i := range mics {
		mics[i] = At(360*float64(i)/float64(n), radius)
	}
	return mics
}

// CloseMics returns a microphone about 25 cm in front of each of the first n seats, as in a podcast.
func CloseMics(n int) []Point {
	mics := make([]Point, n)
	for i := range mics {
		seat := Seat(i)
		mics[i] = Point{0.78 * seat.X, 0.78 * seat.Y, seat.Z - 0.1}
	}
	return mics
}

// vector is a position or direction in metres from the room's corner.
type vector struct{ x, y, z float64 }

func (a vector) plus(b vector) vector    { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vector) minus(b vector) vector   { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vector) times(b vector) vector   { return vector{a.x * b.x, a.y * b.y, a.z * b.z} }
func (a vector) scaled(s float64) vector { return vector{s * a.x, s * a.y, s * a.z} }
func (a vector) dot(b vector) float64    { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vector) length() float64         { return math.Sqrt(a.dot(a)) }
