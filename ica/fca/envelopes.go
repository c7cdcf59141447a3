package fca

import "github.com/demix-audio/demix/internal/dsp/level"

// envelopes follow how the loudness of each two places rises and falls together. One voice that is split
// between two places has the same syllables in both, and two voices do not.
type envelopes struct {
	rate       float32 // Of forgetting, in each update.
	mean       [slots]float32
	covariance [slots][slots]float32
}

func newEnvelopes(p *plan) envelopes {
	return envelopes{rate: float32(1 - level.Decay(p.updateSeconds(), wordSeconds))}
}

// follow takes each slot's energy in a frame.
func (e *envelopes) follow(placed []*source, energy *[slots]float32) {
	var deviation [slots]float32
	for i, src := range placed {
		k := src.slot
		deviation[k] = sqrt(sqrt(energy[k])) - e.mean[k]
		e.mean[k] += e.rate * deviation[k]
		for _, other := range placed[:i+1] {
			c := &e.covariance[k][other.slot]
			*c += e.rate * (deviation[k]*deviation[other.slot] - *c)
		}
	}
}

func (e *envelopes) correlation(a, b *source) float32 {
	i, j := max(a.slot, b.slot), min(a.slot, b.slot)
	return e.covariance[i][j] / (sqrt(e.covariance[i][i])*sqrt(e.covariance[j][j]) + 1e-20)
}

// leader returns a louder place whose syllables a source has, or nil.
func (e *envelopes) leader(src *source, placed []*source) (leader *source) {
	best := float32(sameWords)
	for _, other := range placed {
		if other.state != talker || e.mean[other.slot] <= e.mean[src.slot] {
			continue
		}
		if c := e.correlation(src, other); c > best {
			leader, best = other, c
		}
	}
	return leader
}

func (e *envelopes) forget(slot int) {
	e.mean[slot], e.covariance[slot] = 0, [slots]float32{}
	for k := range e.covariance {
		e.covariance[k][slot] = 0
	}
}
