package blink

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
)

const (
	// smoothing, in seconds, hides muscle and the mains, and leaves a blink nearly whole.
	smoothing = 0.04

	// peakHeight, in deviations, is seldom reached by noise.
	peakHeight = 5

	// A blink's width at half its height, in seconds. A heartbeat's spike is narrower, and a glance wider.
	leastWidth, greatestWidth = 0.06, 0.55

	// Within reach seconds of a blink, the trace swings the other way by a share of its height that grows
	// with its width, because of the high-pass filter. Rhythms and K-complexes swing further.
	reach                                     = 0.6
	leastSwing, swingPerSecond, greatestSwing = 0.5, 2.5, 0.8

	// burstGap, in seconds, reaches from where a blink stands out to where it is over.
	burstGap = 0.3

	// greatestStep is the share of a blink's height that may come in one sample, from stepRate Hz up.
	greatestStep, stepRate = 0.6, 100
)

// A flaw is how a peak differs from a blink.
type flaw int

const (
	none flaw = iota
	sudden
	brief
	long
	twoSided
	flaws
)

func (f flaw) String() string {
	return [flaws]string{"", "too sudden", "too brief", "too long", "too two-sided"}[f]
}

// peaks describes the peaks of one trace.
type peaks struct {
	count int
	flaw  flaw // The commonest, by energy.

	blinks        []int   // Where those without a flaw are.
	share         float64 // Their part of the energy of all.
	variance      float64 // Their part of the trace's.
	height, width float64 // Their medians.
}

// findPeaks smooths the filtered trace raw into y. slow is what the filter took from it. It changes all three.
func findPeaks(raw, slow, y []float64, rate float64) peaks {
	floats.AddConst(-series.Level(raw), raw)
	smoothed(y, raw, rate)
	restoreBursts(y, slow, peakHeight*series.Deviation(y), rate)
	var skew float64
	for _, v := range y {
		skew += v * v * v
	}
	floats.Scale(math.Copysign(1, skew), y)

	var p peaks
	threshold, total := peakHeight*series.Deviation(y), floats.Dot(y, y)
	var energy [flaws]float64
	var heights, widths []float64
	near := int(reach * rate)
	for at := 0; at < len(y); at++ {
		if math.Abs(y[at]) <= threshold {
			continue
		}
		top, from, to := bump(y, at, threshold/2)
		at = max(at, to-1)
		around := y[max(0, top-near):min(len(y), top+near+1)]
		height, width, f := math.Abs(y[top]), (float64(to-1-from)+overhang(y, top, from, -1)+overhang(y, top, to-1, 1))/rate, none
		if height < floats.Norm(around, math.Inf(1))*greatestSwing {
			continue // It is the foot or the rebound of a larger one.
		}
		switch {
		case y[top] < 0 || -floats.Min(around) > min(max(leastSwing, swingPerSecond*width), greatestSwing)*height:
			f = twoSided
		case width < leastWidth:
			f = brief
		case width > greatestWidth:
			f = long
		case largestStep(raw[max(0, from-near/8):min(len(raw), to+near/8)]) > greatestStep*height && rate >= stepRate:
			f = sudden
		default:
			p.blinks, heights, widths = append(p.blinks, top), append(heights, height), append(widths, width)
			whole := y[max(0, top-(to-from)):min(len(y), top+(to-from)+1)]
			p.variance += floats.Dot(whole, whole) / total
		}
		p.count++
		energy[f] += height * height
	}
	p.flaw, p.share = 1+flaw(floats.MaxIdx(energy[1:])), energy[none]/floats.Sum(energy[:])
	if p.blinks != nil {
		p.height, p.width = series.Median(heights), series.Median(widths)
	}
	return p
}

// restoreBursts undoes the filter wherever y keeps passing the threshold. The filter centres a burst of
// blinks on zero, like a rhythm. As it was recorded, it stays on one side of the level before and after it.
func restoreBursts(y, slow []float64, threshold, rate float64) {
	gap, flank := int(burstGap*rate), int(burstGap*rate/2)
	level := func(from, to int) float64 {
		return (floats.Sum(y[from:to]) + floats.Sum(slow[from:to])) / float64(to-from)
	}
	for at := gap; at < len(y); at++ {
		if math.Abs(y[at]) <= threshold {
			continue
		}
		first, last := at, at
		for ; at < min(len(y), last+2*gap); at++ {
			if math.Abs(y[at]) > threshold {
				last = at
			}
		}
		if last+gap > len(y) || last-first < gap {
			continue
		}
		from, to := first-gap+flank/2, last+gap-flank/2
		before, after := level(first-gap, first-gap+flank), level(last+gap-flank, last+gap)
		for t := from; t < to; t++ {
			y[t] += slow[t] - before - (after-before)*float64(t-from)/float64(to-from)
		}
	}
}

// bump climbs from a sample to the top of its peak, and returns where the peak is over half that height.
// Blinks in a burst may run into one another above that, so it also ends in a valley that is deep on both sides.
func bump(y []float64, at int, deep float64) (top, from, to int) {
	sign := math.Copysign(1, y[at])
	walk := func(step int) (end int) {
		valley := top
		for end = top; end >= 0 && end < len(y) && sign*y[end] > sign*y[top]/2; end += step {
			switch v := sign * y[end]; {
			case min(v, sign*y[top])-sign*y[valley] > deep:
				return valley
			case v > sign*y[top] && step > 0:
				top, valley = end, end
			case v < sign*y[valley]:
				valley = end
			}
		}
		return end
	}
	top = at
	to = walk(1)
	return top, walk(-1) + 1, to
}

// overhang returns how far past its last sample on one side a peak falls to half its height.
func overhang(y []float64, top, last, side int) float64 {
	if last+side < 0 || last+side >= len(y) || y[last+side]/y[top] > 0.5 {
		return 0
	}
	return (y[last] - y[top]/2) / (y[last] - y[last+side])
}

func largestStep(y []float64) (largest float64) {
	for i := 1; i < len(y); i++ {
		largest = max(largest, math.Abs(y[i]-y[i-1]))
	}
	return largest
}

// isPulse reports whether the blinks come 40 times a minute or more, evenly, and for most of that many rows.
func (p peaks) isPulse(rate float64, rows int) bool {
	const slowestBeat, spread, leastBeats = 1.5, 0.15, 10
	var gaps []float64
	for i := 1; i < len(p.blinks); i++ {
		gaps = append(gaps, float64(p.blinks[i]-p.blinks[i-1])/rate)
	}
	if len(gaps) < leastBeats {
		return false
	}
	usual := series.Median(gaps)
	return usual < slowestBeat && 2*usual*float64(len(gaps)) > float64(rows)/rate &&
		stat.Quantile(0.75, stat.Empirical, gaps, nil)-stat.Quantile(0.25, stat.Empirical, gaps, nil) < spread*usual
}

func smoothed(out, y []float64, rate float64) []float64 {
	return series.Smoothed(out, y, smoothing*rate)
}
