package recording

import (
	"math"
	"slices"
)

const (
	// maxDrift leaves room around the 200 ppm that cheap crystals may differ by.
	maxDrift = 300e-6

	// roomSeconds bounds how far the lags of the talkers in one room differ: 7 m each way.
	roomSeconds = 0.04

	// minEvidence is the least sum of clarity beyond minClarity over the matches that agree on a clock.
	minEvidence = 1.5
)

// A clock says that what the reference has at t seconds, another file has at t + lag(t).
type clock struct{ offset, drift float64 }

func (c clock) lag(t float64) float64 { return c.offset + c.drift*t }

// then returns the clock of a third file, given its clock against c's file.
func (c clock) then(next clock) clock {
	return clock{c.offset + next.lag(c.offset), (1+c.drift)*(1+next.drift) - 1}
}

// miss returns how far m's lag is from the clock's, in seconds.
func (c clock) miss(m *match) float64 {
	t, lag := m.seconds()
	return math.Abs(lag - c.lag(t))
}

// An estimate is what the sound that two files share says about their clocks.
type estimate struct {
	clock  // Puts the delays of the talkers evenly around zero.
	fit    driftFit
	spread float64 // How far those delays reach on each side, in seconds.
}

// estimateClock reports false if the matches do not show that the files share any sound.
// The files have nothing above bandwidth, in Hz.
func estimateClock(matches []*match, bandwidth float64) (estimate, bool) {
	c := roughClock(matches)
	matches = slices.DeleteFunc(matches, func(m *match) bool { return c.miss(m) > roomSeconds })
	evidence := 0.0
	for _, m := range matches {
		evidence += m.clarity - minClarity
	}
	// One match may be a click in each of two unrelated files, unless it is most of the recording.
	if evidence < minEvidence || len(matches) == 1 && matches[0].at > excerptFrames {
		return estimate{}, false
	}

	first, _ := matches[0].seconds()
	last, _ := matches[len(matches)-1].seconds()
	middle := (first + last) / 2
	// Drift blurs the signatures, so each round sharpens the next.
	const maxRounds, settledSeconds = 5, 2e-6
	var signatures []signature
	var fit driftFit
	for range maxRounds {
		signatures = measureSignatures(matches, c, bandwidth)
		fit = fitDrift(signatures, c.drift)
		c = clock{c.offset - fit.correction*middle, c.drift + fit.correction}
		if math.Abs(fit.correction)*(last-first+1) < settledSeconds {
			break
		}
	}
	earliest, latest := delayRange(signatures)
	c.offset += (earliest + latest) / 2
	return estimate{clock: c, fit: fit, spread: (latest - earliest) / 2}, true
}

// roughClock returns the line through one or two matches that the others agree with best.
// Any talker's match counts if it is near the line, but those of one talker lie right on it and
// count twice, so that a change of talker does not tilt it.
func roughClock(matches []*match) clock {
	const sameTalkerSeconds = 0.5e-3
	var best clock
	bestScore := 0.0
	for i, a := range matches {
		for _, b := range matches[i:] {
			ta, lagA := a.seconds()
			tb, lagB := b.seconds()
			c := clock{offset: lagA}
			if a != b {
				c.drift = (lagB - lagA) / (tb - ta)
				c.offset -= c.drift * ta
			}
			if math.Abs(c.drift) > maxDrift {
				continue
			}
			score := 0.0
			for _, m := range matches {
				if miss := c.miss(m); miss <= roomSeconds {
					miss /= sameTalkerSeconds
					score += math.Log(m.clarity) * (1 + 1/(1+miss*miss))
				}
			}
			if score > bestScore {
				best, bestScore = c, score
			}
		}
	}
	return best
}
