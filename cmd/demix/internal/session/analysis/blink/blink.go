// Package blink says which components of EEG are eye blinks, and why.
//
// A blink is a smooth bump that always points the same way, lasts a tenth to half a second, and is
// largest at the eyes. The shape is judged on the component. The place is judged where channels have names.
package blink

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table/montage"
	"github.com/demix-audio/demix/ica"
)

// MinRate is in Hz, and gives a blink enough samples to have a shape.
const MinRate = 32

const (
	// leastKurtosis is well below that of a blink every second, which is about 3.
	leastKurtosis = 1

	// leastSpread is how much of a blink a second electrode picks up.
	leastSpread = 0.1

	// leastFrontal is the size at the eyes, as a share of the largest elsewhere.
	leastFrontal = 0.8

	// leastVariance is the share of a component that blinks must make up. The rest is lost with them.
	leastVariance = 0.2

	// A blink's height in deviations of a channel: where it should be plainest, and in the EEG that it would spoil.
	leastVisible, leastHarmful = 2.5, 0.5
)

// maxJudges bounds the memory of the traces that are looked at together.
const maxJudges = 4

// evidence is how much the shape must show. It is less where the place is known to be right.
type evidence struct {
	blinks int
	share  float64 // Of the energy of all peaks.
}

var (
	withPlace  = evidence{blinks: 1, share: 0.3}
	shapeAlone = evidence{blinks: 3, share: 0.6}
)

// A Verdict is about one component.
type Verdict struct {
	Blinks bool
	Reason string // A clause about "it".
	At     []int  // The rows at which it blinks.

	size float64 // Of all its blinks together, where they are largest.
}

// A Recording is the high-passed data that a model was fitted on.
type Recording struct {
	*training.Set
	Names      []string
	Electrodes []montage.Electrode
}

// Judge returns a verdict on each of the model's components.
func Judge(model *ica.Model, r Recording) []Verdict {
	verdicts, eyes := make([]Verdict, len(model.Share)), r.nearEyes()
	var judges sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), maxJudges)
	for first := range count {
		judges.Go(func() {
			traces := mat.NewDense(3, r.X.RawMatrix().Rows, nil)
			for k := first; k < len(verdicts); k += count {
				verdicts[k] = r.judge(model, k, eyes, traces)
			}
		})
	}
	judges.Wait()
	r.keepOneKind(verdicts)
	return verdicts
}

// keepOneKind is there because waves of sleep and tugs at an electrode may have the same shape. There is one
// pair of eyes, so a component must blink together with the one whose blinks add up to most.
func (r Recording) keepOneKind(verdicts []Verdict) {
	const together = 0.15 // Seconds.
	first := 0
	for k, v := range verdicts {
		if v.size > verdicts[first].size {
			first = k
		}
	}
	for k, v := range verdicts {
		shared := 0
		for _, at := range v.At {
			if i, _ := slices.BinarySearch(verdicts[first].At, at-int(together*r.Rate)); i < len(verdicts[first].At) &&
				verdicts[first].At[i] <= at+int(together*r.Rate) {
				shared++
			}
		}
		if 2*shared < len(v.At) {
			verdicts[k] = no("its peaks do not come with the larger ones of component %d", first+1)
		}
	}
}

func no(format string, args ...any) Verdict { return Verdict{Reason: fmt.Sprintf(format, args...)} }

// judge works in the three rows of traces, which are as long as the recording.
func (r Recording) judge(model *ica.Model, k int, eyes []int, traces *mat.Dense) Verdict {
	const noPeaks = "it has no peaks that stand out"
	weights := mat.Col(nil, k, model.Mixing)
	sizes := apartFromReference(weights)
	strongest := floats.MaxIdx(sizes)
	need, witnesses := shapeAlone, []int{largestAt(weights, nil)}
	switch {
	case model.Kurtosis[k] < leastKurtosis:
		return no(noPeaks)
	case len(sizes) > 3 && slices.Sorted(slices.Values(sizes))[len(sizes)-2] < leastSpread*sizes[strongest]:
		return no("it is on %q alone", r.Names[strongest])
	case eyes != nil:
		if rival := r.behindEyes(sizes, eyes); rival >= 0 {
			return no("it is strongest at %q, away from the eyes", r.Names[rival])
		}
		if r.isSideways(weights, eyes) {
			return no("it has opposite signs at the two eyes")
		}
		need, witnesses = withPlace, slices.DeleteFunc(r.notEOG(), func(c int) bool { return !slices.Contains(eyes, c) })
	}

	raw, slow, smooth := traces.RawRowView(0), traces.RawRowView(1), traces.RawRowView(2)
	r.Slow(slow, model.Unmixing.RawRowView(k))
	p := findPeaks(r.Trace(raw, model.Unmixing.RawRowView(k), 0), slow, smooth, r.Rate)
	switch {
	case p.count == 0:
		return no(noPeaks)
	case p.share < need.share || len(p.blinks) == 0:
		return no("its peaks are %s for blinks", p.flaw)
	case len(p.blinks) < need.blinks:
		return no("it has too few peaks to tell")
	case p.variance < leastVariance:
		return no("its peaks hold only %.0f%% of its variance", 100*p.variance)
	case eyes == nil && p.isPulse(r.Rate, len(raw)):
		return no("its peaks come as regularly as a pulse")
	}
	deviationOf := func(c int) float64 { return series.Deviation(smoothed(smooth, mat.Col(raw, c, r.X), r.Rate)) }
	if c := largestAt(weights, witnesses); p.height*math.Abs(weights[c]) < leastVisible*deviationOf(c) {
		return no("its peaks are too small to be seen on %q", r.Names[c])
	}
	if c := largestAt(weights, r.notEOG()); p.height*math.Abs(weights[c]) < leastHarmful*deviationOf(c) {
		return no("its peaks do not reach the EEG")
	}
	count := fmt.Sprintf("%d peaks", len(p.blinks))
	if len(p.blinks) == 1 {
		count = "one peak"
	}
	return Verdict{true, fmt.Sprintf("it has %s with the shape of a blink, about %.0f ms wide and largest at %q",
		count, 1000*p.width, r.Names[largestAt(weights, nil)]), p.blinks, float64(len(p.blinks)) * p.height * floats.Norm(weights, math.Inf(1))}
}

// nearEyes returns the EOG channels with the foremost electrodes. It is nil if no electrode is frontal:
// an EOG channel alone may be one that sees only sideways movements.
func (r Recording) nearEyes() (eyes []int) {
	foremost := 0
	for _, e := range r.Electrodes {
		foremost = max(foremost, e.Frontal())
	}
	for c, e := range r.Electrodes {
		if foremost > 0 && (e.Frontal() == foremost || e.Kind == montage.EOG) {
			eyes = append(eyes, c)
		}
	}
	return eyes
}

func (r Recording) notEOG() (channels []int) {
	for c, e := range r.Electrodes {
		if e.Kind != montage.EOG {
			channels = append(channels, c)
		}
	}
	return channels
}

// behindEyes returns a site at which the component is too strong beside the eyes, or -1.
func (r Recording) behindEyes(sizes []float64, eyes []int) int {
	rival, limit := -1, sizes[largestAt(sizes, eyes)]/leastFrontal
	for c, e := range r.Electrodes {
		if e.Site != "" && sizes[c] > limit {
			rival, limit = c, sizes[c]
		}
	}
	return rival
}

// isSideways reports whether one side of the forehead goes about as far down as the other goes up. Both lids move together.
func (r Recording) isSideways(weights []float64, eyes []int) bool {
	const leastOpposite = 0.5
	var left, right float64
	for _, c := range eyes {
		if x := r.Electrodes[c].X; x < 0 {
			left += weights[c]
		} else if x > 0 {
			right += weights[c]
		}
	}
	largest := math.Abs(weights[largestAt(weights, r.notEOG())])
	return left*right < 0 && min(math.Abs(left), math.Abs(right)) > leastOpposite*largest
}

// apartFromReference returns each weight's distance from their median, which no choice of reference changes.
func apartFromReference(weights []float64) []float64 {
	sizes := slices.Clone(weights)
	middle := series.Median(sizes)
	for c, w := range weights {
		sizes[c] = math.Abs(w - middle)
	}
	return sizes
}

// largestAt returns the index of the largest magnitude among the given ones, or among all if that is nil.
func largestAt(values []float64, among []int) int {
	best := -1
	for c, v := range values {
		if (among == nil || slices.Contains(among, c)) && (best < 0 || math.Abs(v) > math.Abs(values[best])) {
			best = c
		}
	}
	return best
}
