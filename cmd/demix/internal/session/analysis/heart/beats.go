package heart

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
)

// Times are in seconds.
const (
	// A beat's spike shows best in the difference of two moving means, which passes about 10 to 35 Hz.
	fineMean, coarseMean = 0.012, 0.06

	// Beats are between these times apart: 240 to 30 a minute.
	leastGap, greatestGap = 0.25, 2.0

	// halfSpike reaches to the end of the QRS complex, and greatestWidth, at half the height, is short of most blinks'.
	halfSpike, greatestWidth = 0.08, 0.075

	// stretchSeconds of a trace are judged together, with marginSeconds on each side.
	stretchSeconds, marginSeconds = 30, 1
)

const (
	// The usual beat is leastHeight deviations high. In noise, the highest peak of each greatestGap has about 2.5.
	// Spikes of plainHeight on an ECG are beats, however uneven.
	leastHeight, plainHeight = 3.3, 8

	// A beat has from beatShare to beatLimit times the usual height.
	beatShare, beatLimit = 0.55, 2

	// A gap is even if it is within evenness of those around it. Such gaps fill leastRegular of the time.
	// Between random peaks they fill about a quarter.
	evenness, leastRegular = 0.2, 0.6

	leastBeats = 8
)

// A train is the peaks of a stretch.
type train struct {
	at      []int
	height  float64 // The usual one, in deviations.
	regular float64 // The share of the time in even gaps.
}

func (t train) isPulse(ecg bool) bool {
	return len(t.at) >= leastBeats && (t.height >= leastHeight && t.regular >= leastRegular || ecg && t.height >= plainHeight)
}

func spikesOf(y []float64, rate float64) []float64 {
	fine := series.Smoothed(make([]float64, len(y)), y, fineMean*rate)
	floats.Sub(fine, series.Smoothed(make([]float64, len(y)), y, coarseMean*rate))
	edge := min(len(y), int(coarseMean*rate/2)+1) // There the means are incomplete.
	clear(fine[:edge])
	clear(fine[len(y)-edge:])
	return fine
}

// usualPeak returns the median of the highest value in each greatestGap.
func usualPeak(y []float64, rate float64) float64 {
	var peaks []float64
	for part := range slices.Chunk(y, int(greatestGap*rate)) {
		peaks = append(peaks, floats.Max(part))
	}
	return series.Median(peaks)
}

// trainOf finds the upward peaks.
func trainOf(y []float64, rate float64) (t train) {
	usual, apart := usualPeak(y, rate), int(leastGap*rate)
	if usual <= 0 {
		return t
	}
	t.height = usual / max(series.Deviation(y), usual/1000)
	for i := 1; i < len(y)-1; i++ {
		if y[i] > beatShare*usual && y[i] > y[i-1] && y[i] >= y[i+1] && y[i] == floats.Max(y[max(0, i-apart):min(len(y), i+apart+1)]) {
			if y[i] < beatLimit*usual {
				t.at = append(t.at, i)
			}
			i += apart
		}
	}
	const neighbours = 4
	gaps := make([]float64, max(0, len(t.at)-1))
	for i := range gaps {
		gaps[i] = float64(t.at[i+1] - t.at[i])
	}
	for i, gap := range gaps {
		around := series.Median(slices.Clone(gaps[max(0, i-neighbours):min(len(gaps), i+neighbours+1)]))
		if math.Abs(gap-around) <= evenness*around && around <= greatestGap*rate {
			t.regular += gap / float64(len(y))
		}
	}
	return t
}

// A lead is what a stretch of a trace has shown of its beats.
type lead struct {
	train
	spike []float64 // The mean one, after spikesOf.
}

// learn finds a stretch's spikes, whichever way they point, and then again by their mean shape.
func learn(y []float64, rate float64, ecg bool) (l lead, beats bool) {
	spikes, half := spikesOf(y, rate), int(halfSpike*rate)
	flipped := floats.ScaleTo(make([]float64, len(y)), -1, spikes)
	if usualPeak(flipped, rate) <= usualPeak(spikes, rate) {
		flipped = spikes
	}
	first := trainOf(flipped, rate)
	if len(first.at) < leastBeats || first.height < leastHeight*beatShare {
		return l, false
	}
	l.spike = meanAround(spikes, first.at, half)
	l.train = trainOf(matched(spikes, l.spike), rate)
	return l, l.isPulse(ecg) && (ecg || widthOf(meanAround(y, l.at, int(leastGap*rate/2))) <= greatestWidth*rate)
}

func meanAround(y []float64, at []int, half int) []float64 {
	mean := make([]float64, 2*half+1)
	for _, i := range at {
		if i >= half && i+half < len(y) {
			floats.AddScaled(mean, 1/float64(len(at)), y[i-half:][:len(mean)])
		}
	}
	return mean
}

// widthOf returns for how many samples the largest wave of a beat is over half its height, above the beat's ends.
func widthOf(beat []float64) float64 {
	floats.AddConst(-(beat[0]+beat[len(beat)-1])/2, beat)
	if -floats.Min(beat) > floats.Max(beat) {
		floats.Scale(-1, beat)
	}
	half := floats.Max(beat) / 2
	return float64(floats.Count(func(v float64) bool { return v > half }, beat))
}

// matched correlates y with a spike, whose middle gives the time.
func matched(y, spike []float64) []float64 {
	out := make([]float64, len(y))
	for i := 0; i+len(spike) <= len(y); i++ {
		out[i+len(spike)/2] = floats.Dot(y[i:][:len(spike)], spike)
	}
	return out
}
