// Package room simulates what microphones hear of several sources, and keeps each source's share
// so that a separation can be scored:
//
//	recording, err := room.Talkers(2, room.Pair(), 15).Render()
//
// Talkers stand still and never pause, like loudspeakers. In a Conversation, people take turns and move.
// The same Scene always gives the same samples, apart from rounding on another processor.
package room

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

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
	for _, side := range []float64{r.Width, r.Depth, r.Height} {
		if !(side >= minSide && side <= maxSide) {
			return fmt.Errorf("a side of the room is %g m, need %d to %d", side, minSide, maxSide)
		}
	}
	for _, p := range points {
		if at := r.locate(p); !(min(at.x, at.y, at.z, r.Width-at.x, r.Depth-at.y, r.Height-at.z) > 0) {
			return fmt.Errorf("a source or microphone %.2f m from the table's middle is outside the room: make the room larger",
				vector{p.X, p.Y, p.Z}.length())
		}
	}
	return nil
}

func (r Room) locateAll(points []Point) []vector {
	located := make([]vector, len(points))
	for i, p := range points {
		located[i] = r.locate(p)
	}
	return located
}

// tracedReach returns the longest path that is traced between sources and mics, in metres.
func tracedReach(sources, mics []vector) (reach float64) {
	for _, source := range sources {
		for _, mic := range mics {
			reach = max(reach, mic.minus(source).length()+earlySeconds*soundSpeed)
		}
	}
	return reach
}

// responseFrames returns the length of a response with all its echoes.
func (r Room) responseFrames(reach float64, rate int) int {
	return int(max(reach/soundSpeed, r.RT60)*float64(rate)) + 2*pulseTaps
}

// response returns the impulse response from a place to each microphone, scaled to a mean energy of 1.
func (r Room) response(place Point, micPoints []Point, rate int, seed uint64) audio.Block {
	source, mics := r.locate(place), r.locateAll(micPoints)
	reach := tracedReach([]vector{source}, mics)
	h := audio.NewBlock(len(mics), r.responseFrames(reach, rate))

	// Seeding by place gives a talker who returns to a seat the same echoes. The place is rounded
	// because its last bits differ between processors.
	random := rand.New(rand.NewPCG(seed, uint64(math.Round(1e4*source.dot(vector{1, math.E, math.Pi})))))
	if r.RT60 > 0 {
		r.addTail([]audio.Block{h}, mics, reach/soundSpeed, float64(rate), random)
	}
	addEarly(h, r.reflections(reach, random), pose{at: source}, mics, reach, float64(rate))
	scale(h, 1/math.Sqrt(energy(h)))
	return h
}

// A reflection is one way from a source to a microphone, by which the source is heard as a mirror
// image (Allen and Berkley, 1979). The direct sound is one too.
type reflection struct {
	offset, flip vector // On each axis, the image of x is at offset + flip·x.
	gain         float64
}

// reflections returns all those that can be shorter than reach metres, and some more.
func (r Room) reflections(reach float64, random *rand.Rand) []reflection {
	// Eyring's formula: sound loses 60 dB over the walls that it meets in RT60 seconds.
	freePath := 2 / (1/r.Width + 1/r.Depth + 1/r.Height)
	wall := math.Pow(1e-3, freePath/(soundSpeed*r.RT60))

	var all []reflection
	xs, ys, zs := mirrors(r.Width, reach), mirrors(r.Depth, reach), mirrors(r.Height, reach)
	for _, x := range xs {
		for _, y := range ys {
			for _, z := range zs {
				bounces := x.bounces + y.bounces + z.bounces
				gain := math.Pow(wall, float64(bounces))
				if bounces > 1 && random.IntN(2) == 0 {
					gain = -gain // Echoes of one sign would pile up into a boom.
				}
				all = append(all, reflection{vector{x.offset, y.offset, z.offset}, vector{x.flip, y.flip, z.flip}, gain})
			}
		}
	}
	return all
}

type mirror struct {
	offset, flip float64
	bounces      int
}

// mirrors returns the images of an axis between walls at 0 and side, out to reach beyond them.
func mirrors(side, reach float64) []mirror {
	var images []mirror
	last := int(reach/side) + 1
	for n := -last; n <= last; n++ {
		image := mirror{float64(n) * side, 1, max(n, -n)}
		if n%2 != 0 {
			image.offset, image.flip = image.offset+side, -1
		}
		images = append(images, image)
	}
	return images
}

// A pose is where a source is and how it points. It is 1 + beam·u times as strong in direction u.
type pose struct{ at, beam vector }

// addEarly adds the reflections that travel at most reach metres.
func addEarly(h audio.Block, reflections []reflection, source pose, mics []vector, reach, rate float64) {
	for _, r := range reflections {
		image, beam := r.offset.plus(r.flip.times(source.at)), r.flip.times(source.beam)
		for m, mic := range mics {
			ray := mic.minus(image)
			if ray.dot(ray) <= reach*reach {
				path := ray.length()
				spreading := max(path, minRadius)
				addPulse(h[m], path/soundSpeed*rate, r.gain*(1+beam.dot(ray)/spreading)/spreading)
			}
		}
	}
}

// addTail fills silent responses from start seconds on with plane waves from random directions, which
// makes near microphones as alike as they are in a real diffuse field. The parts take the waves in turn.
func (r Room) addTail(parts []audio.Block, mics []vector, start, rate float64, random *rand.Rand) {
	// Mirror images bring 4πc/V of energy a second before decay. Here one wave a frame brings it.
	level := math.Sqrt(4 * math.Pi * soundSpeed / (r.Width * r.Depth * r.Height) / rate)
	first := int(start * rate)
	for frame := first; frame < parts[0].Frames(); frame++ {
		direction := vector{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		framesPerMetre := rate / soundSpeed / direction.length()
		gain := level * random.NormFloat64() * math.Pow(1e-3, float64(frame)/rate/r.RT60)
		arrival := float64(frame) + random.Float64()
		h := parts[frame%len(parts)]
		for m, mic := range mics {
			addPulse(h[m], arrival+direction.dot(mic.minus(mics[0]))*framesPerMetre, gain)
		}
	}

	pole := math.Exp(-2 * math.Pi * trebleHz / rate)
	trebleDecay := math.Pow(1e-3, 0.5/rate/r.RT60)
	for _, tail := range slices.Concat(parts...) {
		bass, trebleGain := 0.0, 1.0
		for i := first; i < len(tail); i++ {
			bass = pole*bass + (1-pole)*float64(tail[i])
			tail[i] = float32(bass + trebleGain*(float64(tail[i])-bass))
			trebleGain *= trebleDecay
		}
	}
}
