// Package heart finds the pulse in EEG.
//
// The beats are timed on an ECG channel, or else on the source in the EEG that spikes most like a heart. The mean
// of the components around those times is the pulse, since nothing else keeps step with it. It shows which
// components are the heart's, and what is left of it in the others.
package heart

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/series"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/ica"
)

// MinRate is in Hz. Below it, a beat's spike can fall between two samples.
const MinRate = 50

// A Recording is EEG, with the copy that a model was fitted on.
type Recording struct {
	Set     *training.Set
	Samples table.Samples
	ECG     []Trace
	Blinks  []bool // For each component: it is known to be something else.
}

// A Pulse is a heart's beats, and what they put on the components.
type Pulse struct {
	ECG       string    // The channel that timed the beats. Empty if their rhythm in the EEG did.
	Times     []float64 // In seconds.
	PerMinute float64

	// Shares has, for each component, the part of its variance that comes with the beats.
	Shares []float64

	mean meanBeat
}

// Find returns nil if there are no beats.
func Find(ctx context.Context, model *ica.Model, r Recording) (*Pulse, error) {
	p, err := r.timeBeats(ctx, model)
	if err != nil || len(p.Times) < leastBeats {
		return nil, err
	}
	gap := p.usualGap()
	p.PerMinute, p.mean = 60/gap, average(r.Set, model, p.Times, gap)
	p.Shares = p.mean.shares(gap)
	return p, ctx.Err()
}

func (p *Pulse) usualGap() float64 {
	return series.Median(floats.SubTo(make([]float64, len(p.Times)-1), p.Times[1:], p.Times[:len(p.Times)-1]))
}

// timeBeats turns to the rhythm if no ECG has beats nearly throughout, and takes whichever has more.
func (r Recording) timeBeats(ctx context.Context, model *ica.Model) (*Pulse, error) {
	p := new(Pulse)
	for _, ecg := range r.ECG {
		if ecg.Rate < MinRate {
			continue
		}
		times, err := ecg.beats(ctx, true)
		if err != nil {
			return nil, err
		}
		if len(times) > len(p.Times) {
			p.ECG, p.Times = ecg.Name, times
		}
	}
	const leastCover = 0.8
	rows, _ := r.Samples.Dims()
	rate := r.Set.Rate * float64(r.Set.Step)
	if len(p.Times) >= leastBeats && float64(len(p.Times))*p.usualGap() >= leastCover*float64(rows)/rate {
		return p, nil
	}
	weights, err := r.mostLikeAHeart(ctx, model)
	if weights == nil {
		return p, err
	}
	one := ica.Model{Mean: model.Mean, Unmixing: mat.NewDense(1, len(weights), weights)}
	times, err := Trace{Samples: table.Derive(r.Samples, 1, one.TransformTo), Rate: rate}.beats(ctx, false)
	if len(times) < max(leastRhythm, len(p.Times)) {
		return p, err
	}
	return &Pulse{Times: times}, err
}

// Remainder returns the pulse, or nil if it does not stand out of the EEG. mixing takes components to
// channels, and is zero where a component is removed whole or is to be spared.
func (p *Pulse) Remainder(mixing *mat.Dense) *Remainder {
	waves, directions := p.mean.distinct()
	if waves == nil {
		return nil
	}
	r := &Remainder{Patterns: new(mat.Dense), times: p.Times, waves: finer(waves), before: p.mean.before, rate: fineness * p.mean.rate}
	r.Patterns.Mul(directions, mixing.T())
	return r
}
