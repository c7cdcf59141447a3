package health

import (
	"math"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	mixMemory    = 5     // Seconds.
	mixFrameTime = 0.016 // Seconds over which levels are compared.

	// A sum leaves at most this share of its power unexplained by the other channels, and this
	// many times less than any real microphone does.
	sumResidual, sumMargin = 0.01, 20

	// A ReSpeaker has six channels: a processed mix, four microphones, and what it plays.
	respeakerChannels, respeakerMics = 6, 4

	// The mix's level is this many times further from the microphones' than theirs are from each
	// other. Being found odd takes more than staying so.
	oddOn, oddOff = 1.5, 1.1
)

// mixTest finds a channel that the device made from the others. Such a channel adds nothing new,
// and a filter cannot undo its gain control and noise suppression.
//
// A plain sum is known in any layout. A channel that was also delayed and processed cannot be told
// from a distant microphone by its sound alone. It is taken for a mix only where a ReSpeaker puts
// it, after the silent channel, and only if its level strays while the other four move together.
//
// Both tests work on differenced signals, since all microphones are alike at low frequencies.
type mixTest struct {
	frame int
	decay float64 // Per step.

	changes  audio.Block // [mic][step-1]
	sum      []float32
	residual []float64 // [mic]: decaying sums of the share that the others leave unexplained.
	steps    float64   // The same sum of ones.

	among, apart float64 // Decaying sums of level differences.
	odd          int     // A channel, or -1.
}

func newMixTest(rate, mics, step int) *mixTest {
	return &mixTest{
		frame:    min(step-1, int(mixFrameTime*float64(rate))),
		decay:    math.Exp(-float64(step) / float64(rate) / mixMemory),
		changes:  audio.NewBlock(mics, step-1),
		sum:      make([]float32, step-1),
		residual: make([]float64, mics),
		odd:      -1,
	}
}

// check returns the candidate that is a mix, or -1. afterSilent follows the only silent channel.
func (t *mixTest) check(step audio.Block, candidates []bool, afterSilent int) int {
	const fewest = 4 // Among three channels, the middle of a line looks much like the others' sum.
	count := 0
	for _, candidate := range candidates {
		if candidate {
			count++
		}
	}
	if count < fewest {
		return t.odd
	}
	clear(t.sum)
	for m, x := range step {
		if candidates[m] {
			vec.MulAdd(t.sum, difference(t.changes[m], x), 1)
		}
	}
	if len(step) == respeakerChannels && afterSilent >= 0 { // During playback the last verdict stands.
		t.findOdd(afterSilent)
	}
	if m := t.findSum(candidates); m >= 0 {
		return m
	}
	return t.odd
}

func (t *mixTest) findSum(candidates []bool) int {
	total := float64(vec.Dot(t.sum, t.sum))
	t.steps = t.decay*t.steps + 1
	best, least, next := -1, math.Inf(1), math.Inf(1)
	for m, x := range t.changes {
		unexplained := 1.0
		if candidates[m] {
			own, withSum := float64(vec.Dot(x, x)), float64(vec.Dot(x, t.sum))
			if shared, others := withSum-own, total-2*withSum+own; own > 0 && others > 0 {
				const rounding = 1e-5
				unexplained = max(rounding, 1-shared*shared/(own*others))
			}
		}
		t.residual[m] = t.decay*t.residual[m] + unexplained
		if r := t.residual[m]; r < least {
			best, least, next = m, r, least
		} else {
			next = min(next, r)
		}
	}
	if least < sumResidual*t.steps && sumMargin*least < next {
		return best
	}
	return -1
}

func (t *mixTest) findOdd(suspect int) {
	t.among *= t.decay
	t.apart *= t.decay
	for at := 0; at+t.frame <= len(t.sum); at += t.frame {
		var levels [1 + respeakerMics]float64 // The suspect's, then the microphones'.
		for i := range levels {
			x := t.changes[(suspect+i)%respeakerChannels][at : at+t.frame]
			levels[i] = math.Log(float64(vec.Dot(x, x)) + tiny*tiny)
		}
		const pairs = respeakerMics * (respeakerMics - 1) / 2
		for i := 1; i < len(levels); i++ {
			t.apart += math.Abs(levels[i]-levels[0]) / respeakerMics
			for _, other := range levels[1:i] {
				t.among += math.Abs(levels[i]-other) / pairs
			}
		}
	}
	threshold := oddOn
	if t.odd == suspect {
		threshold = oddOff
	}
	t.odd = -1
	if t.apart > threshold*t.among {
		t.odd = suspect
	}
}
