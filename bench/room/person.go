package room

import (
	"math"
	"math/rand/v2"

	"github.com/demix-audio/demix/bench/metrics"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// voiceBeam makes a voice 1.5 times as strong ahead as to the side, and half as strong behind.
	voiceBeam = 0.5

	neckMetres = 0.09 // From the axis that a head turns about to the mouth.

	// Heads move at frequencies between these, in Hz: from slowly slumping to nodding.
	slowestSwayHz, fastestSwayHz = 0.03, 0.4

	// A pose is traced this often, in seconds. Sitters move 2 mm in that time, and walkers 1 cm.
	sittingHop, walkingHop = 0.064, 0.016

	fadeSeconds = 0.01 // At each end of a turn.
	wordSeconds = 0.05 // A turn starts where this much speech is at least as loud as the voice's mean.
)

// A Head faces the table's middle, give or take. The zero Head is held still.
type Head struct {
	Sway float64 // The standard deviation of its place, in metres. It is half that upwards.
	Turn float64 // The standard deviation of its direction, in degrees.
}

// Restless returns a Head that moves as much as that of someone who sits and talks.
func Restless() *Head { return &Head{Sway: 0.015, Turn: 14} }

// A wobble is a smooth random function of time with a variance of 1, made of sines.
type wobble [6]struct{ hz, phase float64 }

func newWobble(random *rand.Rand) (w wobble) {
	for i := range w {
		w[i].hz = slowestSwayHz * math.Pow(fastestSwayHz/slowestSwayHz, (float64(i)+random.Float64())/float64(len(w)))
		w[i].phase = random.Float64()
	}
	return w
}

func (w *wobble) at(seconds float64) (sum float64) {
	for _, sine := range w {
		sum += math.Sin(2 * math.Pi * (sine.hz*seconds + sine.phase))
	}
	return sum * math.Sqrt(2/float64(len(w)))
}

// placeAt returns where the source is when a share of the turn, from 0 to 1, is over.
func (t Turn) placeAt(share float64) Point {
	from, legs := t.Place, min(max(share, 0), 1)*float64(len(t.Walk))
	for _, to := range t.Walk {
		if legs <= 1 {
			return Point{from.X + legs*(to.X-from.X), from.Y + legs*(to.Y-from.Y), from.Z + legs*(to.Z-from.Z)}
		}
		from, legs = to, legs-1
	}
	return from
}

// person returns source i, which has a Head, as the microphones hear it.
func (s Scene) person(i int, dry []float32, f *field) metrics.Person {
	source, rate := s.Sources[i], float64(s.Rate)
	random := rand.New(rand.NewPCG(s.Seed, firstHeadStream+uint64(i)))
	x, y, z, yaw := newWobble(random), newWobble(random), newWobble(random), newWobble(random)
	person := metrics.Person{Image: s.newBlock(), Late: s.newBlock()}
	voice := script{speech: dry, rate: rate, power: power(dry)}
	for _, turn := range source.Turns {
		from, to := s.span(turn)
		if from == to {
			continue
		}
		poseAt := func(frame int) pose {
			seconds, place := float64(frame)/rate, turn.placeAt(float64(frame-from)/float64(to-from))
			inwards := math.Atan2(-place.Y, -place.X)
			facing := heading(inwards + source.Head.Turn*math.Pi/180*yaw.at(seconds))
			sway := vector{x.at(seconds), y.at(seconds), z.at(seconds) / 2}.scaled(source.Head.Sway)
			return pose{s.Room.locate(place).plus(sway).plus(facing.minus(heading(inwards)).scaled(neckMetres)), facing.scaled(voiceBeam)}
		}
		hop := sittingHop
		if turn.Walk != nil {
			hop = walkingHop
		}
		f.addMoving(person.Image, person.Late, from, voice.next(to-from), poseAt, int(hop*rate), s.Rate)
		person.Turns = append(person.Turns, metrics.Span{Start: float64(from) / rate, Stop: float64(to) / rate})
	}
	addBlock(person.Image, person.Late)
	return person
}

func heading(radians float64) vector {
	sin, cos := math.Sincos(radians)
	return vector{cos, sin, 0}
}

// A script hands out a voice's speech turn by turn, and starts again at its end.
type script struct {
	speech      []float32
	rate, power float64
	at          int
}

// next returns the speech for one turn. It starts on a word, and fades in and out.
func (s *script) next(frames int) []float32 {
	word := int(wordSeconds * s.rate)
	for skipped := 0; skipped < len(s.speech) && power(s.speech[s.at:min(s.at+word, len(s.speech))]) < s.power; skipped += word {
		s.at = (s.at + word) % len(s.speech)
	}
	said := make([]float32, frames)
	for done := 0; done < frames; {
		n := copy(said[done:], s.speech[s.at:])
		done, s.at = done+n, (s.at+n)%len(s.speech)
	}
	fade := make([]float32, min(int(fadeSeconds*s.rate), frames/2))
	for i := range fade {
		fade[i] = float32(i) / float32(len(fade))
		said[frames-1-i] *= fade[i]
	}
	vec.Mul(said[:len(fade)], said, fade)
	return said
}
