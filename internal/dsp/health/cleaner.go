package health

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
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

	signs   []signs // [mic]: those with which it has matched the first so far.
	differ  bool
	highest float32 // The first channel's peak.
}

type channel struct {
	offset
	garbageFilter
	previous, peak float32
	rise           float32 // The last change from one sample to the next.
	flatLevel      float32 // The peak when flat tops began to be counted.
}

// NewCleaner returns a Cleaner for one stream.
func NewCleaner(rate, mics int) *Cleaner {
	c := &Cleaner{period: int(offsetPeriod * float64(rate))}
	for range mics {
		c.channels, c.signs = append(c.channels, channel{garbageFilter: newGarbageFilter()}), append(c.signs, upright|inverted)
	}
	return c
}

// Process cleans src into dst, and adds what it met to each microphone's marks.
func (c *Cleaner) Process(dst, src audio.Block, marks []Marks) {
	for done := 0; done < src.Frames(); {
		end := min(src.Frames(), done+c.period-c.phase)
		c.phase = (c.phase + end - done) % c.period
		for m := range c.channels {
			ch := &c.channels[m]
			ch.clean(dst[m][done:end], src[m][done:end], &marks[m])
			if c.phase == 0 {
				ch.update(c.period, &marks[m])
				ch.followScale(ch.peak)
				dc := min(ch.peak, max(ch.removed, -ch.removed))
				ch.peak = flushed(dc + (ch.peak-dc)*peakDecay)
				ch.flatLevel = min(ch.flatLevel, ch.peak)
			}
		}
		done = end
	}
	for m := 1; m < len(dst) && !c.differ; m++ {
		c.signs[m] &= matchingSigns(dst[0], dst[m])
		c.differ = c.signs[m] == 0
		c.highest = max(c.highest, c.channels[0].peak)
	}
}

// Identical reports whether there has been sound, and every channel has been the same throughout, or
// the same inverted.
func (c *Cleaner) Identical() bool {
	return c.highest > 0 && !c.differ && !slices.ContainsFunc(c.signs, func(s signs) bool { return !s.proves(c.highest) })
}

// peakDecay is applied every offsetPeriod, and halves a peak's height above the DC in about 5 s.
const peakDecay = 0.999

func (ch *channel) clean(dst, src []float32, marks *Marks) {
	marks.invalid += ch.filter(dst, src)
	previous, peak := ch.previous, ch.peak
	dc, slope, sum, squares, skipped := ch.removed, ch.slope, ch.sum, ch.squares, 0
	for i, x := range dst {
		dc += slope
		magnitude := math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
		switch {
		case magnitude < tiny || math.IsNaN(float64(magnitude)):
			// Digital silence has no offset, but a lone zero may be a sample like any other.
			if x = 0; math.IsNaN(float64(magnitude)) || previous == 0 || restsOn(previous, dc) {
				dst[i], previous = 0, 0
				skipped++
				continue
			}
		case x != previous:
			ch.rise = x - previous
		case clipped(magnitude, peak, dc, ch.rise):
			marks.flat++
		}
		if magnitude > peak {
			if peak = magnitude; peak > 2*ch.flatLevel {
				marks.flat, ch.flatLevel = 0, peak // Tops under half of this were not clipped.
			}
		}
		sum += x
		squares += x * x
		dst[i], previous = x-dc, x
	}
	ch.previous, ch.peak = previous, peak
	ch.removed, ch.sum, ch.squares = dc, sum, squares
	ch.count += len(src) - skipped
}

// restsOn reports whether a sample is so much nearer the DC than zero that a zero after it is
// the start of a silence. Taking the DC off that would make a click.
func restsOn(x, dc float32) bool { return 9*(x-dc)*(x-dc) < x*x }

// clipped judges a sample that equals the one before, after a rise. It measures from the DC, on which
// every sample of a quiet sound would be near the peak. A clipped wave meets its top at an angle, and
// a slow one levels off.
func clipped(magnitude, peak, dc, rise float32) bool {
	height := peak - max(dc, -dc)
	return height > clipHeight && peak-magnitude < 0.1*height && 2000*max(rise, -rise) > height
}

func flushed(x float32) float32 {
	if x < tiny && x > -tiny {
		return 0
	}
	return x
}
