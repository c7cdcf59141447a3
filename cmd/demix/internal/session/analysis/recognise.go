package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/blink"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/heart"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/lookalike"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/spectrum"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// A Kind is what a component of EEG is taken for.
type Kind string

// The kinds.
const (
	Blinks      Kind = "blinks"
	Heartbeat   Kind = "heart"
	EyeMovement Kind = "sideways eye movements"
	Muscle      Kind = "muscle"
	Mains       Kind = "mains"
)

const (
	// A component is the heart's if the pulse makes up heartShare of it. It goes whole only from pureShare
	// on. Below that, subtracting its mean beat takes the pulse and spares the brain's part.
	heartShare, pureShare = 0.3, 0.85

	// spectrumFrames leave about 0.3 dB of noise in a spectrum.
	spectrumFrames = 200
)

// findings are what recognise has looked for.
type findings struct {
	blinks    []int    // Rows of the set.
	notBlinks []string // For each component, why it is not.
	pulse     *heart.Pulse
	spectra   spectrum.Spectra // Of the components.
}

// recognise gives components their kinds. It looks for no more than the removal needs, unless all is to be shown.
func (a *analysis) recognise(ctx context.Context) (err error) {
	a.progress("Judging")(0)
	shown := a.Report || a.Described
	if a.in.eeg && (shown || a.Remove.ofEEG()) && a.set.Rate >= blink.MinRate {
		a.findBlinks()
	}
	if a.in.eeg && (shown || a.Remove.Heart) && a.set.Rate >= heart.MinRate {
		if err := a.findHeart(ctx); err != nil {
			return err
		}
	}
	numbered := a.Remove.Components != nil || a.Remove.Artifact // Only these can be the mains, whose hum must go with them.
	if !shown && (!a.set.Hum.Reduced || !numbered) {
		return nil
	}
	var parts []table.Samples
	for _, part := range a.set.Parts() {
		parts = append(parts, componentsOf(part, a.model))
	}
	if a.spectra, err = spectrum.New(ctx, parts, cmp.Or(a.set.Rate, 1), spectrumFrames); err == nil && a.in.eeg && a.set.Rate >= blink.MinRate {
		a.findLookalikes()
	}
	return err
}

// take gives a component a kind, unless it has one or there is no evidence.
func (c *Component) take(kind Kind, evidence string) {
	if c.Kind == "" && evidence != "" {
		c.Kind, c.evidence = kind, evidence
	}
}

func (a *analysis) findBlinks() {
	for k, v := range blink.Judge(a.model, blink.Recording{Set: a.set, Names: a.in.names(), Electrodes: a.in.electrodes()}) {
		a.blinks, a.notBlinks = append(a.blinks, v.At...), append(a.notBlinks, v.Reason)
		if v.Blinks {
			a.summary.Components[k].take(Blinks, v.Reason)
		}
	}
}

func (a *analysis) findHeart(ctx context.Context) (err error) {
	r := heart.Recording{Set: a.set, Samples: a.in.samples, ECG: a.in.ecg}
	for _, c := range a.summary.Components {
		r.Blinks = append(r.Blinks, c.Kind == Blinks)
	}
	if a.pulse, err = heart.Find(ctx, a.model, r); a.pulse == nil || err != nil {
		return err
	}
	a.summary.Heart = &Heart{Beats: len(a.pulse.Times), PerMinute: a.pulse.PerMinute}
	if a.pulse.ECG != "" {
		a.summary.Heart.ECG = &a.pulse.ECG
	}
	for k, share := range a.pulse.Shares {
		if share >= heartShare {
			a.summary.Components[k].take(Heartbeat, fmt.Sprintf("%.0f%% of it comes with the heart's beats", 100*share))
		}
	}
	return nil
}

func (a *analysis) findLookalikes() {
	lines, names, electrodes := mains.Find(a.spectra, a.set.Rate), a.in.names(), a.in.electrodes()
	for k := range a.summary.Components {
		c := &a.summary.Components[k]
		c.take(Mains, lookalike.Mains(lines, k))
		c.take(EyeMovement, lookalike.Sideways(a.spectra, k, mat.Col(nil, k, a.model.Mixing), names, electrodes))
		c.take(Muscle, lookalike.Muscle(a.spectra, k, c.Kurtosis))
	}
}

func (a *analysis) anyIs(kind Kind) bool {
	return slices.ContainsFunc(a.summary.Components, func(c Component) bool { return c.Kind == kind })
}
