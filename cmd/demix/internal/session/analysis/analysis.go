// Package analysis runs the job of demix ica: it reads sensor data, finds its independent components,
// chooses those to remove, and writes the results.
package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/blink"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/heart"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/training"
	"github.com/demix-audio/demix/cmd/demix/internal/table/sheet"
	"github.com/demix-audio/demix/cmd/demix/internal/ui/icareport"
	"github.com/demix-audio/demix/ica"
	"github.com/demix-audio/demix/internal/system/output"
)

// eegHighPass, in Hz, keeps slow drift from taking up components.
const eegHighPass = 1

// A Job is what to do. Its errors name the command's flags.
type Job struct {
	Input, Dir    string
	Force, Report bool
	Described     bool              // Each component of EEG gets its Kind, even without a Report.
	SummaryFile   string            // If it is not empty, Summary.WriteJSON fills it.
	Command       icareport.Command // That asks for this job, for the report to show.

	Channels string // A list for column.Choose. If it is empty, names and values decide.
	Sheet    sheet.Options
	Rate     float64  // Of a table, in Hz. Zero leaves it to a column of times.
	HighPass *float64 // In Hz, or 0 for none. Nil means 1 Hz for EDF, BDF, blinks and the heart.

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
	Components              []int // Counting from 0.
	Artifact, Blinks, Heart bool
	Keep                    []int // These stay, whatever they are taken for.
}

func (r Removal) asked() bool { return r.Components != nil || r.Artifact || r.ofEEG() }

func (r Removal) ofEEG() bool { return r.Blinks || r.Heart }

// A Summary is what a job found.
type Summary struct {
	Input             string
	Samples           int
	Rate              float64 // Zero if unknown.
	Channels, Carried []string
	Method            ica.Method
	Iterations        int
	Components        []Component
	Heart             *Heart // Nil if none was looked for or found.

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
	Kind                        Kind   // Empty if it is of none, or if that was not looked for.
	Strongest                   string // The channel in which it is.

	evidence string // For the Kind, as a clause about "it".
	byKind   bool   // A word of the Removal takes it.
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
	taken    *mat.Dense // The mixing matrix, with zero wherever a component stays in a channel.
	findings
	cleaning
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
		if err := a.recognise(ctx); err != nil {
			return a.aboutInput(err)
		}
		if err := a.choose(); err != nil {
			return a.aboutInput(err)
		}
		if err := a.followHum(ctx); err != nil {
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
	a.summary.Input, a.summary.Samples, a.summary.Rate = a.Input, rows, a.in.rate
	a.summary.Channels, a.summary.Carried = a.in.names(), namesOf(a.in.carried)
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
	switch lacksRate := a.in.rate == 0 && (a.highPass > 0 || a.Remove.ofEEG()); {
	case channels > ica.MaxChannels:
		return fmt.Errorf("%d channels are more than the limit of %d; each row is a sample and each column a channel", channels, ica.MaxChannels)
	case lacksRate && a.in.clockFault != nil:
		return fmt.Errorf("its times do not tell the samples per second, because of %w, or add --rate HZ", a.in.clockFault)
	case lacksRate:
		return errors.New("neither states its samples per second nor has a column of times that tells them: add --rate HZ")
	case a.Remove.Blinks && a.in.rate < blink.MinRate:
		return fmt.Errorf("has %.4g samples per second, and blinks need %d: if that rate is wrong, add --rate HZ", a.in.rate, blink.MinRate)
	case a.Remove.Heart && a.in.rate < heart.MinRate:
		return fmt.Errorf("has %.4g samples per second, and heartbeats need %d: if that rate is wrong, add --rate HZ", a.in.rate, heart.MinRate)
	case a.highPass >= a.in.rate/2 && a.highPass > 0:
		return fmt.Errorf("has %.4g samples per second, so --highpass must be under %.4g", a.in.rate, a.in.rate/2)
	}
	if err := a.Remove.check(cmp.Or(a.Components, channels)); err != nil {
		return err
	}
	for _, c := range a.in.carried {
		a.say("%s %q is carried through and not separated: it %s", a.in.noun, c.name, c.reason)
	}
	for _, c := range a.in.channels {
		if c.guide {
			a.say("%s %q helps to find the eyes' components, and is carried through unchanged%s", a.in.noun, c.name,
				map[bool]string{true: " but for any pulse"}[a.Remove.Heart])
		}
	}
	return nil
}
