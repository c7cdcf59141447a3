// Package analysis runs the job of demix ica: it reads sensor data, finds its independent components,
// chooses those to remove, and writes the results.
package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/blink"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table/sheet"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/system/output"
)

// eegHighPass, in Hz, keeps slow drift from taking up components.
const eegHighPass = 1

// A Job is what to do. Its errors name the command's flags.
type Job struct {
	Input, Dir    string
	Force, Report bool

	Channels string // A list for column.Choose. If it is empty, names and values decide.
	Sheet    sheet.Options
	Rate     float64  // Of a table, in Hz. Zero leaves it to a column of times.
	HighPass *float64 // In Hz, or 0 for none. Nil means 1 Hz for EDF, BDF and Remove.Blinks.

	Method     *ica.Method // Nil means Infomax for EEG and for whatever is high-passed, and otherwise FastICA.
	Components int
	Iterations int
	Seed       uint64
	Remove     Removal

	// Progress, unless it is nil, is told the stage, such as "Fitting", and the share of it that is done.
	// Calls may overlap.
	Progress func(stage string, done float64)
}

// A Removal says which components to take out of the channels.
type Removal struct {
	Components       []int // Counting from 0.
	Artifact, Blinks bool
}

func (r Removal) asked() bool { return r.Components != nil || r.Artifact || r.Blinks }

// A Summary is what a job found.
type Summary struct {
	Samples, Channels int
	Method            ica.Method
	Iterations        int
	Components        []Component

	Facts    []string // What was done with which channels, stretches and components. Each is a sentence.
	Notes    []string // About the files.
	Warnings []string // Reasons to doubt the fit.
	Report   string   // The page's path, if there is one.
}

// A Component is one row of the result.
type Component struct {
	Kurtosis, Negentropy, Share float64
	Ambiguous, Removed          bool
	Reason                      string // Why it was or was not removed.
}

// An analysis is a job under way.
type analysis struct {
	Job
	summary  Summary
	in       *input
	highPass float64
	set      *training.Set
	model    *ica.Model // Of the set.
	removed  []int
	blinks   []int // Rows of the set, if they were looked for.
}

// Run writes all of the job's results or none.
func Run(ctx context.Context, job Job) (Summary, error) {
	a := &analysis{Job: job}
	err := a.run(ctx)
	return a.summary, err
}

func (a *analysis) run(ctx context.Context) (err error) {
	if a.in, err = a.open(ctx); err != nil {
		return err
	}
	defer a.in.close()
	a.summary.Notes = a.in.notes
	if err := a.prepare(); err != nil {
		return a.aboutInput(err)
	}
	notes, err := output.Write(ctx, a.plan(), func(files *output.Set) error {
		if err := a.fit(ctx); err != nil {
			return a.aboutInput(err)
		}
		if err := a.choose(); err != nil {
			return a.aboutInput(err)
		}
		return a.write(ctx, files)
	})
	a.summary.Notes = append(a.summary.Notes, notes...)
	return err
}

func (a *analysis) aboutInput(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %s", a.Input, strings.TrimPrefix(err.Error(), "ica: "))
}

func (a *analysis) progress(stage string) func(float64) {
	return func(done float64) {
		if a.Progress != nil {
			a.Progress(stage, done)
		}
	}
}

func (a *analysis) say(format string, args ...any) {
	a.summary.Facts = append(a.summary.Facts, fmt.Sprintf(format, args...))
}

// prepare settles the defaults, and refuses what cannot work before any long work starts.
func (a *analysis) prepare() error {
	rows, channels := a.in.samples.Dims()
	a.summary.Samples, a.summary.Channels = rows, channels
	if a.HighPass != nil {
		a.highPass = *a.HighPass
	} else if a.in.eeg {
		a.highPass = eegHighPass
	}
	if a.Method != nil {
		a.summary.Method = *a.Method
	} else if a.in.eeg || a.highPass > 0 {
		a.summary.Method = ica.Infomax
	}
	switch components := cmp.Or(a.Components, channels); {
	case channels > ica.MaxChannels:
		return fmt.Errorf("%d channels are more than the limit of %d; each row is a sample and each column a channel", channels, ica.MaxChannels)
	case a.in.rate == 0 && (a.highPass > 0 || a.Remove.Blinks):
		return errors.New("neither states its samples per second nor has a column of times that tells them: add --rate HZ")
	case a.Remove.Blinks && a.in.rate < blink.MinRate:
		return fmt.Errorf("has %.4g samples per second, and blinks need %d: if that rate is wrong, add --rate HZ", a.in.rate, blink.MinRate)
	case a.highPass >= a.in.rate/2 && a.highPass > 0:
		return fmt.Errorf("has %.4g samples per second, so --highpass must be under %.4g", a.in.rate, a.in.rate/2)
	case a.Remove.Components != nil && slices.Max(a.Remove.Components) >= components:
		return a.noSuchComponent(components)
	}
	for _, c := range a.in.carried {
		a.say("%s %q is carried through and not separated: it %s", a.in.noun, c.name, c.reason)
	}
	for _, c := range a.in.channels {
		if c.guide {
			a.say("%s %q helps to find the eyes' components, and is carried through unchanged", a.in.noun, c.name)
		}
	}
	return nil
}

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
	for k, share := range a.model.Share {
		a.summary.Components = append(a.summary.Components, Component{
			Kurtosis: a.model.Kurtosis[k], Negentropy: a.model.Negentropy[k], Share: share, Ambiguous: slices.Contains(a.model.Ambiguous, k),
		})
	}
	return nil
}

// describeSet says how the fitted copy differs from the recording.
func (a *analysis) describeSet() {
	const listed = 3
	if a.highPass > 0 {
		a.say("Fitted on a copy that is high-passed at %g Hz, at %.6g samples per second", a.highPass, a.set.Rate)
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
	what, where := "a pop", fmt.Sprintf("near sample %d", (f.From+f.To)/2+1)
	if f.Kind == training.Saturated {
		what = "a flat or saturated stretch"
	}
	if a.in.rate > 0 {
		where = fmt.Sprintf("from %.1f s", float64(f.From)/a.in.rate)
	}
	return fmt.Sprintf("%s on %q %s", what, a.in.channels[f.Channel].name, where)
}
