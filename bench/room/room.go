// Package room simulates what microphones hear of several sources, and keeps each source's share
// so that a separation can be scored:
//
//	recording, err := room.Talkers(2, room.Pair(), 15).Render()
//
// The same Scene always gives the same samples, apart from rounding on another processor.
package room

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/demix-audio/demix/audio"
)

const (
	soundSpeed = 343 // Metres per second.

	// earlySeconds is how long after the direct sound echoes are traced from mirror images.
	// Later ones are too many to trace, and are drawn at random.
	earlySeconds = 0.04

	// trebleHz is where the tail dies half as fast again as the RT60 says, as soft walls make it.
	trebleHz = 4000

	maxRT60   = 2    // Seconds.
	minSide   = 2    // Metres.
	maxSide   = 50   // Metres.
	minRadius = 0.05 // Metres. Nearer than this, a source is no louder.
)

// A Room is a box with a table near its middle.
type Room struct {
	Width, Depth, Height float64 // Metres along X, Y and Z.
	RT60                 float64 // Seconds for echoes to fade by 60 dB. Zero means no echoes.
}

// Office returns a small furnished room.
func Office() Room { return Room{Width: 5.2, Depth: 4.3, Height: 2.7, RT60: 0.25} }

func (r Room) size() vector { return vector{r.Width, r.Depth, r.Height} }

// locate returns p from the room's corner. The table is off centre, or echoes would come in pairs.
func (r Room) locate(p Point) vector {
	return vector{0.47*r.Width + p.X, 0.54*r.Depth + p.Y, 0.95 + p.Z}
}

// check refuses a room that cannot be simulated, or that does not hold the points.
func (r Room) check(points []Point) error {
	if !(r.RT60 >= 0 && r.RT60 <= maxRT60) {
		return fmt.Errorf("the RT60 is %g s, need 0 to %d", r.RT60, maxRT60)
	}
	for axis, side := range r.size() {
		if !(side >= minSide && side <= maxSide) {
			return fmt.Errorf("a side of the room is %g m, need %d to %d", side, minSide, maxSide)
		}
		for _, p := range points {
			if at := r.locate(p)[axis]; !(at > 0 && at < side) {
				return fmt.Errorf("a source or microphone %.2f m from the table's middle is outside the room: make the room larger",
					vector{p.X, p.Y, p.Z}.length())
			}
		}
	}
	return nil
}

// response returns the impulse response from a place to each microphone, scaled to a mean energy of 1.
func (r Room) response(place Point, micPoints []Point, rate int, seed uint64) audio.Block {
	source := r.locate(place)
	mics := make([]vector, len(micPoints))
	reach := 0.0 // The longest path that is traced, in metres.
	for m, p := range micPoints {
		mics[m] = r.locate(p)
		reach = max(reach, mics[m].minus(source).length()+earlySeconds*soundSpeed)
	}
	seconds := max(reach/soundSpeed, r.RT60)
	h := audio.NewBlock(len(mics), int(seconds*float64(rate))+2*pulseTaps)

	// Seeding by place gives a talker who returns to a seat the same echoes. The place is rounded
	// because its last bits differ between processors.
	random := rand.New(rand.NewPCG(seed, uint64(math.Round(1e4*source.dot(vector{1, math.E, math.Pi})))))
	if r.RT60 > 0 {
		r.addTail(h, mics, reach/soundSpeed, float64(rate), random)
	}
	r.addImages(h, source, mics, reach, float64(rate), random)
	scale(h, 1/math.Sqrt(power(h...)*float64(h.Frames())))
	return h
}

// addImages adds the direct sound and the echoes that travel at most reach metres (Allen and
// Berkley, 1979).
func (r Room) addImages(h audio.Block, source vector, mics []vector, reach, rate float64, random *rand.Rand) {
	// Eyring's formula: sound loses 60 dB over the walls that it meets in RT60 seconds.
	freePath := 2 / (1/r.Width + 1/r.Depth + 1/r.Height)
	reflection := math.Pow(1e-3, freePath/(soundSpeed*r.RT60))

	xs, ys, zs := mirror(source[0], r.Width, reach), mirror(source[1], r.Depth, reach), mirror(source[2], r.Height, reach)
	for _, x := range xs {
		for _, y := range ys {
			for _, z := range zs {
				bounces := x.bounces + y.bounces + z.bounces
				gain := math.Pow(reflection, float64(bounces))
				if bounces > 1 && random.IntN(2) == 0 {
					gain = -gain // Echoes of one sign would pile up into a boom.
				}
				for m, mic := range mics {
					if path := (vector{x.at, y.at, z.at}).minus(mic).length(); path <= reach {
						addPulse(h[m], path/soundSpeed*rate, gain/max(path, minRadius))
					}
				}
			}
		}
	}
}

type image struct {
	at      float64
	bounces int
}

// mirror returns the images of a coordinate between walls at 0 and side, out to reach beyond them.
func mirror(at, side, reach float64) []image {
	var images []image
	last := int(reach/side) + 1
	for n := -last; n <= last; n++ {
		offset := at
		if n%2 != 0 {
			offset = side - at
		}
		images = append(images, image{float64(n)*side + offset, max(n, -n)})
	}
	return images
}

// addTail fills the silent h from start seconds on with plane waves from random directions, which
// makes near microphones as alike as they are in a real diffuse field.
func (r Room) addTail(h audio.Block, mics []vector, start, rate float64, random *rand.Rand) {
	// Mirror images bring 4πc/V of energy a second before decay. Here one wave a frame brings it.
	level := math.Sqrt(4 * math.Pi * soundSpeed / (r.Width * r.Depth * r.Height) / rate)
	first := int(start * rate)
	for frame := first; frame < h.Frames(); frame++ {
		direction := vector{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		framesPerMetre := rate / soundSpeed / direction.length()
		gain := level * random.NormFloat64() * math.Pow(1e-3, float64(frame)/rate/r.RT60)
		arrival := float64(frame) + random.Float64()
		for m, mic := range mics {
			addPulse(h[m], arrival+direction.dot(mic.minus(mics[0]))*framesPerMetre, gain)
		}
	}

	pole := math.Exp(-2 * math.Pi * trebleHz / rate)
	trebleDecay := math.Pow(1e-3, 0.5/rate/r.RT60)
	for _, tail := range h {
		bass, trebleGain := 0.0, 1.0
		for i := first; i < len(tail); i++ {
			bass = pole*bass + (1-pole)*float64(tail[i])
			tail[i] = float32(bass + trebleGain*(float64(tail[i])-bass))
			trebleGain *= trebleDecay
		}
	}
}
