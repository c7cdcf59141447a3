package recording

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/dsp/resample"
	"github.com/demix-audio/demix/internal/dsp/xcorr"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

const (
	frameSize     = 4096 // 256 ms, enough to hold most of a room's echo.
	maxSignatures = 64   // Every pair of them is compared.

	// Correlations are computed at this multiple of analysisRate, so that a parabola fits three points.
	oversampling = 4
	fineRate     = oversampling * analysisRate
)

// A signature is the mean phase difference between two files over a second or two, scaled to norm 1.
// It depends on where the talkers are, echoes included, and hardly on what they say. So the same talker
// gives the same signature later on, but delayed by whatever drift has built up in between.
type signature struct {
	xcorr.Spectrum
	t float64 // Seconds.
}

// measureSignatures returns the signatures of the matches, in order of time, once c is undone.
func measureSignatures(matches []*match, c clock, bandwidth float64) []signature {
	perMatch := 4
	if perMatch*len(matches) > maxSignatures {
		perMatch = 2
	}
	length := excerptFrames / perMatch
	bins := int(bandwidth * frameSize / analysisRate)

	frames, taper := xcorr.New(frameSize), xcorr.NewTaper(frameSize, window.Hann)
	x, y := xcorr.NewSpectrum(frameSize/2), xcorr.NewSpectrum(frameSize/2)
	resampler, other := resample.New(1, 1+c.drift), make([]float32, excerptFrames)
	var signatures []signature
	for _, m := range matches {
		resampler.Reset()
		resampler.Skip(max(0, marginFrames+c.lag(float64(m.at)/analysisRate)*analysisRate-float64(m.lag)))
		written, _ := resampler.Process(audio.Block{other}, audio.Block{m.other})
		clear(other[written:])
		for start := 0; start < excerptFrames; start += length {
			s := signature{xcorr.NewSpectrum(bins), float64(m.at+int64(start+length/2)) / analysisRate}
			for at := start; at+frameSize <= start+length; at += frameSize / 2 {
				frames.Transform(x, m.ref[at:at+frameSize], taper)
				frames.Transform(y, other[at:at+frameSize], taper)
				s.AddPhases(x, y, 0)
			}
			if energy := vec.Dot(s.Re, s.Re) + vec.Dot(s.Im, s.Im); energy > 0 {
				scale := float32(1 / math.Sqrt(float64(energy)))
				vec.Scale(s.Re, s.Re, scale)
				vec.Scale(s.Im, s.Im, scale)
				signatures = append(signatures, s)
			}
		}
	}
	return signatures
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

// fitDrift finds the drift that makes the signatures most alike. This is coherence maximisation
// (Miyabe, Ono and Makino, 2015), taken pair by pair: each pair's likeness counts to the eighth power,
// so pairs with the same talker decide, and a change of talker is not taken for drift.
func fitDrift(signatures []signature, undone float64) driftFit {
	if len(signatures) < 2 {
		return driftFit{coherenceWithout: 1}
	}
	span := signatures[len(signatures)-1].t - signatures[0].t
	step := 1 / (fineRate * span)
	reach := int(min(2*maxDrift, roomSeconds/span) / step)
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
			if gap < span/8 {
				continue // Over a short gap, a moving head outruns the drift.
			}
			likeness.Cross.SetCross(a.Spectrum, b.Spectrum)
			likeness.transform()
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
		if math.Abs(undone*span) > roomSeconds { // The matches alone prove the drift.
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
