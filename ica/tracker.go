package ica

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/internal/dsp/assign"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// sameSine is the sine of the widest angle, about 12°, that a source turns through in a step.
	sameSine = 0.2

	// twinSine is the sine of the angle, about 3°, within which a newcomer is taken for a source
	// that is already there.
	twinSine = 0.05

	// challenge is how long, in seconds, a component must last to replace a known source.
	challenge = 0.7

	// When talkers are counted, a component needs this share of the strongest voice's power to get a
	// track. A Gaussian one, which may be dense music or only hiss, needs more.
	talkerShare, noiseSourceShare = 1e-4, 0.1
)

// A tracker gives the components of each window a lasting order, sign and scale. It remembers
// each source's direction, so the filter keeps out a source that the window no longer holds.
type tracker struct {
	countTalkers bool
	step         float64 // Seconds between updates.
	probation    float64 // Seconds until a source is known.

	tracks []*source     // Nil for a spare track.
	rest   *mat.SymDense // Covariance of all in the last window that is on no track.
	solver assign.Solver
}

func newTracker(spec engine.Spec, windowFrames int) *tracker {
	step := float64(spec.Step) / float64(spec.Rate)
	return &tracker{
		countTalkers: spec.CountTalkers,
		step:         step,
		probation:    min(1.25*float64(windowFrames)/float64(spec.Rate), 5) + step,
		tracks:       make([]*source, spec.Tracks),
		rest:         mat.NewSymDense(spec.Mics, nil),
	}
}

// update takes the components of a window, and the covariance of what they leave.
func (t *tracker) update(found []component, residual *mat.SymDense, usable []bool) {
	t.rest.CopySym(residual)
	for _, c := range found {
		t.rest.SymRankOne(t.rest, 1, mat.NewVecDense(len(c.gains), c.gains))
	}
	weights := t.micWeights(usable)
	t.mergeTwins(found, weights)
	for k, i := range t.match(found, weights) {
		switch s := t.tracks[k]; {
		case s != nil && s.known && (i < 0 || !s.accepts(found[i])):
			s.away, s.challenged = s.away+t.step, 0
		case i < 0:
			t.tracks[k] = nil
		default:
			t.tracks[k] = t.take(s, found[i], weights, usable)
		}
	}
	t.seat()
}

// take returns the source on a track, which was s or nil, once c has been matched to that track.
func (t *tracker) take(s *source, c component, weights []float64, usable []bool) *source {
	if s != nil {
		sine, factor := s.compare(c, weights)
		if sine <= sameSine {
			s.follow(c, factor, usable, t.step)
			s.known = s.heard >= t.probation
		} else {
			s.challenged += t.step
			if !s.known || !s.structured || s.challenged >= challenge {
				s = nil
			}
		}
	}
	if s == nil {
		s = newSource(c, usable)
	}
	t.rest.SymRankOne(t.rest, -1, mat.NewVecDense(len(c.gains), c.gains))
	return s
}

// present counts the lasting sources that the last window held.
func (t *tracker) present() (n int) {
	for _, s := range t.tracks {
		if s != nil && s.structured && s.away == 0 && s.heard >= challenge {
			n++
		}
	}
	return n
}

// micWeights returns 1 over each microphone's power, from the rest and from every source at its
// usual level, or 0 if it is unusable or silent.
func (t *tracker) micWeights(usable []bool) []float64 {
	weights := make([]float64, len(usable))
	for m := range weights {
		power := t.rest.At(m, m)
		for _, s := range t.tracks {
			if s != nil {
				power += s.level * s.direction[m] * s.direction[m]
			}
		}
		if usable[m] && power > 0 {
			weights[m] = 1 / power
		}
	}
	return weights
}

// mergeTwins joins components that are the same source, heard before and after it moved a little.
func (t *tracker) mergeTwins(found []component, weights []float64) {
	owners := make(map[*source]int)
	for i, c := range found {
		var owner *source
		nearest := twinSine
		for _, s := range t.tracks {
			if s == nil || c.remnant {
				continue
			}
			if sine, _ := s.compare(c, weights); sine < nearest {
				owner, nearest = s, sine
			}
		}
		if twin, taken := owners[owner]; taken {
			found[twin].absorb(&found[i])
		} else if owner != nil {
			owners[owner] = i
		}
	}
}

// talkerTest returns a test of whether a component deserves a track of its own.
func (t *tracker) talkerTest(found []component) func(component) bool {
	voice := 0.0 // The power of the strongest sound that is not Gaussian.
	for _, c := range found {
		if c.structured {
			voice = max(voice, c.power())
		}
	}
	for _, s := range t.tracks {
		if s != nil && s.structured {
			voice = max(voice, s.level)
		}
	}
	return func(c component) bool {
		return !t.countTalkers || c.structured && c.power() >= talkerShare*voice ||
			voice > 0 && c.power() >= noiseSourceShare*voice
	}
}

// affinity scores c for the track of s, which may be nil. Zero forbids it. A component goes to the
// source that it resembles, or else to a spare track, or else replaces the most similar source.
func affinity(s *source, c component, talker bool, weights []float64) float64 {
	sine := 1.0
	if s != nil {
		sine, _ = s.compare(c, weights)
	}
	held := s != nil && s.known
	switch {
	case c.remnant:
		return 0
	case talker && (!held || !s.structured && c.structured):
		sine = min(sine+twinSine, sameSine) // A newcomer loses to a known source that is about as near.
	case held && sine <= sameSine && (c.structured || s.accepts(c)):
		// A source claims even a faint trace of itself, which would otherwise start a second track.
	case held && talker && s.yieldsTo(c):
	default:
		return 0
	}
	score := math.Log(2 / (sine + 1e-3)) // One close match outweighs several loose ones.
	if !c.structured {
		score /= 10 // Noise takes what is left.
	}
	return score
}

// match returns the component for each track, or -1.
func (t *tracker) match(found []component, weights []float64) []int {
	isTalker := t.talkerTest(found)
	var scores []float64
	for _, s := range t.tracks {
		for _, c := range found {
			scores = append(scores, affinity(s, c, isTalker(c), weights))
		}
	}
	match := t.solver.Best(scores, len(t.tracks), len(found))
	for k, i := range match {
		if i >= 0 && scores[k*len(found)+i] == 0 {
			match[k] = -1
		}
	}
	return match
}

// seat arranges the sources that are not yet known on the tracks that the known ones leave.
// A source that is close to microphone N gets track N. Others stay put, or fill from the first.
func (t *tracker) seat() {
	var open []int
	var newcomers []*source
	var scores []float64
	for k, s := range t.tracks {
		if s == nil || !s.known {
			open = append(open, k)
		}
	}
	for _, from := range open {
		s := t.tracks[from]
		if s == nil {
			continue
		}
		t.tracks[from], newcomers = nil, append(newcomers, s)
		for _, to := range open {
			score := -float64(to)
			if to == from && s.heard > 0 {
				score += 0.5
			}
			if t.countTalkers && s.closeTo(to) {
				score += 100
			}
			scores = append(scores, score)
		}
	}
	for i, seat := range t.solver.Best(scores, len(newcomers), len(open)) {
		t.tracks[open[seat]] = newcomers[i]
	}
}
