package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/mains"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/system/output"
)

func (a *analysis) fit(ctx context.Context) (err error) {
	options := training.Options{Rate: a.in.rate, HighPass: a.highPass, EEG: a.in.eeg}
	if a.set, err = training.New(ctx, a.in.samples, options, a.progress("Preparing")); err != nil {
		return err
	}
	a.describeSet()
	config := ica.Config{
		Method: a.summary.Method, Components: a.Components, MaxIterations: a.Iterations, Seed: a.Seed,
		Resolution: a.set.Resolution, Progress: a.progress("Fitting"),
	}
	if a.Method == nil && config.Method == ica.Infomax {
		// A gradient within its own sampling error moves only components that look Gaussian.
		config.Tolerance = min(max(0.25/float64(a.set.X.RawMatrix().Rows), ica.DefaultTolerance), 10*ica.DefaultTolerance)
	}
	config.Progress(0)
	if a.model, err = ica.Fit(ctx, a.set.X, config); err != nil {
		return err
	}
	a.summary.Iterations = a.model.Iterations
	if err := a.gatherHum(ctx, config); err != nil {
		return err
	}
	for k, share := range a.model.Share {
		a.summary.Components = append(a.summary.Components, Component{
			Kurtosis: a.model.Kurtosis[k], Negentropy: a.model.Negentropy[k], Share: share, Ambiguous: slices.Contains(a.model.Ambiguous, k),
			Strongest: a.in.channels[strongest(mat.Col(nil, k, a.model.Mixing))].name,
		})
	}
	return nil
}

// gatherHum fits on from a better start if Infomax has left the hum spread over many components.
func (a *analysis) gatherHum(ctx context.Context, config ica.Config) error {
	config.MaxIterations = cmp.Or(config.MaxIterations, ica.DefaultMaxIterations) - a.model.Iterations
	if config.Method != ica.Infomax || a.set.Hum.Hertz == nil || config.MaxIterations <= 0 {
		return nil
	}
	covariance, err := a.set.HumCovariance(ctx)
	if err != nil {
		return err
	}
	start := mains.Gathered(a.model, covariance)
	if start == nil {
		return nil
	}
	config.Start = start
	if a.model, err = ica.Fit(ctx, a.set.X, config); err != nil {
		return err
	}
	a.summary.Iterations += a.model.Iterations
	a.model.Iterations = a.summary.Iterations
	return nil
}

func strongest(weights []float64) int {
	floats.Mul(weights, weights)
	return floats.MaxIdx(weights)
}

// describeSet says how the fitted copy differs from the recording.
func (a *analysis) describeSet() {
	const listed = 3
	if a.highPass > 0 {
		a.say("Fitted on a copy that is high-passed at %g Hz, at %.6g samples per second", a.highPass, a.set.Rate)
	}
	if hum := a.set.Hum; hum.Reduced {
		a.say("Turned down the mains hum for the fit only: at %.0f Hz, it has %+.0f dB of the EEG's power", hum.Hertz[0], 10*math.Log10(hum.Strength))
	}
	if share := float64(a.set.Seen) / float64(a.summary.Samples); share < 0.99 {
		a.say("Fitted on evenly spread excerpts, which hold %.2g%% of the samples", 100*share)
	}
	var faults []string
	var rows int
	for _, f := range a.set.LeftOut {
		rows += f.To - f.From
		if len(faults) < listed {
			faults = append(faults, a.describeFault(f))
		}
	}
	if more := len(a.set.LeftOut) - listed; more > 0 {
		faults = append(faults, fmt.Sprintf("%d more", more))
	}
	if faults != nil {
		a.say("Left %.2g%% of the samples out of the fit: %s", 100*float64(rows)/float64(a.set.Seen), output.List(faults))
	}
}

func (a *analysis) describeFault(f training.Fault) string {
	what := map[training.FaultKind]string{
		training.Pop: "a pop on", training.Saturated: "a flat or saturated stretch on", training.Upheaval: "wild swings that are largest on",
	}[f.Kind]
	where := fmt.Sprintf("near sample %d", (f.From+f.To)/2+1)
	if a.in.rate > 0 {
		where = fmt.Sprintf("from %.1f s", float64(f.From)/a.in.rate)
	}
	return fmt.Sprintf("%s %q %s", what, a.in.channels[f.Channel].name, where)
}
