package echo

import "math"

// Standard deviations. A drift is in frames for each frame.
const (
	driftPrior  = 150e-6 // Cheap crystals differ by up to 200 ppm.
	driftWander = 1.3e-6 // Over a second.
	lagWander   = 2.5e-6 // Seconds, over a second.
)

const (
	maxDrift = 1e-3

	// A drift counts from this many of its standard deviations, so a shared clock is not resampled.
	driftSignificance = 3

	// absorbed is the share of a lag that the filters learn in one hop, and so hide from the next.
	absorbed = 0.5
)

// A clock is a Kalman filter on how far the echo lags behind its estimate, and on how fast that grows.
// Each lag that it finds is put right at once, so only its uncertainty is kept.
type clock struct {
	*grid
	drift                                  float64
	lagVariance, covariance, driftVariance float64

	slopes [2]float64 // Of the delay line, in the two hops that the error spans.
	owed   float64    // Frames of drift that the line could not make up for.
}

func newClock(g *grid) clock { return clock{grid: g, driftVariance: driftPrior * driftPrior} }

func (c *clock) certainDrift() float64 {
	if c.drift*c.drift > driftSignificance*driftSignificance*c.driftVariance {
		return c.drift
	}
	return 0
}

func (c *clock) predict(frames float64) {
	seconds, wander := frames/float64(c.Rate), lagWander*float64(c.Rate)
	// Beyond a frame, a lag cannot be read from a slope anyway.
	c.lagVariance = min(1, c.lagVariance+2*frames*c.covariance+frames*frames*c.driftVariance+seconds*wander*wander)
	c.covariance += frames * c.driftVariance
	c.driftVariance = min(c.driftVariance+seconds*driftWander*driftWander, driftPrior*driftPrior)
	c.covariance = min(c.covariance, 0.999*math.Sqrt(c.lagVariance*c.driftVariance))
}

// advance moves on by a hop. It sets the line's slope, and returns the frames of lag that are left to
// the filters.
func (c *clock) advance(line *delayLine) float64 {
	c.predict(float64(c.hop))
	lag := c.owed + (c.drift-(c.slopes[0]+c.slopes[1])/2)*float64(c.hop)
	if line.glides() {
		line.slope = c.certainDrift()
	}
	c.slopes, c.owed = [2]float64{line.slope, c.slopes[0]}, 0
	return lag
}

// observe takes a measurement of pull/information frames with a variance of 1/information, and returns the lag.
func (c *clock) observe(pull, information float64) float64 {
	surprise := 1 + c.lagVariance*information
	lag := c.lagVariance * pull / surprise
	c.drift = min(max(c.drift+c.covariance*pull/surprise, -maxDrift), maxDrift)
	c.driftVariance -= c.covariance * c.covariance * information / surprise
	c.covariance *= (1 - absorbed) / surprise
	c.lagVariance *= (1 - absorbed) * (1 - absorbed) / surprise
	return lag
}

// skip makes up for frames that pass unheard, or for going back in time if they are negative.
func (c *clock) skip(line *delayLine, frames float64) {
	target := line.delay + c.certainDrift()*frames
	line.move(target - line.delay)
	c.owed = min(max(c.owed+target-line.delay, -float64(c.lead)), float64(c.lead))
	c.predict(math.Abs(frames))
}
