package ica

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// A component updates a known source only if it has this share of the source's usual power.
	// Anything weaker is the noise in a pause, and would spoil what is known.
	structuredShare = 0.01
	gaussianShare   = 0.25

	// An update counts in full if the window, and its last step, hold these shares of the usual power.
	trustedShare, activeShare = 0.5, 0.05

	// patience is the time, in seconds, in which structuredShare falls tenfold while a source is
	// away, so that one that has turned quiet for good is followed again.
	patience = 60

	// levelMemory is the time constant of a source's usual power, in seconds.
	levelMemory = 10

	// A track moves to a microphone that hears its source this many times as strongly.
	// Once the source is known, that means its own microphone has all but lost it.
	newHopRatio, knownHopRatio = 1.03, 2

	// closeRatio is the lead, in amplitude, that makes a microphone a source's own: 4 dB.
	closeRatio = 1.6
)

// A component is one output of FastICA on one window.
type component struct {
	gains      []float64 // Its RMS amplitude at each microphone, with sign.
	structured bool      // It is clearly not Gaussian.
	activity   float64   // Its power in the last step, over its power in the window.
	remnant    bool      // It is what absorb left over, and no source.
}

// absorb turns two parts of one sound into their principal axes: c becomes the sound.
func (c *component) absorb(part *component) {
	sin, cos := math.Sincos(math.Atan2(2*floats.Dot(c.gains, part.gains), c.power()-part.power()) / 2)
	c.activity = cos*cos*c.activity + sin*sin*part.activity
	for m, gain := range c.gains {
		c.gains[m], part.gains[m] = cos*gain+sin*part.gains[m], cos*part.gains[m]-sin*gain
	}
	c.structured, part.remnant = c.structured || part.structured, true
}

func (c component) power() float64 { return floats.Dot(c.gains, c.gains) }

// A source is what is remembered of the sound on one track.
type source struct {
	direction  []float64 // Its gain at each microphone, of unit length. The sign is the track's.
	measured   []bool    // Which of those gains are known.
	level      float64   // Its usual power, summed over microphones.
	mic        int       // The track sounds like this microphone.
	heard      float64   // Seconds for which it has been found.
	away       float64   // Seconds since it was last found.
	challenged float64   // Seconds for which a component in another direction has wanted its track.
	structured bool      // It has been clearly not Gaussian.
	known      bool      // It has outlasted a window, so it is no passing noise and is remembered.
}

func newSource(c component, usable []bool) *source {
	s := &source{direction: slices.Clone(c.gains), measured: slices.Clone(usable), level: c.power(), structured: c.structured}
	normalize(s.direction)
	s.chooseMic(1)
	return s
}

// accepts reports whether c is strong enough to be this source.
func (s *source) accepts(c component) bool {
	share := gaussianShare
	if c.structured {
		share = structuredShare * s.fading()
	}
	return c.power() >= share*s.level
}

// yieldsTo reports whether c, which lies in another direction, may take this source's track.
// The first and last scraps of a sound point anywhere, so c must be strong, and sounding now.
func (s *source) yieldsTo(c component) bool {
	return s.accepts(c) && c.power()*min(1, c.activity) >= gaussianShare*s.level*s.fading()
}

func (s *source) fading() float64 { return math.Pow(10, -s.away/patience) }

// compare returns the sine of the angle between c and s, and the factor that best takes c's gains
// to s's direction. Each microphone counts by its weight, which is zero if it is unusable.
func (s *source) compare(c component, weights []float64) (sine, factor float64) {
	var ss, cc, sc float64
	for m, weight := range weights {
		if s.measured[m] {
			ss += weight * s.direction[m] * s.direction[m]
			cc += weight * c.gains[m] * c.gains[m]
			sc += weight * s.direction[m] * c.gains[m]
		}
	}
	if sc == 0 {
		return 1, 0
	}
	return math.Sqrt(max(0, 1-sc/ss*sc/cc)), sc / cc
}

// follow moves s towards c, whose gains times factor are on the scale of s's direction.
// A known source moves less when the window holds little of it, and not at all while it is silent,
// when the window can only lose what it held.
func (s *source) follow(c component, factor float64, usable []bool, seconds float64) {
	trust, hopRatio := 1.0, newHopRatio
	if s.known {
		share := c.power() / s.level
		trust, hopRatio = min(1, share/trustedShare)*min(1, share*c.activity/activeShare), knownHopRatio
	}
	for m, gain := range c.gains {
		switch {
		case usable[m] && s.measured[m]:
			s.direction[m] += trust * (factor*gain - s.direction[m])
		case usable[m]:
			s.direction[m], s.measured[m] = factor*gain, true
		}
	}
	normalize(s.direction)
	s.chooseMic(hopRatio)
	s.heard += seconds
	s.away, s.challenged, s.structured = 0, 0, s.structured || c.structured
	s.level += (c.power() - s.level) * min(1, seconds/min(s.heard, levelMemory))
}

// chooseMic moves the track to the loudest microphone if that leads by ratio. A known source keeps
// its sign even then, because opposite signs would cancel in the crossfade.
func (s *source) chooseMic(ratio float64) {
	if m := s.loudest(); math.Abs(s.direction[m]) > ratio*math.Abs(s.direction[s.mic]) {
		s.mic = m
	}
	if !s.known && s.direction[s.mic] < 0 {
		floats.Scale(-1, s.direction)
	}
}

func (s *source) loudest() int { return largest(s.direction) }

// closeTo reports whether microphone mic hears s far better than any other does.
func (s *source) closeTo(mic int) bool {
	for m, gain := range s.direction {
		if m != mic && closeRatio*math.Abs(gain) > math.Abs(s.direction[mic]) {
			return false
		}
	}
	return true
}

// largest returns the index of the element of greatest magnitude.
func largest(v []float64) int {
	best := 0
	for i := range v {
		if math.Abs(v[i]) > math.Abs(v[best]) {
			best = i
		}
	}
	return best
}
