package stream

import (
	"github.com/demix-audio/demix/internal/dsp/fade"
	"github.com/demix-audio/demix/internal/dsp/floor"
	"github.com/demix-audio/demix/internal/dsp/stft"
	"github.com/demix-audio/demix/internal/kernel/plane"
	"github.com/demix-audio/demix/internal/kernel/vec"
	"github.com/demix-audio/demix/stream/engine"
)

const (
	// A bin of one microphone is near-field sound if it has this many times the power of any other's. It is
	// lost if it has that many times the power of the tracks too.
	nearRatio = 9

	// Lost sound is passed on while it is leastLost of its microphone's power, over lostTicks. Two voices that
	// cancel at the other microphones do so only for a moment.
	leastLost, lostTicks = 0.08, 20

	// Each tick of that earns holdPerTick more, up to longestHold, which bridge the talkers' loudest words.
	holdPerTick, longestHold = 4, 150

	// openingSeconds is how long it takes to find a channel that shares no sound. Until then, a chord or a tap
	// that sounds on one from the start would pass for the room's noise.
	openingSeconds = 2

	// spectrumKeep is the share of each power spectrum that is kept for the next tick.
	spectrumKeep = 0.5
)

// A nearField is the backstop for sound that only one microphone has. An engine makes each track sound like one
// microphone, so it can lose that while the talkers keep the tracks loud. A nearField finds such sound bin by
// bin, and filters it out of its microphone.
type nearField struct {
	meter     *floor.Meter
	transform *stft.Transform
	window    []float32
	opening   float64 // Seconds for which even steady sound counts.

	powers        plane.Set // [mic]: smoothed.
	first, second []float32 // The greatest of those in each bin, and the next.
	kept          []float32 // The same for the engine's output.
	keptIsStale   bool
	lost          []float32 // [mic]: the recent share of its power.
	a, b, gains   []float32 // Scratch, for a whole spectrum.

	mic, hold int // The one that is passed on, and for how many more ticks.
	fader     fade.Fader
	taps      []float32 // Symmetric about the middle.
	taper     []float32
	filtered  []float32
}

// newNearField takes the meter that hears the usable microphones, and the frames by which they run ahead.
func newNearField(meter *floor.Meter, spec engine.Spec, latency int) *nearField {
	rate, mics, opening := spec.Rate, spec.Mics, 0.0
	if !spec.Offline {
		opening = openingSeconds
	}
	size, bins := meter.Frames(), len(meter.Noise())
	planes, reach := plane.NewSet(3, bins), min(latency, size/2-1)
	return &nearField{
		meter: meter, opening: opening, transform: stft.New(size), window: stft.Hann(size, 1),
		powers: plane.NewSet(mics, bins), first: planes.At(0), second: planes.At(1), kept: planes.At(2),
		lost: make([]float32, mics),
		a:    plane.New(size / 2), b: plane.New(size / 2), gains: plane.New(size / 2),
		fader: fade.New(1, rate, fadeSeconds)[0], taps: make([]float32, 2*reach+1), taper: stft.Hann(2*reach+2, 1)[1:],
		filtered: make([]float32, rate/floor.TicksPerSecond),
	}
}

// reach returns how many frames of a microphone rescue needs on each side.
func (n *nearField) reach() int { return len(n.taps) / 2 }

// rescue adds to dst the lost part of its microphone, which starts reach frames earlier.
func (n *nearField) rescue(dst, mic []float32) {
	filtered := n.filtered[:len(dst)]
	clear(filtered)
	vec.FIR(filtered, mic, n.taps)
	n.fader.Add(dst, filtered)
}

// judge follows the meter's Hear. output is the sum of what the engine made of the same frames, and passed is the
// gain at which a whole microphone is being passed on.
func (n *nearField) judge(output []float32, usable []bool, passed float32) {
	n.rank(usable)
	n.hold = max(0, n.hold-1)
	if n.hold > 0 || n.share(n.first, n.bound(n.second)) > leastLost/4 {
		n.compare(output, usable)
	} else { // As in most ticks of an array, there is too little to lose.
		vec.Scale(n.lost, n.lost, 1-1.0/lostTicks)
		n.keptIsStale = true
	}
	n.fader.Target = 0
	if n.hold > 0 && usable[n.mic] {
		n.fader.Target = 1 - passed
		n.design()
	}
}

// compare finds what the output lacks, and chooses a microphone if that is enough.
func (n *nearField) compare(output []float32, usable []bool) {
	n.transform.Power(n.a, n.b, output, n.window)
	latest := n.a[:len(n.kept)]
	if n.keptIsStale {
		copy(n.kept, latest)
	}
	plane.Mix(n.kept, n.kept, latest, spectrumKeep, 1-spectrumKeep)
	n.keptIsStale = false

	plane.Max(latest, n.second, n.kept)
	bound := n.bound(latest)
	for m, ok := range usable {
		n.lost[m] += (n.share(n.powers.At(m), bound) - n.lost[m]) / lostTicks
		if ok && n.lost[m] > leastLost && (m == n.mic || n.fader.Shut()) {
			n.mic, n.hold = m, min(n.hold+holdPerTick, longestHold)
		}
	}
}

// bound returns, in scratch, the power over which a bin stands out from another spectrum and from the noise.
func (n *nearField) bound(other []float32) []float32 {
	bound := n.a[:len(other)]
	vec.Scale(bound, other, nearRatio)
	if n.meter.Heard() > n.opening {
		vec.MulAdd(bound, n.meter.Noise(), 1)
	}
	return bound
}

// share returns the part of a spectrum's power that lies over a bound.
func (n *nearField) share(power, bound []float32) float32 {
	excess := n.b[:len(power)]
	plane.Mix(excess, power, bound, 1, -1)
	plane.AtLeast(excess, excess, 0)
	return plane.Sum(excess) / (plane.Sum(power) + floor.Silence)
}

func (n *nearField) rank(usable []bool) {
	clear(n.first)
	clear(n.second)
	heard, lesser := 0, n.a[:len(n.first)]
	for m, ok := range usable {
		power := n.powers.At(m)
		if !ok {
			clear(power)
			continue
		}
		plane.Mix(power, power, n.meter.Power(heard), spectrumKeep, 1-spectrumKeep)
		heard++
		plane.Min(lesser, n.first, power)
		plane.Max(n.second, n.second, lesser)
		plane.Max(n.first, n.first, power)
	}
}

// design makes the filter: the share of each bin that no other microphone has, less what the tracks have of it.
func (n *nearField) design() {
	bins := len(n.kept)
	power, gains, own, kept := n.powers.At(n.mic), n.gains[:bins], n.a[:bins], n.b[:bins]
	plane.Mix(own, power, n.second, 1, -1)
	plane.AtLeast(own, own, floor.Silence)
	plane.Mix(kept, n.kept, n.second, 1, -2) // The talkers may be louder in the tracks than at those microphones.
	plane.Div(kept, kept, own)
	plane.Clamp(kept, kept, 0, 1)
	plane.Sqrt(kept, kept)
	plane.Affine(kept, kept, -1, 1)
	plane.Affine(gains, power, 1, 2*floor.Silence)
	plane.Div(gains, own, gains)
	plane.Sqrt(gains, gains) // This keeps the power, where a Wiener gain would lose some.
	vec.Mul(gains, gains, kept)
	gains[0] = gains[1] // The meter leaves out the lowest bin.

	clear(n.b)
	response, reach := n.transform.Inverse(n.gains, n.b), n.reach()
	for i := range n.taps {
		n.taps[i] = response[max(i-reach, reach-i)] * n.taper[i] / float32(len(response))
	}
}
