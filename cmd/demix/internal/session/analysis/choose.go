package analysis

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/blink"
	"github.com/demix-audio/demix/ica"
)

const (
	// wildSamples of each component do not count towards being the artifact, if it has leastSamples.
	wildSamples, leastSamples = 3, 100
)

func (a *analysis) noSuchComponent(components int) error {
	return fmt.Errorf("--remove names component %d, but the last is %d", slices.Max(a.Remove.Components)+1, components)
}

// choose decides which components go, and gives each a reason.
func (a *analysis) choose() error {
	components := a.summary.Components
	remove := func(k int, reason string) {
		if !components[k].Removed {
			components[k].Removed, components[k].Reason, a.removed = true, reason, append(a.removed, k)
		}
	}
	keep := func(k int, reason string) {
		if !components[k].Removed && components[k].Reason == "" {
			components[k].Reason = reason
		}
	}
	for _, k := range a.Remove.Components {
		if k >= len(components) {
			return a.noSuchComponent(len(components))
		}
		remove(k, "--remove names it")
	}
	if a.Remove.Artifact {
		remove(a.artifact(), "it has the largest absolute kurtosis")
	}
	if a.Remove.Blinks || a.Report && a.in.eeg && a.set.Rate >= blink.MinRate {
		verdicts := blink.Judge(a.model, blink.Recording{X: a.set.X, Rate: a.set.Rate, Names: a.in.names(), Electrodes: a.in.electrodes()})
		for k, v := range verdicts {
			a.blinks = append(a.blinks, v.At...)
			switch {
			case v.Blinks && a.Remove.Blinks:
				remove(k, v.Reason)
				a.say("Component %d is blinks: %s", k+1, v.Reason)
			case v.Blinks:
				keep(k, "--remove does not ask for it, though "+v.Reason)
			default:
				keep(k, "it is not blinks, since "+v.Reason)
			}
		}
		if a.Remove.Blinks && !slices.ContainsFunc(verdicts, func(v blink.Verdict) bool { return v.Blinks }) {
			a.say("Found no blinks, so %s", map[bool]string{true: "nothing is removed", false: "nothing more is removed"}[a.removed == nil])
		}
	}
	for k := range components {
		if a.Remove.Artifact {
			keep(k, "another has a larger absolute kurtosis")
		}
		keep(k, "--remove does not name it")
	}
	a.warn()
	return nil
}

// warn passes over components of EEG that look Gaussian, as some always do, unless one is removed.
func (a *analysis) warn() {
	model := *a.model
	if a.in.eeg && !slices.ContainsFunc(a.removed, func(k int) bool { return a.summary.Components[k].Ambiguous }) {
		model.Ambiguous = nil
	}
	a.summary.Warnings = model.Warnings()
}

// artifact returns the component of largest absolute kurtosis.
func (a *analysis) artifact() int {
	sizes := make([]float64, len(a.model.Share))
	for k := range sizes {
		y := a.trace(k)
		for i := 0; i < wildSamples && len(y) >= leastSamples; i++ {
			wildest := floats.MaxIdx(y)
			if lowest := floats.MinIdx(y); -y[lowest] > y[wildest] {
				wildest = lowest
			}
			y[wildest], y = y[len(y)-1], y[:len(y)-1]
		}
		sizes[k] = math.Abs(ica.Kurtosis(y))
	}
	return floats.MaxIdx(sizes)
}

// trace returns a component of the fitted copy.
func (a *analysis) trace(k int) []float64 {
	weights := a.model.Unmixing.RawRowView(k)
	y, offset := make([]float64, a.set.X.RawMatrix().Rows), floats.Dot(weights, a.model.Mean)
	for t := range y {
		y[t] = floats.Dot(weights, a.set.X.RawRowView(t)) - offset
	}
	return y
}
