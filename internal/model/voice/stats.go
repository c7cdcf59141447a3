package voice

import (
	"math"

	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Dimensions is the length of a Vector.
const Dimensions = 96

// varianceFloor is added to each feature's variance, as in training.
const varianceFloor = 1e-3

// Stats sum up the network's features over some speech. The zero value is empty.
type Stats struct {
	Sum, Squares [width]float32
	Weight       float32 // The frames' weights, each times the attention that the network pays to it.
	Seconds      float32 // The frames' weights, each times its length.
}

func (s *Stats) add(features *[width]float32, weight, seconds float32) {
	vec.MulAdd(s.Sum[:], features[:], weight)
	vec.Mul(features[:], features[:], features[:])
	vec.MulAdd(s.Squares[:], features[:], weight)
	s.Weight += weight
	s.Seconds += seconds
}

// Add adds the speech of other.
func (s *Stats) Add(other *Stats) {
	vec.MulAdd(s.Sum[:], other.Sum[:], 1)
	vec.MulAdd(s.Squares[:], other.Squares[:], 1)
	s.Weight += other.Weight
	s.Seconds += other.Seconds
}

// Scale multiplies the weight of everything heard so far. A factor under 1 forgets.
func (s *Stats) Scale(factor float32) {
	vec.Scale(s.Sum[:], s.Sum[:], factor)
	vec.Scale(s.Squares[:], s.Squares[:], factor)
	s.Weight *= factor
	s.Seconds *= factor
}

// Reset empties s.
func (s *Stats) Reset() { *s = Stats{} }

// A Vector is one segment of speech as a point in a space of voices, in which the dimensions are independent.
type Vector struct {
	Values  [Dimensions]float32
	Seconds float32
}

// Vector returns the voice that s has heard, or the zero Vector if that is next to nothing.
func (s *Stats) Vector() Vector {
	if s.Weight < 1e-10 {
		return Vector{}
	}
	var moments [2 * width]float32
	mean, spread := moments[:width], moments[width:]
	vec.Scale(mean, s.Sum[:], 1/s.Weight)
	vec.Mul(spread, mean, mean)
	plane.Mix(spread, s.Squares[:], spread, 1/s.Weight, -1)
	plane.AtLeast(spread, spread, 0)
	plane.Affine(spread, spread, 1, varianceFloor)
	plane.Sqrt(spread, spread)
	m := load()
	var direction [embedding]float32
	m.embed.Apply(direction[:], moments[:])
	vec.Scale(direction[:], direction[:], 1/sqrt(vec.Dot(direction[:], direction[:])))
	v := Vector{Seconds: s.Seconds}
	m.project.Apply(v.Values[:], direction[:])
	// Chance takes up part of a short segment's unit length, which leaves the voice too small.
	vec.Scale(v.Values[:], v.Values[:], sqrt(1+m.shrinkSeconds/s.Seconds))
	return v
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
