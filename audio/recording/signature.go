package recording

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Correlations are computed at this multiple of analysisRate, so that a parabola fits three points.
const (
	oversampling = 4
	fineRate     = oversampling * analysisRate
)

// A signature is the mean phase difference between two files over a second or so, scaled to norm 1.
// It depends on where the talkers are, echoes included, and hardly on what they say. So the same talker
// gives the same signature later on, but delayed by whatever drift has built up in between.
type signature struct {
	xcorr.Spectrum
	t       float64 // Seconds.
	stretch int     // The number of slips before it.
}

func energyOf(s xcorr.Spectrum) float64 { return float64(vec.Dot(s.Re, s.Re) + vec.Dot(s.Im, s.Im)) }

func (s signature) normalise() {
	if energy := energyOf(s.Spectrum); energy > 0 {
		vec.Scale(s.Re, s.Re, float32(1/math.Sqrt(energy)))
		vec.Scale(s.Im, s.Im, float32(1/math.Sqrt(energy)))
	}
}

// A delayProfile is the inverse transform of a cross-spectrum, as a function of delay.
type delayProfile struct {
	*xcorr.Correlator
	values xcorr.Profile // At fineRate.
}

// profileScale makes a profile Re Σ cross[k]·exp(iω[k]·delay).
const profileScale = oversampling * frameSize / 2

func newDelayProfile() *delayProfile {
	return &delayProfile{Correlator: xcorr.New(oversampling * frameSize)}
}

func (p *delayProfile) transform() { p.values = p.Profile() }

// cross takes the profile of how b is delayed against a.
func (p *delayProfile) cross(a, b xcorr.Spectrum) {
	p.Cross.Clear()
	p.Cross.SetCross(a, b)
	p.transform()
}

// sample returns the value at a delay in frames at fineRate.
func (p *delayProfile) sample(delay int) float64 { return profileScale * p.values.At(delay) }

// at is like sample, with any delay in seconds.
func (p *delayProfile) at(delay float64) float64 {
	return profileScale * p.values.Between(delay*fineRate)
}

// A driftFit says how the drift that was undone should change.
type driftFit struct {
	correction float64

	// The coherence if the clocks are taken to agree, as a share of that with the drift.
	coherenceWithout float64

	// The coherence with the drift, as a share of that if each pair could choose its own delay.
	// It is near 1 unless the talkers move.
	steadiness float64
}

// significant reports whether the drift explains clearly more than the talkers' movement could.
func (f driftFit) significant() bool {
	return f.coherenceWithout < max(0.75, 0.97*math.Pow(f.steadiness, 4))
}

// helps reports whether undoing the drift makes any difference.
func (f driftFit) helps() bool { return f.coherenceWithout < 0.998 }

// roughSeconds bounds what a rough drift misses by, from the first signature to the last.
const roughSeconds = 0.004

// fitDrift finds the drift that makes the signatures most alike. This is coherence maximisation
// (Miyabe, Ono and Makino, 2015), taken pair by pair: each pair's likeness counts to the eighth power,
// so pairs with the same talker decide, and a change of talker is not taken for drift.
func fitDrift(signatures []signature, undone float64) driftFit {
	if len(signatures) < 2 {
		return driftFit{coherenceWithout: 1}
	}
	span := signatures[len(signatures)-1].t - signatures[0].t
	step := 1 / (fineRate * span)
	reach := int(min(2*maxDrift, roughSeconds/span) / step)
	scores := make([]float64, 2*reach+1) // For corrections from -reach*step to reach*step.
	var scoreWithout, scoreIfFree, pairs float64

	likeness := newDelayProfile()
	weigh := func(delay float64) float64 {
		v := max(0, likeness.at(delay))
		v *= v
		v *= v
		return v * v
	}
	for i, a := range signatures {
		for _, b := range signatures[i+1:] {
			gap := b.t - a.t
			if gap < span/8 || a.stretch != b.stretch {
				continue // Over a short gap, a moving head outruns the drift. A slip would pass for some.
			}
			likeness.cross(a.Spectrum, b.Spectrum)
			ownBest := 0.0
			for k := range scores {
				weight := weigh(float64(k-reach) * step * gap)
				scores[k] += weight
				if weight > ownBest {
					ownBest = weight
				}
			}
			scoreIfFree += ownBest
			pairs++
			if math.Abs(undone*gap) < roomSeconds {
				scoreWithout += weigh(-undone * gap)
			}
		}
	}

	best := floats.MaxIdx(scores)
	// Unrelated signatures have a likeness whose deviation is 1/√(2·bins).
	if chance := 3 / math.Sqrt(2*float64(len(signatures[0].Re))); scores[best] <= pairs*math.Pow(chance, 8) {
		if math.Abs(undone*span) > roomSeconds || pairs == 0 && math.Abs(undone) > driftDoubt { // The lags alone prove the drift.
			return driftFit{}
		}
		return driftFit{coherenceWithout: 1}
	}
	return driftFit{
		correction:       (xcorr.Summit(scores, best) - float64(reach)) * step,
		coherenceWithout: math.Pow(scoreWithout/scores[best], 1.0/8),
		steadiness:       math.Pow(scores[best]/scoreIfFree, 1.0/8),
	}
}

// delayRange returns the least and the greatest delay, in seconds, at which signatures often have
// strong peaks. Those are the direct paths from the talkers who are farthest apart.
// The two are equal only if one delay explains nearly everything, as in an electrical mix.
func delayRange(signatures []signature) (earliest, latest float64) {
	if len(signatures) == 0 {
		return 0, 0
	}
	const reach = int(roomSeconds * fineRate)
	strength := make([]float64, 2*reach+1)
	profile := newDelayProfile()
	for _, s := range signatures {
		copy(profile.Cross.Re, s.Re)
		copy(profile.Cross.Im, s.Im)
		profile.transform()
		floor := 0.6 * float64(vec.Peak(profile.values)) * profileScale // Anything lower is an echo, or noise.
		for k := range strength {
			if v := math.Abs(profile.sample(k - reach)); v >= floor {
				strength[k] += v * v
			}
		}
	}
	best := floats.MaxIdx(strength)
	if perfect := float64(len(signatures) * len(signatures[0].Re)); strength[best] > 0.8*perfect {
		delay := (xcorr.Summit(strength, best) - float64(reach)) / fineRate
		return delay, delay
	}
	threshold := strength[best] / 20
	isStrong := func(v float64) bool { return v >= threshold }
	first := slices.IndexFunc(strength, isStrong)
	slices.Reverse(strength)
	return float64(first-reach) / fineRate, float64(reach-slices.IndexFunc(strength, isStrong)) / fineRate
}
