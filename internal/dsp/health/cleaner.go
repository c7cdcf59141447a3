package health

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/internal/kernel/vec"
)

// Magnitudes, with full scale at 1.
const (
	tiny   = 0x1p-33 // Under the last bit of 32-bit PCM. Smaller samples lead to slow denormals.
	absurd = 0x1p24  // Float files are sometimes scaled like 16 or 24-bit integers.

	// clipHeight is the least at which flat tops are clipping. Under it, quiet bass has them too.
	clipHeight = 0.1
)

// A Cleaner silences garbage and removes DC. Audio with neither fault passes unchanged.
type Cleaner struct {
	channels      []channel
	period, phase int // Frames between updates of the offsets, and since the last.
	ones          []float32

	signs   []signs // [mic]: those with which it has matched the first so far.
	differ  bool
	highest float32 // The first channel's peak.
}

type channel struct {
	offset
	garbageFilter
	heard   []float32 // This period so far, with its DC.
	spoiled bool      // Some of that was garbage.

	previous, before float32 // The last sample, and the last of the last period.
	peak             float32
	rise             float32 // The last change from one sample to the next.
	flatLevel        float32 // The peak when flat tops began to be counted.
}

// NewCleaner returns a Cleaner for one stream.
func NewCleaner(rate, mics int) *Cleaner {
	c := &Cleaner{period: int(offsetPeriod * float64(rate)), signs: slices.Repeat([]signs{upright | inverted}, mics)}
	c.ones = slices.Repeat([]float32{1}, c.period)
	for range mics {
		c.channels = append(c.channels, channel{garbageFilter: newGarbageFilter(), heard: make([]float32, c.period)})
	}
	return c
}

// Process cleans src into dst, and adds what it met to each microphone's marks.
func (c *Cleaner) Process(dst, src audio.Block, marks []Marks) {
	for done := 0; done < src.Frames(); {
		n := min(src.Frames()-done, c.period-c.phase)
		for m := range c.channels {
			ch := &c.channels[m]
			ch.clean(dst[m][done:done+n], ch.heard[c.phase:][:n], src[m][done:done+n], &marks[m])
			if c.phase+n == c.period {
				ch.endPeriod(c.ones, &marks[m])
			}
		}
		done, c.phase = done+n, (c.phase+n)%c.period
	}
	for m := 1; m < len(dst) && !c.differ; m++ {
		c.signs[m] &= matchingSigns(dst[0], dst[m])
		c.differ = c.signs[m] == 0
		c.highest = max(c.highest, vec.Peak(dst[0]))
	}
}

// Identical reports whether there has been sound, and every channel has been the same throughout, or
// the same inverted.
func (c *Cleaner) Identical() bool {
	return c.highest > 0 && !c.differ && !slices.ContainsFunc(c.signs, func(s signs) bool { return !s.proves(c.highest) })
}

// peakDecay is applied every offsetPeriod, and halves a peak's height above the DC in about 5 s.
const peakDecay = 0.999

// clean leaves src in heard without its garbage, and in dst without its DC too.
func (ch *channel) clean(dst, heard, src []float32, marks *Marks) {
	garbage := ch.filter(heard, src)
	if garbage == 0 && ch.removed == 0 && ch.slope == 0 {
		copy(dst, heard)
		ch.previous = heard[len(heard)-1]
		return
	}
	marks.invalid, ch.spoiled = marks.invalid+garbage, ch.spoiled || garbage > 0
	previous, dc, slope := ch.previous, ch.removed, ch.slope
	for i, x := range heard {
		dc += slope
		// Digital silence has no offset, but a lone zero may be a sample like any other.
		if math.IsNaN(float64(x)) || x == 0 && (previous == 0 || restsOn(previous, dc)) {
			dst[i], heard[i], previous = 0, 0, 0
		} else {
			dst[i], previous = x-dc, x
		}
	}
	ch.previous, ch.removed = previous, dc
}

// endPeriod measures a period in one piece, which is quick and rounds the same however it arrived.
func (ch *channel) endPeriod(ones []float32, marks *Marks) {
	if peak := vec.Peak(ch.heard); peak > ch.peak || nearTop(peak, ch.peak, ch.removed) {
		ch.countFlats(marks)
	}
	if sound := trimSilence(ch.heard); len(sound) > len(ch.heard)/2 && !ch.spoiled {
		mean := float64(vec.Dot(sound, ones)) / float64(len(sound))
		ch.follow(mean, max(0, float64(vec.Dot(sound, sound))/float64(len(sound))-mean*mean))
	}
	ch.steer(len(ch.heard), marks)
	ch.followScale(ch.peak)
	dc := min(ch.peak, max(ch.removed, -ch.removed))
	ch.peak = flushed(dc + (ch.peak-dc)*peakDecay)
	ch.flatLevel, ch.before, ch.spoiled = min(ch.flatLevel, ch.peak), ch.previous, false
}

// countFlats follows the peak through a period, and counts the samples that are clipped.
func (ch *channel) countFlats(marks *Marks) {
	previous := ch.before
	for _, x := range ch.heard {
		magnitude := float32(math.Abs(float64(x)))
		if x != previous {
			ch.rise = x - previous
		} else if clipped(magnitude, ch.peak, ch.removed, ch.rise) {
			marks.flat++
		}
		previous = x
		if magnitude > ch.peak {
			ch.peak = magnitude
			if magnitude > 2*ch.flatLevel {
				marks.flat, ch.flatLevel = 0, magnitude // Tops under half of this were not clipped.
			}
		}
	}
}

func trimSilence(x []float32) []float32 {
	if x[0] == 0 && vec.Peak(x) == 0 {
		return nil
	}
	for x[0] == 0 {
		x = x[1:]
	}
	for x[len(x)-1] == 0 {
		x = x[:len(x)-1]
	}
	return x
}

// restsOn reports whether a sample is so much nearer the DC than zero that a zero after it is
// the start of a silence. Taking the DC off that would make a click.
func restsOn(x, dc float32) bool { return 9*(x-dc)*(x-dc) < x*x }

// nearTop measures from the DC, on which every sample of a quiet sound would be near the peak.
func nearTop(magnitude, peak, dc float32) bool {
	height := peak - max(dc, -dc)
	return height > clipHeight && peak-magnitude < 0.1*height
}

// clipped judges a sample that equals the one before, after a rise. A clipped wave meets its top at an
// angle, and a slow one levels off.
func clipped(magnitude, peak, dc, rise float32) bool {
	return nearTop(magnitude, peak, dc) && 2000*max(rise, -rise) > peak-max(dc, -dc)
}

func flushed(x float32) float32 {
	if x < tiny && x > -tiny {
		return 0
	}
	return x
}
