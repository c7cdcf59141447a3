package iva

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/demix-audio/demix/stream/engine"
)

const (
	defaultWindow = 30 * time.Second

	// mostMemory bounds the window's samples and spectra, in bytes.
	mostMemory = 2 << 30

	// Frames are the longest power of two within these bounds, in seconds: 64 ms to 1.024 s at 16 kHz.
	shortestSeconds, longestSeconds = 0.1, 1.1

	// Audio is learned from at the lowest rate from this one on that halving reaches.
	lowestFullRate = 44100

	// mostForesight is how far ahead the learner of a finished recording listens, at most. The stream
	// holds that audio back, so there is a bound on its samples too: 30 s of 16 microphones at 48 kHz.
	mostForesight, mostHeldBack = time.Minute, 22 << 20

	// mostAhead bounds the look-ahead of all microphones together, by which the filters grow: 85 ms of 16 at 192 kHz.
	mostAhead = 1 << 18
)

// A plan holds the sizes that follow from a Spec, in samples at the rate that is learned from.
type plan struct {
	spec              engine.Spec  // With that rate and its step.
	factor            int          // How much faster the stream is.
	shape             engine.Shape // At the stream's rate.
	shortest, longest int          // Frames.
	window            int
}

func newPlan(spec engine.Spec) (plan, error) {
	stream, factor := spec, powerOfTwoBelow(max(1, float64(spec.Rate)/lowestFullRate))
	spec.Rate, spec.Step = spec.Rate/factor, spec.Step/factor
	window, rate := cmp.Or(spec.Window, defaultWindow), float64(spec.Rate)
	// Four bytes a sample, for the audio with its context and for the overlapping spectra.
	perSecond := 4 * float64(spec.Mics) * (1.5*rate + shortOverlap*min(rate, 2*highestHz))
	if most := time.Duration(mostMemory/perSecond) * time.Second; window > most {
		return plan{}, fmt.Errorf("a window of %v on %d microphones at %d Hz needs over %d GiB: choose at most %v",
			window, spec.Mics, stream.Rate, mostMemory>>30, most)
	}
	p := plan{spec: spec, factor: factor, window: int(window.Seconds() * rate), shortest: powerOfTwoBelow(shortestSeconds * rate)}
	p.longest = p.shortest
	for p.longest < powerOfTwoBelow(longestSeconds*rate) && p.supports(2*p.longest, window.Seconds(), window.Seconds(), 2) {
		p.longest *= 2
	}
	p.shape.LookAhead = min(spec.Delay, factor*p.longest/4)
	if spec.Offline {
		p.shape.LookAhead = min(factor*p.longest/4, mostAhead/spec.Mics)
		ahead := min(int(min(window, mostForesight).Seconds()*rate), mostHeldBack/spec.Mics/factor)
		p.shape.Foresight = (ahead/spec.Step + 2*polishUpdates + 2) * stream.Step
	}
	p.shape.Taps = p.shape.LookAhead + tail(factor*p.longest)
	return p, nil
}

func powerOfTwoBelow(n float64) int { return 1 << (bits.Len(uint(n)) - 1) }

// tail returns how many taps, from the present on, are fitted with frames of a size.
func tail(size int) int { return size / 2 }

// supports reports whether there is enough sound for frames of a size. Long frames hold more of a
// room's echoes, but there are fewer of them to learn from. age is the seconds since the last change,
// and held is the seconds in memory.
func (p plan) supports(size int, age, held float64, mics int) bool {
	seconds := float64(size) / float64(p.spec.Rate)
	if seconds > veryLongFrame && min(age, held) < framesPerMic*seconds*float64(mics) {
		return false
	}
	return age >= quarterSecondAge*math.Pow(seconds/0.25, frameGrowth)
}

// frameSize returns the longest frame that the sound supports. Only a change shortens the present one.
func (p plan) frameSize(age, held float64, mics, present int) int {
	size := p.shortest
	for size < p.longest && (p.supports(2*size, age, held, mics) || 2*size <= present && p.supports(2*size, age, age, 2)) {
		size *= 2
	}
	return size
}

// updateInterval returns how many seconds of new sound are worth an update. Past the plateau, more
// sound teaches ever less.
func updateInterval(age float64) float64 {
	past := max(1, age/plateauAge)
	return min(updateShare*age*past*past, longestInterval)
}

// sweepsPerUpdate spends most where the model is young and a sweep is cheap. Few rows leave little to search.
func sweepsPerUpdate(age, held float64, rows int) int {
	effort := float64(min(max(rows, 2), mostSearchedRows))
	return int(min(mostSweeps*effort, max(1, sweepSeconds*effort/max(age, held/5))))
}
