package direction

import (
	"slices"

	"github.com/demix-audio/demix/internal/kernel/plane"
)

const (
	sampleBins   = 600 // About a second and a half of speech.
	leastSamples = 3
	checkMemory  = 0.95 // From one sample to the next.

	// The right geometry fits to 0.9 or more, also in real rooms, and one with two microphones swapped to 0.75 or less.
	leastFit = 0.8
)

// A sample is enough of one talker's onsets for each pair of microphones to show its own delay.
type sample struct {
	cross  plane.Hermitian
	weight float32
}

func (s *sample) clear() {
	s.cross.Clear()
	s.weight = 0
}

// A check compares how well the best direction explains the samples with how well any delays could.
type check struct {
	samples       int
	steered, free float64
}

// sample adds a talker's latest evidence to their sample, and checks that if it is complete.
func (f *Finder) sample(t *talker) {
	s, c := &t.sample, &f.check
	s.cross.Mix(s.cross, t.cross, 1, 1)
	s.weight += t.weight
	if s.weight*f.analyser.worth() < sampleBins {
		return
	}
	_, free := f.steer(s.cross)
	c.samples++
	c.steered, c.free = checkMemory*c.steered+float64(slices.Max(f.response)), checkMemory*c.free+float64(free)
	s.clear()
}

// Contradicted reports whether the delays between the microphones fit no direction.
func (f *Finder) Contradicted() bool {
	return f.check.samples >= leastSamples && f.check.steered < leastFit*f.check.free
}
