package analysis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/demix-audio/demix/cmd/demix/internal/session/analysis/heart"
	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
	"github.com/demix-audio/demix/cmd/demix/internal/table/edf"
	"github.com/demix-audio/demix/cmd/demix/internal/table/montage"
	"github.com/demix-audio/demix/cmd/demix/internal/table/sheet"
)

// A signal is a column of a table, or a channel of a recording.
type signal struct {
	name      string
	index     int // Among all that its format has.
	number    int // By which the user knows it.
	electrode montage.Electrode

	reason string // Why it is carried, as a clause about "it". Empty if it is fitted.
	guide  bool   // It is fitted, but keeps all except a pulse.
}

// An input is an open file, whose signals are sorted into those that are fitted and those that are carried.
type input struct {
	format       format
	noun         string // "Column" or "Channel".
	channels     []signal
	carried      []signal
	samples      table.Samples // Of the channels.
	rate         float64       // Zero if unknown.
	clockFault   error         // A bad cell that may be why.
	unit         string        // Of the samples, if it is known.
	eeg          bool
	ecg          []heart.Trace // Whether they are fitted or carried.
	cleansGuides bool          // There is a pulse to take from them.
	notes        []string
	closers      []io.Closer
}

// isRead reports whether the content proved to be of a known format, whatever the file's name.
func (in *input) isRead() bool { return in.format != nil }

func (in *input) close() {
	for _, c := range in.closers {
		_ = c.Close() // They were only read.
	}
}

func (a *analysis) open(ctx context.Context) (*input, error) {
	file, err := os.Open(a.Input)
	if err != nil {
		return nil, err
	}
	in := &input{noun: "Channel", eeg: a.Remove.ofEEG(), closers: []io.Closer{file}}
	if err := a.read(ctx, in, file); err != nil {
		in.close()
		if foreign := foreignError(a.Input); foreign != nil && ctx.Err() == nil && !in.isRead() {
			return nil, a.aboutInput(foreign)
		}
		return nil, err
	}
	return in, nil
}

// read tells the format by the content.
func (a *analysis) read(ctx context.Context, in *input, file *os.File) error {
	content, err := rereadable(file)
	if err != nil {
		return err
	}
	start := make([]byte, 256)
	n, _ := content.ReadAt(start, 0) // Whoever reads on meets any error again.
	extension := strings.ToLower(filepath.Ext(a.Input))
	if edf.Detect(start[:n]) || extension == ".edf" || extension == ".bdf" {
		return a.aboutInput(a.readEDF(in, content))
	}
	if extension == ".vhdr" || extension == ".vmrk" { // Their lists of channels and markers would pass for tables.
		return foreignError(a.Input)
	}
	err = a.readSheet(ctx, in, content)
	switch {
	case !errors.Is(err, sheet.ErrNotText):
		return a.aboutInput(err)
	case slices.Contains([]string{".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods", ".numbers"}, extension):
		return a.aboutInput(errors.New("is not UTF-8 text: save it as CSV UTF-8"))
	}
	return a.readAudio(ctx, in, content)
}

// rereadable holds a pipe's content in memory.
func rereadable(file *os.File) (*io.SectionReader, error) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	content, err := io.ReadAll(file)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

// checkNoTableFlags is for the formats that say for themselves what those flags would.
func (a *analysis) checkNoTableFlags(rate float64) error {
	if a.Sheet.Header != nil || a.Sheet.Footer != nil {
		return errors.New("is not a table, so --header and --footer do not apply")
	}
	if a.Rate != 0 && a.Rate != rate {
		return fmt.Errorf("has %.6g samples per second: leave out --rate", rate)
	}
	return nil
}

// identify reads the signals' names as those of electrodes.
func identify(signals []signal) {
	for i, e := range montage.Identify(namesOf(signals)) {
		signals[i].electrode = e
	}
}

// chooseSignals fits the signals in a list, and carries the others.
func chooseSignals(signals []signal, list string) error {
	numbers := make([]int, len(signals))
	for i := range signals {
		numbers[i], signals[i].reason = signals[i].number, "is not in --channels"
	}
	chosen, err := column.Choose(list, namesOf(signals), numbers)
	for _, i := range chosen {
		signals[i].reason = ""
	}
	return err
}

func countKind(signals []signal, kind montage.Kind) (n int) {
	for _, s := range signals {
		if s.reason == "" && s.electrode.Kind == kind {
			n++
		}
	}
	return n
}

// keepEEG carries what is named as something else, and what has an unknown name where most are known.
func keepEEG(signals []signal) {
	mostAreKnown := countKind(signals, montage.EEG) > countKind(signals, montage.Unknown)
	for i, s := range signals {
		switch kind := s.electrode.Kind; {
		case s.reason != "":
		case kind == montage.EOG:
			signals[i].guide = true
		case kind == montage.Other, kind == montage.ECG, kind == montage.Unknown && mostAreKnown:
			signals[i].reason = "is not named as EEG"
		}
	}
}

// sort fills channels and carried, and returns the channels' indexes.
func (in *input) sort(signals []signal) (indexes []int, err error) {
	for _, s := range signals {
		if s.reason == "" {
			in.channels, indexes = append(in.channels, s), append(indexes, s.index)
		} else {
			in.carried = append(in.carried, s)
		}
	}
	if len(in.channels) >= 2 && len(in.cleanedColumns()) > 0 {
		return indexes, nil
	}
	err = fmt.Errorf("needs a column or channel for each of at least 2 sensors, but has %d", len(in.cleanedColumns()))
	if len(in.carried) > 0 {
		last := in.carried[len(in.carried)-1]
		err = fmt.Errorf("%w, and others such as %q, which %s: --channels chooses them by name or number", err, last.name, last.reason)
	}
	return nil, err
}

func (in *input) cleans(s signal) bool { return !s.guide || in.cleansGuides }

// cleanedColumns returns the columns of samples that a removal changes.
func (in *input) cleanedColumns() (columns []int) {
	for c, s := range in.channels {
		if in.cleans(s) {
			columns = append(columns, c)
		}
	}
	return columns
}

func (in *input) names() []string { return namesOf(in.channels) }

func namesOf(signals []signal) (names []string) {
	for _, s := range signals {
		names = append(names, s.name)
	}
	return names
}

func (in *input) electrodes() (electrodes []montage.Electrode) {
	for _, s := range in.channels {
		electrodes = append(electrodes, s.electrode)
	}
	return electrodes
}
