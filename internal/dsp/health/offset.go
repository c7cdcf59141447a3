package health

import "math"

// Any high-pass filter would also change speech, by about -30 dB for some voices. So the mean is
// followed slowly, and is removed only while it stands out from the signal.
const (
	offsetPeriod = 0.008 // Seconds between updates.

	// In updates.
	offsetMemory = 1000 // What the mean spans, once there have been that many.
	offsetYouth  = 100  // Until then, rumble can pass for a small offset.
	recentMemory = 12

	// The mean starts afresh once the recent mean has stayed to one side of it for this many updates
	// times standard deviations. So a large jump is followed at once, and a thump is not.
	offsetJump = 80

	// It also does once it has been absent for this many. However small it is, taking it off a faint pause adds it.
	offsetGone = 8

	// The mean's share of the power at which removal starts and stops, when memory is full. With
	// less behind it, the mean must stand out more.
	offsetOn, offsetOff = 2e-3, 5e-4

	// Against full scale: the least DC worth a mention, and the least that is not rumble.
	audibleOffset, plainOffset = 0.003, 0.03
)

// An offset follows the DC on one channel.
type offset struct {
	mean, recent, variance float64
	updates                int
	evidence               float64 // Of a jump, signed by its direction.
	absent                 int     // Updates in a row in which the whole signal has had under half the size of the mean.
	engaged                bool

	removed, slope, target float32 // removed moves by slope each frame, to end the period at target.
}

// steer plans the next period.
func (o *offset) steer(period int, marks *Marks) {
	o.removed, o.target = o.target, 0
	if o.engaged {
		o.target = flushed(float32(o.mean))
	}
	jump := float64(o.target - o.removed)
	o.slope = float32(jump) / float32(period)
	marks.offset = math.Abs(float64(o.target)) > audibleOffset && o.updates > offsetYouth
	marks.jolted = marks.jolted || jump*jump > max(audibleOffset*audibleOffset, o.variance/4)
}

// follow takes in one period's mean and variance.
func (o *offset) follow(mean, variance float64) {
	o.recent += (mean + tiny - o.recent) / float64(min(o.updates+1, recentMemory))
	if miss := o.recent - o.mean; math.Abs(miss) < audibleOffset || miss*o.evidence < 0 {
		o.evidence = 0
	} else {
		o.evidence += miss / (math.Sqrt(o.variance) + audibleOffset)
	}
	o.absent++
	if !o.engaged || 4*(mean*mean+variance) > o.mean*o.mean {
		o.absent = 0
	}
	if math.Abs(o.evidence) > offsetJump || o.absent > offsetGone {
		o.updates, o.evidence, o.recent = 0, 0, mean
	}
	o.updates = min(o.updates+1, offsetMemory)
	weight := 1 / float64(o.updates)
	o.mean += weight * (mean + tiny*tiny - o.mean)
	o.variance += weight * (variance + tiny*tiny - o.variance)

	threshold := offsetOn * offsetMemory * weight * o.variance
	if o.engaged {
		threshold *= offsetOff / offsetOn
	} else if o.updates < offsetYouth {
		threshold = max(threshold, plainOffset*plainOffset*math.Sqrt(weight))
	}
	o.engaged = o.mean*o.mean > threshold
}
