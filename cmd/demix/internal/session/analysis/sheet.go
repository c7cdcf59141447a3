package analysis

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/blink"
	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/heart"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
	"github.com/demix-audio/demix/cmd/demix/internal/table/montage"
	"github.com/demix-audio/demix/cmd/demix/internal/table/sheet"
)

// sheetFormat writes the results of a table as CSV.
type sheetFormat struct{ *sheet.Sheet }

func (a *analysis) readSheet(ctx context.Context, in *input, file *io.SectionReader) error {
	s, err := sheet.Read(ctx, file, a.Sheet, a.progress("Reading"))
	if err != nil {
		return err
	}
	in.format, in.noun, in.notes, in.closers = sheetFormat{s}, "Column", s.Notes, append(in.closers, s)
	a.settleRate(in, s)
	signals := make([]signal, len(s.Columns))
	for i, c := range s.Columns {
		signals[i] = signal{name: c.Name, index: i, number: c.Number, reason: string(c.Role)}
	}
	identify(signals)
	for i, c := range s.Columns {
		if signals[i].electrode.Kind == montage.ECG && c.Fault == nil {
			in.ecg = append(in.ecg, heart.Trace{Name: c.Name, Samples: s.Samples([]int{i}), Rate: in.rate})
		}
	}
	filtered := a.HighPass != nil && *a.HighPass > 0
	in.eeg = in.eeg || filtered
	if a.Channels != "" {
		err = chooseSignals(signals, a.Channels)
	} else if a.Remove.ofEEG() || filtered && countKind(signals, montage.EEG) >= 2 {
		keepEEG(signals)
	}
	if err != nil {
		return err
	}
	for i, c := range s.Columns {
		if signals[i].reason == "" && c.Fault != nil {
			return c.Fault
		}
	}
	indexes, err := in.sort(signals)
	if err == nil {
		in.samples = s.Samples(indexes)
	}
	return err
}

// settleRate prefers what the file states to its clock, which also counts pauses and lost samples.
func (a *analysis) settleRate(in *input, s *sheet.Sheet) {
	stated, timed := s.Rate, clockRate(s.Columns)
	if stated < blink.MinRate { // It may be 1,000 or 1.000.
		stated = 0
	}
	in.rate = cmp.Or(a.Rate, stated, timed)
	for _, c := range s.Columns {
		if c.Role == column.Clock && c.IsNumeric() {
			in.clockFault = cmp.Or(in.clockFault, c.Fault)
		}
	}
	if a.Rate == 0 && stated > 0 && timed > 0 && math.Abs(timed-stated) > stated/10 {
		in.notes = append(in.notes, fmt.Sprintf("the file states %g samples per second, but its times give %g: if those are right, add --rate %[2]g", stated, timed))
	}
}

// clockRate takes the first clock that gives a rate which EEG could have. A slower one may be in
// milliseconds without saying so.
func clockRate(columns []sheet.Column) float64 {
	for _, c := range columns {
		if c.Rate >= blink.MinRate {
			return math.Round(c.Rate*1000) / 1000
		}
	}
	return 0
}

func (sheetFormat) names(a *analysis) (always, perhaps []string) {
	always = []string{"components.csv"}
	if a.Remove.asked() {
		always = append(always, "cleaned.csv")
	}
	return append(always, a.pictureNames()...), []string{scatterName}
}

func (f sheetFormat) save(ctx context.Context, a *analysis, w *writers) {
	var components, cleaned []sheet.Field
	for i := range f.Columns {
		field := sheet.Field{Name: f.Columns[i].Name, Replaces: &f.Columns[i]}
		if !slices.ContainsFunc(a.in.channels, func(s signal) bool { return s.index == i && a.in.cleans(s) }) {
			field.Copy = &f.Columns[i]
		}
		cleaned = append(cleaned, field)
		if slices.ContainsFunc(a.in.carried, func(s signal) bool { return s.index == i }) {
			components = append(components, field)
		}
	}
	for _, name := range a.componentNames() {
		components = append(components, sheet.Field{Name: name})
	}
	add := func(name string, fields []sheet.Field, numbers table.Samples) {
		numbers = w.watch(numbers, 1)
		w.add(name, func(ctx context.Context, out io.Writer) error { return f.Write(ctx, out, fields, numbers) })
	}
	add("components.csv", components, a.components())
	if a.Remove.asked() {
		add("cleaned.csv", cleaned, a.cleaned())
	}
	a.saveMixing(w, a.model.Mixing)
	a.savePictures(ctx, w, f.clock(a))
}

// clock returns the first carried column that rises, if there is one.
func (f sheetFormat) clock(a *analysis) *clock {
	for _, s := range a.in.carried {
		if c := f.Columns[s.index]; c.Rises {
			return &clock{c.Name, f.Samples([]int{s.index})}
		}
	}
	return nil
}
