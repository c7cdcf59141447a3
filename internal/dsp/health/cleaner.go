package health

import (
	"math"
	"slices"

	"github.com/demix-audio/demix/audio"
)

// Samples outside this range of magnitudes become zero.
const (
	tiny   = 0x1p-33 // Under the last bit of 32-bit PCM. Smaller samples lead to slow denormals.
	absurd = 0x1p24  // Float files are sometimes scaled like 16 or 24-bit integers.
)

// A Cleaner makes samples finite and removes DC. Audio with neither fault passes unchanged.
type Cleaner struct {
	channels      []channel
	period, phase int // Frames between updates of the offsets, and since the last.

	differ, sounded bool
}

type channel struct {
	offset
	previous, peak float32
	flatLevel      float32 // The peak when flat tops began to be counted.
}

// NewCleaner returns a Cleaner for one stream.
func NewCleaner(rate, mics int) *Cleaner {
	return &Cleaner{channels: make([]channel, mics), period: int(offsetPeriod * float64(rate))}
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
				dc := min(ch.peak, max(ch.removed, -ch.removed))
				ch.peak = flushed(dc + (ch.peak-dc)*peakDecay)
				ch.flatLevel = min(ch.flatLevel, ch.peak)
			}
		}
		done = end
	}
	for m := 1; m < len(dst) && !c.differ; m++ {
		c.differ = !slices.Equal(dst[0], dst[m])
		c.sounded = c.sounded || c.channels[0].peak > 0
	}
}

// Identical reports whether there has been sound, and every channel has been the same throughout.
func (c *Cleaner) Identical() bool { return c.sounded && !c.differ }

// peakDecay is applied every offsetPeriod, and halves a peak's height above the DC in about 5 s.
const peakDecay = 0.999

func (ch *channel) clean(dst, src []float32, marks *Marks) {
	const signBit = 1 << 31
	low, high := math.Float32bits(tiny), math.Float32bits(absurd)
	previous, peak := ch.previous, math.Float32bits(ch.peak)
	dc, slope, sum, squares, skipped := ch.removed, ch.slope, ch.sum, ch.squares, 0
	dst = dst[:len(src)]
	for i, x := range src {
		dc += slope
		magnitude := math.Float32bits(x) &^ signBit // Ordered like the floats, with NaN on top.
		if magnitude-low > high-low {
			// Digital silence has no offset, but a lone zero may be a sample like any other.
			if x = 0; magnitude > high || previous == 0 || restsOn(previous, dc) {
				if magnitude > high {
					marks.invalid++
				}
				dst[i], previous = 0, 0
				skipped++
				continue
			}
		} else if x == previous && nearPeak(math.Float32frombits(magnitude), math.Float32frombits(peak), dc) {
			marks.flat++
		}
		if magnitude > peak {
			if peak = magnitude; math.Float32frombits(peak) > 2*ch.flatLevel {
				marks.flat, ch.flatLevel = 0, math.Float32frombits(peak) // Tops under half of this were not clipped.
			}
		}
		sum += x
		squares += x * x
		dst[i], previous = x-dc, x
	}
	ch.previous, ch.peak = previous, math.Float32frombits(peak)
	ch.removed, ch.sum, ch.squares = dc, sum, squares
	ch.count += len(src) - skipped
}

// restsOn reports whether a sample is so much nearer the DC than zero that a zero after it is
// the start of a silence. Taking the DC off that would make a click.
func restsOn(x, dc float32) bool { return 9*(x-dc)*(x-dc) < x*x }

// nearPeak measures from the DC, on which every sample of a quiet sound would be near the peak.
// A faint sound has no peak to speak of, since its few levels make flat tops too.
func nearPeak(magnitude, peak, dc float32) bool {
	height := peak - max(dc, -dc)
	return height > faintPeak && peak-magnitude < 0.1*height
}

func flushed(x float32) float32 {
	if x < tiny && x > -tiny {
		return 0
	}
	return x
}
