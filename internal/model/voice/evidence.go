package voice

import (
	"github.com/demix-audio/demix/internal/kernel/neural"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Evidence is what a set of segments says about one voice. The zero value is the empty set.
//
// The model is two-covariance PLDA, with a third term. A Vector is the sum of three Gaussians: the person, an offset
// for the session, and chance, whose variance falls as the segment gets longer. A session is one seat in one room.
type Evidence struct {
	Sum       [Dimensions]float32 // Of the vectors, each times its precision.
	Precision float32
}

// Evidence returns the evidence of one segment.
func (v *Vector) Evidence() Evidence {
	m := load()
	e := Evidence{Precision: v.Seconds / (m.secondOfSound + m.segment*v.Seconds)}
	vec.Scale(e.Sum[:], v.Values[:], e.Precision)
	return e
}

// Add adds the segments of other.
func (e *Evidence) Add(other *Evidence) { e.AddScaled(other, 1) }

// AddScaled adds the segments of other with a weight, such as how likely they belong. A weight of -1 takes them out again.
func (e *Evidence) AddScaled(other *Evidence, weight float32) {
	vec.MulAdd(e.Sum[:], other.Sum[:], weight)
	e.Precision += weight * other.Precision
}

// Scale multiplies the weight of every segment. A factor under 1 forgets.
func (e *Evidence) Scale(factor float32) {
	vec.Scale(e.Sum[:], e.Sum[:], factor)
	e.Precision *= factor
}

// Session returns what the segments say about the person, given that they share one session's offset. However
// many they are, its precision is bounded. Sessions of one person add up as segments do.
func (e *Evidence) Session() Evidence {
	session := *e
	session.Scale(1 / (1 + load().session*e.Precision))
	return session
}

// LogLikelihood returns the natural log of how much likelier the set is to come from some one person than from the
// average voice. For sets a and b, L(a+b) - L(a) - L(b) is the log likelihood ratio of one person against two.
// It takes the members of a set to be independent, so it is calibrated for sums of what Session returns.
func (e *Evidence) LogLikelihood() float64 {
	m := load()
	var ratio, mean [Dimensions]float32
	plane.Affine(ratio[:], m.between[:], e.Precision, 1)
	vec.Mul(mean[:], m.between[:], e.Sum[:])
	plane.Div(mean[:], mean[:], ratio[:])
	neural.Log(ratio[:])
	return float64(m.trust) * (float64(vec.Dot(mean[:], e.Sum[:])) - float64(plane.Sum(ratio[:]))) / 2
}

// Compare returns the natural log of the likelihood ratio that two sets of segments are one person's rather
// than two people's. It takes each set for one session. It is 0 if either is empty.
func Compare(a, b *Evidence) float64 {
	first, second := a.Session(), b.Session()
	both := first
	both.Add(&second)
	return both.LogLikelihood() - first.LogLikelihood() - second.LogLikelihood()
}
