package blink

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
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

// findPeaks changes raw, and smooths it into y.
func findPeaks(raw, y []float64, rate float64) peaks {
	floats.AddConst(-median(thinned(raw)), raw)
	smoothed(y, raw, rate)
	var skew float64
	for _, v := range y {
		skew += v * v * v
	}
	floats.Scale(math.Copysign(1, skew), y)

	var p peaks
	threshold, total := peakHeight*deviation(y), floats.Dot(y, y)
	var energy [flaws]float64
	var heights, widths []float64
	near := int(reach * rate)
	for at := 0; at < len(y); at++ {
		if math.Abs(y[at]) <= threshold {
			continue
		}
		top, from, to := bump(y, at)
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
		p.height, p.width = median(heights), median(widths)
	}
	return p
}

// bump climbs from a sample to the top of its peak, and returns where the peak is over half that height.
func bump(y []float64, at int) (top, from, to int) {
	sign := math.Copysign(1, y[at])
	for top, to = at, at; to < len(y) && sign*y[to] > sign*y[top]/2; to++ {
		if sign*y[to] > sign*y[top] {
			top = to
		}
	}
	from = top
	for from > 0 && sign*y[from-1] > sign*y[top]/2 {
		from--
	}
	return top, from, to
}

// overhang returns how far past its last sample on one side a peak falls to half its height.
func overhang(y []float64, top, last, side int) float64 {
	if last+side < 0 || last+side >= len(y) {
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

// isPulse reports whether the blinks come 40 times a minute or more, evenly.
func (p peaks) isPulse(rate float64) bool {
	const slowestBeat, spread, leastBeats = 1.5, 0.15, 10
	var gaps []float64
	for i := 1; i < len(p.blinks); i++ {
		gaps = append(gaps, float64(p.blinks[i]-p.blinks[i-1])/rate)
	}
	if len(gaps) < leastBeats {
		return false
	}
	usual := median(gaps)
	return usual < slowestBeat && stat.Quantile(0.75, stat.Empirical, gaps, nil)-stat.Quantile(0.25, stat.Empirical, gaps, nil) < spread*usual
}

// smoothed sets out to the moving mean of y, and returns it.
func smoothed(out, y []float64, rate float64) []float64 {
	half := int(smoothing * rate / 2)
	share, sum := 1/float64(2*half+1), floats.Sum(y[:min(half, len(y))])
	for t := range y {
		if t+half < len(y) {
			sum += y[t+half]
		}
		if t > half {
			sum -= y[t-half-1]
		}
		out[t] = share * sum
	}
	return out
}

// deviation estimates the standard deviation of y between its peaks.
func deviation(y []float64) float64 {
	some := thinned(y)
	middle := median(some)
	for i, v := range some {
		some[i] = math.Abs(v - middle)
	}
	return 1.4826 * median(some)
}

// thinned returns enough of y for a median.
func thinned(y []float64) (some []float64) {
	const enough = 500
	for t := 0; t < len(y); t += max(1, len(y)/enough) {
		some = append(some, y[t])
	}
	return some
}

// median sorts x.
func median(x []float64) float64 {
	slices.Sort(x)
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}
