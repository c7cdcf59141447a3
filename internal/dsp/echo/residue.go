package echo

import (
	"math/bits"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	// A bin holds more than echo and noise when it passes overResidue times the echo that is expected, and
	// overNoise times the floor. A loudspeaker's distortion spreads what is left, so the mean over all
	// bins is expected in each, besides its own.
	overResidue, overNoise = 2, 4

	// There is sound when the bins of each kilohertz pass that by this many factors of two between them.
	leastExcess = 1
	sureExcess  = 2.5 // Times that.

	// residueFall is the share of the echo's power that lasts into the next look: an RT60 of 0.85 s.
	// What the filters miss rings on for longer than the room's loudest echoes.
	residueFall = 0.85

	// audible is how far under the noise, as a ratio of power, an echo could still be taken for sound.
	audible = 10

	highestHz, noiseSeconds = 8000, 2
)

// A Residue tells when all that a Canceller leaves is the rest of the echo. That is faint, but it is
// still speech if the device speaks, and would pass for a talker.
type Residue struct {
	history   *stft.History // What was left of each microphone, then what was taken from each.
	transform *stft.Transform
	window    []float32
	floor     *floor.Floor
	needed    float32 // The sum of excesses at which there is sound,
	excess    float32 // and how many times that the last tick had.

	re, im, leak                       []float32
	power, left, taken, bound, scratch []float32
}

// NewResidue returns a Residue for a Canceller of that Config. Nothing else allocates.
func NewResidue(c Config) *Residue {
	size := 1 << bits.Len(uint(c.Rate/floor.TicksPerSecond-1))
	binHz := float64(c.Rate) / float64(size)
	bins := min(size/2, int(highestHz/binHz)/plane.Width*plane.Width)
	planes := plane.NewSet(5, bins)
	return &Residue{
		history: stft.NewHistory(2*c.Mics, size), transform: stft.New(size), window: stft.Hann(size, 1),
		floor:  floor.New(floor.Config{Bins: bins, Hop: 1.0 / floor.TicksPerSecond, Window: noiseSeconds}),
		needed: float32(leastExcess * float64(bins) * binHz / 1000),
		re:     plane.New(size / 2), im: plane.New(size / 2), leak: plane.New(size / 2),
		power: planes.At(0), left: planes.At(1), taken: planes.At(2), bound: planes.At(3), scratch: planes.At(4),
	}
}

// Hear takes the microphones before and after the Canceller, for at most a hundredth of a second.
func (r *Residue) Hear(before, after audio.Block) {
	n := after.Frames()
	r.history.Grow(n)
	for m, left := range after {
		copy(r.history.Last(m, n), left)
		taken := r.history.Last(len(after)+m, n)
		copy(taken, before[m])
		vec.MulAdd(taken, left, -1)
	}
}

// Explains is called every hundredth of a second. It reports whether the echo that the Canceller is
// expected to leave is audible, and there was no more than that and steady noise.
func (r *Residue) Explains(c *Canceller) bool {
	if c.asleep() {
		r.excess = 0
		return false
	}
	r.measure(0, c.Mics)
	if plane.Sum(r.power) > floor.Silence {
		r.floor.Hear(r.scratch)
	}
	plane.Mix(r.left, r.left, r.power, 0.5, 0.5)
	r.measure(c.Mics, c.Mics)
	vec.Scale(r.taken, r.taken, residueFall)
	plane.Max(r.taken, r.taken, r.power)

	c.Leak(r.leak)
	vec.Mul(r.bound, r.taken, r.leak)
	echo := plane.Sum(r.bound) / float32(len(r.bound))
	plane.Affine(r.bound, r.bound, overResidue, overResidue*echo)
	plane.Mix(r.bound, r.bound, r.floor.Power, 1, overNoise)
	r.excess = r.beyond(r.bound) / r.needed
	return overResidue*echo > plane.Sum(r.floor.Power)/float32(len(r.bound))/audible && r.excess <= 1
}

// Talking follows Explains. It reports whether there was so much more than the echo that it can only be other sound.
func (r *Residue) Talking() bool { return r.excess > sureExcess }

// measure sets scratch to the summed power of some channels of the history, and power to that, smoothed.
func (r *Residue) measure(first, count int) {
	clear(r.scratch)
	for c := first; c < first+count; c++ {
		r.transform.Power(r.re, r.im, r.history.Last(c, len(r.window)), r.window)
		vec.MulAdd(r.scratch, r.re, 1)
	}
	r.scratch[0] = 0 // DC and the Nyquist term.
	plane.Smooth(r.power, r.scratch)
}

func (r *Residue) beyond(bound []float32) float32 {
	plane.Div(r.scratch, r.left, bound)
	plane.AtLeast(r.scratch, r.scratch, 1)
	plane.Log2(r.scratch, r.scratch)
	return plane.Sum(r.scratch)
}
