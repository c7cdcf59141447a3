package sheet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
)

// A Field is a column of output.
type Field struct {
	Name string
	Copy *Column // The one whose cells it repeats. If nil, it takes the next column of the numbers.

	// Replaces is the column that those numbers stand for, if there is one. Rows of events keep its cell.
	Replaces *Column
}

// Write writes a row for each sample of s, from the cells of s and the rows of numbers. Rows of events keep their places.
func (s *Sheet) Write(ctx context.Context, w io.Writer, fields []Field, numbers table.Samples) error {
	next, stop := iter.Pull2(s.body())
	defer stop()
	copies := s.events > 0 || slices.ContainsFunc(fields, func(f Field) bool { return f.Copy != nil })
	samples, _ := numbers.Dims()
	events := s.events
	return write(ctx, w, fields, numbers, func(cells []string) (kind lineKind, err error) {
		switch {
		case samples+events == 0:
			return noLine, nil
		case !copies:
			samples--
			return sampleLine, nil
		}
		r, err, more := next()
		switch {
		case err != nil:
			return noLine, err
		case more && events > 0 && s.isEvent(s.withoutUnits(r)):
			kind, events = eventLine, events-1
		case more && samples > 0:
			kind, samples = sampleLine, samples-1
		default:
			return noLine, errors.New("the input has changed since it was read")
		}
		for i, f := range fields {
			cells[i] = ""
			if c := cmp.Or(f.Copy, f.Replaces); f.Copy != nil || c != nil && kind == eventLine {
				cells[i] = s.copyOf(r.cell(c.Number-1), c.numeric)
			}
		}
		return kind, nil
	})
}

// A lineKind says what comes next in the output.
type lineKind int

const (
	sampleLine lineKind = iota
	eventLine           // It has cells, and takes no numbers.
	noLine
)

// copyOf keeps every digit of a number, for a timestamp may have more than a float64.
func (s *Sheet) copyOf(cell string, numeric bool) string {
	if numeric && readsWith(cell, s.mark) {
		return plainNumber(cell, s.mark)
	}
	return inert(cell)
}

// WriteMatrix writes m under the names of its columns. If labels is not nil, each row starts with
// one of them, in a column that takes the first name.
func WriteMatrix(ctx context.Context, w io.Writer, names, labels []string, m *mat.Dense) error {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	if labels != nil {
		fields[0].Copy = new(Column)
	}
	return write(ctx, w, fields, table.InMemory{Dense: m}, func(cells []string) (lineKind, error) {
		if len(labels) > 0 {
			cells[0], labels = inert(labels[0]), labels[1:]
		}
		return sampleLine, nil
	})
}

// write writes commas and decimal points. For each row, fill sets the cells of the fields that are copies.
// Numbers need no quotes, and asking encoding/csv about each would take half as long again.
func write(ctx context.Context, w io.Writer, fields []Field, numbers table.Samples, fill func(cells []string) (lineKind, error)) error {
	var text []byte
	for _, f := range fields {
		text = append(append(text, quoted(inert(f.Name))...), ',')
	}
	text[len(text)-1] = '\n'
	cells := make([]string, len(fields))
	passEvents := func() error {
		for {
			if kind, err := fill(cells); kind != eventLine || err != nil {
				return err
			}
			for _, cell := range cells {
				text = append(append(text, quoted(cell)...), ',')
			}
			text[len(text)-1] = '\n'
		}
	}
	rows, _ := numbers.Dims()
	return table.Each(ctx, numbers, func(block *mat.Dense, from int) error {
		for r := range block.RawMatrix().Rows {
			if err := passEvents(); err != nil {
				return err
			}
			values := block.RawRowView(r)
			for i, f := range fields {
				if f.Copy != nil {
					text = append(text, quoted(cells[i])...)
				} else {
					text, values = strconv.AppendFloat(text, values[0], 'g', -1, 64), values[1:]
				}
				text = append(text, ',')
			}
			text[len(text)-1] = '\n'
		}
		if from+block.RawMatrix().Rows == rows {
			if err := passEvents(); err != nil {
				return err
			}
		}
		_, err := w.Write(text)
		text = text[:0]
		return err
	})
}

// quoted also protects the other separators, by which Read or a spreadsheet might cut the cell.
func quoted(cell string) string {
	if strings.ContainsAny(cell, "\",\r\n;|\t") {
		return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return cell
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(text string) string {
	if trimmed := strings.TrimSpace(text); strings.IndexAny(trimmed, "=+-@") == 0 && (!hasDigit(trimmed) || !isNumber(trimmed)) {
		return "'" + text
	}
	return text
}
