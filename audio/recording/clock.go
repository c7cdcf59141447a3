package recording

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxDrift leaves room around the 200 ppm that cheap crystals may differ by.
	maxDrift = 300e-6

	// maxSignatures bounds those that drift is fitted to. Every pair of them is compared.
	maxSignatures = 32
)

// A clock says that what the reference has at t seconds, another file has at t + lag(t).
type clock struct {
	offset, drift float64
	wander        wander
	slips         []slip
}

// smoothLag leaves out the slips.
func (c clock) smoothLag(t float64) float64 { return c.offset + c.drift*t + c.wander.at(t) }

func (c clock) lag(t float64) float64 {
	lag := c.smoothLag(t)
	for _, s := range c.slips {
		if s.t <= t {
			lag += s.seconds
		}
	}
	return lag
}

// setDrift also puts right the slips, which were measured with the old one.
func (c *clock) setDrift(drift float64) {
	c.slips = slices.Clone(c.slips)
	for i, s := range c.slips {
		c.slips[i].seconds -= (drift - c.drift) * s.measured
	}
	c.drift = drift
}

// An estimate is what the sound that two files share says about their clocks.
type estimate struct {
	clock  // Puts the delays of the talkers evenly around zero.
	fit    driftFit
	spread float64 // How far those delays reach on each side, in seconds.
}

// estimateClock needs at least one sighting. mayWander says that the files can be from two recorders.
func (p *pair) estimateClock(seen []sighting, mayWander bool) estimate {
	c := clock{drift: roughDrift(seen)}
	c.slips = p.findSlips(seen, c.drift)
	c = p.traceStutter(seen, c)
	c.offset = median(c.misses(seen))
	curve := findWander(seen, c.misses(seen))
	c.setDrift(c.drift + curve.straighten())
	if mayWander && curve.significant() {
		c.wander = curve
	}
	c.offset += median(c.misses(seen))

	chosen := clearest(seen, c.slips)
	first, last := chosen[0].t, chosen[len(chosen)-1].t
	var signatures []signature
	var fit driftFit
	// Drift blurs the signatures, so each round sharpens the next.
	const maxRounds, settledSeconds = 4, 5e-6
	for range maxRounds {
		signatures = signatures[:0]
		for _, s := range chosen {
			own := p.signature(s.t, c.lag(s.t), c.drift)
			own.stretch, _ = slices.BinarySearchFunc(c.slips, slip{t: s.t}, byTime)
			signatures = append(signatures, own)
		}
		if c.wander != nil { // That proves two clocks, and has taken up what the drift misses.
			break
		}
		fit = fitDrift(signatures, c.drift)
		middle := (first + last) / 2
		lag := c.lag(middle)
		c.setDrift(c.drift + fit.correction)
		c.offset += lag - c.lag(middle)
		if math.Abs(fit.correction)*(last-first+1) < settledSeconds {
			break
		}
	}
	earliest, latest := delayRange(signatures)
	c.offset += (earliest + latest) / 2
	return estimate{clock: c, fit: fit, spread: (latest - earliest) / 2}
}

// misses returns how far each sighting's lag is from the clock's.
func (c clock) misses(seen []sighting) (seconds []float64) {
	for _, s := range seen {
		seconds = append(seconds, s.lag-c.lag(s.t))
	}
	return seconds
}

// clearest returns the clearest sighting in each of up to maxSignatures stretches, away from slips if it can.
func clearest(seen []sighting, slips []slip) (chosen []sighting) {
	clean := slices.DeleteFunc(slices.Clone(seen), func(s sighting) bool {
		return slices.ContainsFunc(slips, func(slip slip) bool { return math.Abs(slip.t-s.t) < windowSeconds })
	})
	if len(clean) > 0 {
		seen = clean
	}
	for stretch := range slices.Chunk(seen, (len(seen)+maxSignatures-1)/maxSignatures) {
		chosen = append(chosen, slices.MaxFunc(stretch, func(a, b sighting) int { return cmp.Compare(a.clarity, b.clarity) }))
	}
	return chosen
}
