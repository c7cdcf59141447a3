package analysis

import (
	"context"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/heart"
	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
	"github.com/demix-audio/demix/cmd/demix/internal/table/edf"
	"github.com/demix-audio/demix/cmd/demix/internal/table/montage"
	"github.com/demix-audio/demix/internal/system/output"
)

// edfFormat writes the results of a recording in its own format.
type edfFormat struct{ *edf.File }

func (a *analysis) readEDF(in *input, content *io.SectionReader) error {
	file, err := edf.Open(content)
	if err != nil {
		return err
	}
	f := edfFormat{file}
	in.format, in.eeg, in.notes = f, true, file.Notes
	var signals []signal
	for i, s := range f.Signals {
		if !s.IsAnnotations() {
			signals = append(signals, signal{name: s.Label, index: i, number: i + 1})
		}
	}
	identify(signals)
	for _, s := range signals {
		if header := f.Signals[s.index]; s.electrode.Kind == montage.ECG && header.IsScaled() {
			in.ecg = append(in.ecg, heart.Trace{Name: s.name, Samples: f.Samples([]int{s.index}), Rate: f.Rate(header)})
		}
	}
	if a.Channels != "" && signals != nil {
		err = f.choose(signals, a.Channels)
	} else {
		err = f.findEEG(signals)
	}
	if err != nil {
		return err
	}
	indexes, err := in.sort(signals)
	if err != nil {
		return err
	}
	in.samples, in.rate = f.Samples(indexes), f.Rate(f.Signals[indexes[0]])
	if !slices.ContainsFunc(indexes, func(i int) bool { return !f.Signals[i].IsVoltage() }) {
		in.unit = "µV"
	}
	return a.checkNoTableFlags(in.rate)
}

func (f edfFormat) choose(signals []signal, list string) error {
	if err := chooseSignals(signals, list); err != nil {
		return err
	}
	var first *edf.Signal
	for _, s := range signals {
		switch next := &f.Signals[s.index]; {
		case s.reason != "":
		case !next.IsScaled():
			return fmt.Errorf("the header gives no range for channel %q: leave it out of --channels", s.name)
		case first == nil:
			first = next
		case next.PerRecord != first.PerRecord:
			return fmt.Errorf("%q has %.6g samples per second and %q has %.6g: give --channels of one rate", first.Label, f.Rate(*first), s.name, f.Rate(*next))
		}
	}
	return nil
}

// findEEG gives a reason to each signal that is not EEG or EOG, or has another rate than most EEG.
func (f edfFormat) findEEG(signals []signal) error {
	anyVoltage := slices.ContainsFunc(f.Signals, edf.Signal.IsVoltage)
	for i, s := range signals {
		switch header := f.Signals[s.index]; {
		case !header.IsScaled():
			signals[i].reason = "has no range in the header"
		case column.IsMarkerName(s.name):
			signals[i].reason = string(column.Marker)
		case column.IsClockName(s.name):
			signals[i].reason = string(column.Clock)
		case anyVoltage && !header.IsVoltage() && s.electrode.Kind == montage.Unknown:
			signals[i].reason = "is not in volts"
		}
	}
	keepEEG(signals)

	votes, perRecord := map[int]int{}, 0
	for _, s := range signals {
		if n := f.Signals[s.index].PerRecord; s.reason == "" && !s.guide {
			votes[n]++
			if votes[n] > votes[perRecord] {
				perRecord = n
			}
		}
	}
	var rest []*signal
	for i, s := range signals {
		if header := f.Signals[s.index]; s.reason == "" && header.PerRecord != perRecord && perRecord > 0 {
			signals[i].reason = fmt.Sprintf("has another rate, %.6g samples per second", f.Rate(header))
		} else if s.reason == "" && perRecord > 0 {
			rest = append(rest, &signals[i])
		}
	}
	return f.probe(rest)
}

// probe looks at short stretches all through the signals, for dead electrodes and unnamed triggers.
func (f edfFormat) probe(signals []*signal) error {
	const stretches, length = 32, 32
	if len(signals) == 0 {
		return nil
	}
	var indexes []int
	for _, s := range signals {
		indexes = append(indexes, s.index)
	}
	samples, profiles := f.Samples(indexes), make([]column.Profile, len(signals))
	rows, _ := samples.Dims()
	block := mat.NewDense(min(length, rows), len(signals), nil)
	for from := 0; from+block.RawMatrix().Rows <= rows; from += max(length, rows/stretches) {
		if err := samples.Read(block, from); err != nil {
			return err
		}
		for i, v := range block.RawMatrix().Data {
			profiles[i%len(signals)].Add(v)
		}
	}
	for i, s := range signals {
		if role, _ := profiles[i].Role(s.name, false); role == column.Constant || s.electrode.Kind == montage.Unknown {
			s.reason = string(role)
		}
	}
	return nil
}

// A run that removes components is after the cleaned recording, and is spared a second file as large.
func (f edfFormat) name(a *analysis) string {
	if a.Remove.asked() {
		return "cleaned" + f.Extension()
	}
	return "components" + f.Extension()
}

func (f edfFormat) names(a *analysis) (always, perhaps []string) { return []string{f.name(a)}, nil }

func (f edfFormat) save(_ context.Context, a *analysis, w *writers) {
	a.saveMixing(w, a.model.Mixing)
	switch {
	case !a.Remove.asked():
		components, labels := w.watch(a.components(), 2), a.componentNames()
		w.add(f.name(a), func(ctx context.Context, out io.Writer) error { return f.WriteOthers(ctx, out, labels, components) })
	case a.changesNothing():
		w.add(f.name(a), func(_ context.Context, out io.Writer) error { return f.Copy(out) })
	default:
		var indexes []int
		for _, c := range a.in.cleanedColumns() {
			indexes = append(indexes, a.in.channels[c].index)
		}
		cleaned := w.watch(a.cleaned(), 2)
		w.add(f.name(a), func(ctx context.Context, out io.Writer) error {
			widened, err := f.Rewrite(ctx, out, indexes, cleaned)
			for i, label := range widened {
				widened[i] = fmt.Sprintf("%q", label)
			}
			if widened != nil {
				a.summary.Notes = append(a.summary.Notes, "the physical range of "+output.List(widened)+" is widened, so that no cleaned value clips")
			}
			return err
		})
	}
}
