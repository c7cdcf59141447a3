package health

import "math"

// Any high-pass filter would also change speech, by about -30 dB for some voices. So the mean is
// followed slowly, and is removed only while it stands out from the signal.
const (
	offsetPeriod = 0.008 // Seconds between updates.
	offsetMemory = 1000  // Updates that the mean spans, once there have been that many.
	offsetJump   = 12    // Updates on end that must disagree with the mean to restart it.

	// The mean's share of the power at which removal starts and stops, when memory is full. With
	// less behind it, the mean must stand out more.
	offsetOn, offsetOff = 1e-3, 2.5e-4

	// audibleOffset is the least DC worth a mention: -50 dB of full scale.
	audibleOffset = 0.003
)

// An offset follows the DC on one channel.
type offset struct {
	sum, squares float32 // Over this period.
	count        int

	mean, variance float64
	updates        int
	disagreed      int // Signed by the side of the mean.
	engaged        bool

	removed, slope, target float32 // removed moves by slope each frame, to end the period at target.
}

func (o *offset) update(period int, marks *Marks) {
	if o.count > period/2 {
		mean := float64(o.sum) / float64(o.count)
		o.follow(mean, max(0, float64(o.squares)/float64(o.count)-mean*mean))
	}
	o.sum, o.squares, o.count = 0, 0, 0
	o.removed, o.target = o.target, 0
	if o.engaged {
		o.target = flushed(float32(o.mean))
	}
	o.slope = (o.target - o.removed) / float32(period)
	marks.offset = math.Abs(float64(o.target)) > audibleOffset && o.updates > offsetJump
	marks.jolted = marks.jolted || math.Abs(float64(o.target-o.removed)) > audibleOffset
}

// follow takes in one period's mean and variance.
func (o *offset) follow(mean, variance float64) {
	switch miss := mean - o.mean; {
	case math.Abs(miss) < audibleOffset || 4*miss*miss < variance:
		o.disagreed = 0
	case miss > 0:
		o.disagreed = max(o.disagreed, 0) + 1
	default:
		o.disagreed = min(o.disagreed, 0) - 1
	}
	if max(o.disagreed, -o.disagreed) >= offsetJump {
		o.updates, o.disagreed = 0, 0
	}
	o.updates = min(o.updates+1, offsetMemory)
	weight := 1 / float64(o.updates)
	o.mean += weight * (mean - o.mean)
	o.variance += weight * (variance + (mean-o.mean)*(mean-o.mean) - o.variance)

	threshold := offsetOn
	if o.engaged {
		threshold = offsetOff
	}
	o.engaged = o.mean*o.mean > threshold*offsetMemory*weight*o.variance
}
