package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/ica"
)

const (
	// wildSamples of each component do not count towards being the artifact, if it has leastSamples.
	wildSamples, leastSamples = 3, 100
)

func (r Removal) check(components int) error {
	for i, named := range [][]int{r.Components, r.Keep} {
		if named != nil && slices.Max(named) >= components {
			return fmt.Errorf("%s names component %d, but the last is %d", []string{"--remove", "--keep"}[i], slices.Max(named)+1, components)
		}
	}
	return nil
}

// choose decides what goes, and gives each component a reason.
func (a *analysis) choose() error {
	if err := a.Remove.check(len(a.summary.Components)); err != nil {
		return err
	}
	artifact := -1
	if a.Remove.Artifact {
		artifact = a.artifact()
	}
	for k := range a.summary.Components {
		c := &a.summary.Components[k]
		asked := c.Kind == Blinks && a.Remove.Blinks || c.Kind == Heartbeat && a.Remove.Heart && a.pulse.Shares[k] >= pureShare
		c.byKind = asked || k == artifact
		switch {
		case slices.Contains(a.Remove.Keep, k):
			c.Reason = "--keep names it"
		case slices.Contains(a.Remove.Components, k):
			c.Removed, c.Reason = true, "--remove names it"
		case asked:
			c.Removed, c.Reason = true, c.evidence
		case k == artifact:
			c.Removed, c.Reason = true, "it has the largest absolute kurtosis"
		default:
			c.Reason = a.whyKept(k)
		}
		if c.Removed {
			a.removed = append(a.removed, k)
		}
		if asked {
			a.say("Component %d is %s: %s", k+1, map[Kind]string{Blinks: "blinks", Heartbeat: "the heart's"}[c.Kind], c.evidence)
		}
	}
	a.taken = a.takenWeights()
	a.choosePulse()
	a.in.cleansGuides = a.remainder != nil
	rest := map[bool]string{true: "nothing is removed", false: "nothing more is removed"}[a.changesNothing()]
	if a.Remove.Blinks && !a.anyIs(Blinks) {
		a.say("Found no blinks, so %s", rest)
	}
	if a.Remove.Heart && a.remainder == nil && !a.anyIs(Heartbeat) {
		a.say("Found no heartbeat in the EEG, so %s", rest)
	}
	a.warn()
	return nil
}

func (a *analysis) whyKept(k int) string {
	const leastToldShare = 0.05
	switch c := a.summary.Components[k]; {
	case c.Kind == Heartbeat && a.Remove.Heart:
		return c.evidence + ", and only that part is subtracted"
	case c.Kind != "":
		return "--remove does not ask for it, though " + c.evidence
	case a.pulse != nil && a.pulse.Shares[k] >= leastToldShare:
		return fmt.Sprintf("only %.0f%% of it comes with the heart's beats", 100*a.pulse.Shares[k])
	case a.notBlinks != nil:
		return "it is not blinks, since " + a.notBlinks[k]
	case a.Remove.Artifact:
		return "another has a larger absolute kurtosis"
	}
	return "--remove does not name it"
}

// takenWeights leaves the EOG its record of the eyes, and takes only the heart from it.
func (a *analysis) takenWeights() *mat.Dense {
	var taken mat.Dense
	taken.Apply(func(c, k int, weight float64) float64 {
		if component := a.summary.Components[k]; component.Removed && (!a.in.channels[c].guide || a.Remove.Heart && component.Kind == Heartbeat) {
			return weight
		}
		return 0
	}, a.model.Mixing)
	return &taken
}

// choosePulse settles what is left of the pulse in the components that stay.
func (a *analysis) choosePulse() {
	if a.pulse == nil {
		return
	}
	source := "their rhythm in the EEG"
	if a.pulse.ECG != "" {
		source = strconv.Quote(a.pulse.ECG)
	}
	a.say("Timed %d heartbeats, %.0f a minute, by %s", len(a.pulse.Times), a.pulse.PerMinute, source)
	var staying mat.Dense
	staying.Sub(a.model.Mixing, a.taken)
	for _, k := range a.Remove.Keep {
		staying.SetCol(k, make([]float64, len(a.in.channels)))
	}
	remainder := a.pulse.Remainder(&staying)
	switch {
	case remainder == nil:
	case a.Remove.Heart:
		a.remainder, a.summary.Heart.Subtracted = remainder, true
		a.say("Subtracted the mean heartbeat from the components that stay")
	default:
		a.say("The EEG holds a pulse, which --remove heart takes out")
	}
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
	y := a.set.Trace(make([]float64, a.set.X.RawMatrix().Rows), weights, 0)
	floats.AddConst(-floats.Dot(weights, a.model.Mean), y)
	return y
}
