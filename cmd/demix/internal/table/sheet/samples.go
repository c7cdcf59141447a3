package sheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// quantity matches a number with a unit or a currency, which is a channel gone wrong and no label.
var (
	quantity = column.Pattern(`^[^\pL\d]*\d[\d.,' ]*\pL{0,3}[^\pL\d]*$`)
	date     = column.Pattern(`(?i)^\d+\.\d+\.\d+$|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q[1-4]|[ap]m$`)
)

// A tally is what the samples so far have shown of one column.
type tally struct {
	column.Profile
	sum         float64
	empty, gaps int
	digits      int   // Cells that have a digit but are not numbers.
	quantities  int   // Those of them, in the leading rows, that look like a number with a unit.
	fault       error // The first cell that is not a finite number.
	hasEvents   bool  // A row that is no sample has a cell here.
}

// A scan takes in the samples one by one.
type scan struct {
	*Sheet
	rows    int
	tallies []tally
	values  []float64

	first, last row // Of the samples.
	firstEvent  int // Its line.
}

func (s *Sheet) readSamples(ctx context.Context, footerRows *int, progress func(float64)) error {
	sc := &scan{Sheet: s, tallies: make([]tally, s.width()), values: make([]float64, s.width())}
	end := footer{scan: sc, rows: footerRows}
	for r, err := range s.body() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := end.pass(s.withoutUnits(r)); err != nil {
			return err
		}
		if sc.rows%1024 == 0 {
			progress(float64(r.read) / float64(s.text.file.Size()))
		}
	}
	notes, err := end.finish()
	s.Notes = append(s.Notes, notes...)
	if err != nil {
		return err
	}
	if sc.rows == 0 {
		return errors.New("has no samples")
	}
	if s.events > 0 {
		s.Notes = append(s.Notes, sc.eventsNote())
	}
	s.Columns = sc.columns()
	return nil
}

// parse sets values from a row, with NaN for each cell that is not a finite number.
func (s *scan) parse(r row) {
	for c := range s.values {
		v, ok := number(r.cell(c), s.mark)
		if !ok || math.IsInf(v, 0) {
			v = math.NaN()
		}
		s.values[c] = v
	}
}

// add takes the row that was parsed last for a sample or an event.
func (s *scan) add(r row) error {
	if s.isEvent(r) {
		s.addEvent(r)
		return nil
	}
	if len(r.cells) > len(s.values) {
		return r.errorf(len(s.values), "this row has %d cells but the others have %d", len(r.cells), len(s.values))
	}
	for c, v := range s.values {
		if t := &s.tallies[c]; math.IsNaN(v) {
			s.addText(r, c)
		} else {
			t.Add(v)
			t.sum += v
		}
	}
	if s.rows == 0 {
		s.first = r
	}
	s.rows, s.last = s.rows+1, r
	return s.spool.Append(s.values)
}

func (s *scan) addText(r row, c int) {
	t, cell := &s.tallies[c], r.cell(c)
	switch {
	case cell == "":
		t.empty++
	case t.gaps+t.empty == s.rows && gap(cell): // Gaps matter only in a column that has nothing else.
		t.gaps++
	case hasDigit(cell):
		t.digits++
		if s.rows < leadingRows && quantity(cell) && !date(cell) {
			t.quantities++
		}
	}
	switch {
	case t.fault != nil:
	case cell == "":
		t.fault = r.errorf(c, "the cell is empty: fill it or delete the row")
	case isNumber(cell) && !readsWith(cell, s.mark):
		t.fault = r.errorf(c, "%.40q does not have %q as its decimal mark, as other cells do", cell, s.mark)
	case t.Count() == 0 && t.quantities > 0:
		t.fault = r.errorf(c, "%.40q is not a plain number: give every cell of the column the same unit, or none", cell)
	default:
		t.fault = r.errorf(c, "%.40q is not a finite number: correct it or delete the row", cell)
	}
}

func (s *scan) columns() []Column {
	var columns []Column
	var guessed []int
	for c, t := range s.tallies {
		name := s.header.cell(c)
		blank := t.empty == s.rows || c >= len(s.values)
		if name == "" && blank && !t.hasEvents {
			continue
		}
		col := Column{Name: cmp.Or(name, fmt.Sprintf("column %d", c+1)), Number: c + 1, Fault: t.fault, Role: column.Label}
		// A channel with gaps or a wrong decimal mark is still one, so that its fault is reported.
		col.numeric = c < len(s.numeric) && s.numeric[c] || 4*t.Count() > s.rows
		switch {
		case blank && t.hasEvents:
			col.Role = column.Marker
		case t.empty+t.gaps == s.rows && !column.IsUsualName(name):
			col.Role = column.Missing
		case column.IsMarkerName(name):
			col.Role = column.Marker
		case column.IsClockName(name):
			col.Role = column.Clock
		case col.numeric && t.Count() > 0:
			var byLook bool
			col.Role, byLook = t.Role(name, len(columns) == 0)
			if byLook {
				guessed = append(guessed, len(columns))
			}
		case col.numeric && t.empty+t.gaps < s.rows, 2*t.quantities > min(s.rows, leadingRows):
			col.Role = column.Channel
		}
		col.Rises = t.fault == nil && (col.Role == column.Clock || col.Role == column.Counter) && t.Rises()
		col.Rate = s.rateOf(c, col.Role)
		columns = append(columns, col)
	}
	// Mixtures of switches or of ramps look like markers or counters.
	if count(columns, func(c Column) bool { return c.Role == column.Channel }) < 2 {
		for _, c := range slices.DeleteFunc(guessed, func(c int) bool { return columns[c].Role == column.Constant }) {
			columns[c].Role = column.Channel
		}
	}
	return columns
}
