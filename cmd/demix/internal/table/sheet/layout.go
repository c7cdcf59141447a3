package sheet

import (
	"errors"
	"iter"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// gap matches what programs write for a missing number. Na, which may be sodium, is left out.
var gap = column.Pattern(`^(NA|(?i:[+-]?nan|n/a|null|none|#n/a|#.*[!?])|\?)$`)

// A layout is where a file's table is, and how its cells are written.
type layout struct {
	text      text
	separator rune
	header    row    // Empty if there is none.
	firstLine int    // Of the samples.
	numeric   []bool // For each column: most of its cells are numbers.
	mark      byte   // The decimal mark.
	units     []unit // For each column.
	purposes  []purpose
	rate      float64 // As the file states it, or 0.

	numberedHeader bool // The header is all numbers, and was told by their look.
}

func findLayout(t text, hasHeader *bool) (layout, error) {
	l := layout{text: t}
	switch binary, err := t.isBinary(); {
	case err != nil:
		return l, err
	case binary:
		return l, ErrNotText
	}
	l.separator = t.chooseSeparator()
	rows, err := t.leading(l.separator)
	if err != nil {
		return l, err
	}
	l.units = findUnits(rows[len(rows)/2:])
	for i, r := range rows {
		rows[i] = l.withoutUnits(r)
	}
	l.numeric = numericColumns(rows)
	switch {
	case len(rows) == 0:
		return l, errors.New("is empty")
	case len(rows) == 1 && !slices.Contains(l.numeric, true):
		return l, errors.New("has one row, and no samples below it")
	case !slices.Contains(l.numeric, true):
		return l, errors.New("has no columns of numbers")
	}
	if err := l.findHeader(rows, hasHeader); err != nil {
		return l, err
	}
	if named := len(l.header.cells); named > 0 && named < len(l.numeric) {
		return l, l.header.errorf(named, "the header has %d names but the rows have %d cells: "+
			"name every column, and if the numbers have decimal commas, separate the cells with semicolons", named, len(l.numeric))
	}
	l.findPurposes(rows)
	l.rate = l.statedRate(rows)
	l.mark, err = l.decimalMark()
	return l, err
}

// findHeader skips titles and notes above the samples, and takes the header from among them.
func (l *layout) findHeader(rows []row, hasHeader *bool) error {
	channels := count(l.numeric, func(numeric bool) bool { return numeric })
	first := slices.IndexFunc(rows, func(r row) bool { return l.numbersIn(r) == channels })
	if first < 0 {
		first = len(rows) - 1
	}
	// Samples with a bad cell may come before the first good one. A note such as "rate,500"
	// looks the same, but stands above the header or is narrower than the samples.
	for sample := rows[first]; first > 0; first-- {
		r := rows[first-1]
		if l.leadsAsEvent(r, sample) {
			continue
		}
		if l.numbersIn(r) == 0 && !gap(r.cell(slices.Index(l.numeric, true))) || len(r.cells) < len(l.numeric) && !hasDigit(r.cells[0]) {
			break
		}
	}
	l.header, l.firstLine = l.chooseHeader(rows[:first], rows[first:]), rows[first].line

	// The first row that has numbers may be the real header.
	if first+1 < len(rows) && l.numbersIn(rows[first]) < channels && l.leadsAsEvent(rows[first], rows[len(rows)/2]) {
		return nil
	}
	var err error
	isHeader, named := l.namesAColumn(rows[first:]), len(l.header.cells) >= len(l.numeric)
	switch {
	case hasHeader != nil:
		isHeader = *hasHeader && (isHeader || !named)
	case !isHeader && !named:
		isHeader, err = l.isNumberedHeader(rows[first:])
		l.numberedHeader = isHeader
	}
	if isHeader {
		l.header, l.firstLine = rows[first], rows[first].line+1
	}
	return err
}

// chooseHeader looks at the run of rows above the data that name more than one column. The last
// one wins unless it is a row of units, which is shorter or repeats itself.
func (l layout) chooseHeader(above, below []row) (header row) {
	variety := 0
	fits := func(r row) bool { // Only rows of events may reach its last columns.
		return len(r.cells) == len(l.numeric) || len(r.cells) > len(l.numeric) && slices.ContainsFunc(below, func(b row) bool { return len(b.cells) == len(r.cells) })
	}
	for _, r := range slices.Backward(above) {
		names := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
		if l.numbersIn(r) > 0 || len(names) < 2 && (len(r.cells) < len(l.numeric) || r.cell(0) != "") {
			break
		}
		slices.Sort(names)
		if distinct := len(slices.Compact(names)); variety == 0 || distinct > variety && fits(r) {
			header, variety = r, distinct
		}
	}
	return header
}

// numericColumns judges by the later rows, which are past any title.
func numericColumns(rows []row) []bool {
	sample := rows[len(rows)/2:]
	var numeric []bool
	for c := 0; 2*count(sample, func(r row) bool { return len(r.cells) > c }) > len(sample); c++ {
		numeric = append(numeric, 2*count(sample, func(r row) bool { return isNumber(r.cell(c)) }) > len(sample))
	}
	return numeric
}

func (l layout) numbersIn(r row) (n int) {
	for c, numeric := range l.numeric {
		if numeric && isNumber(r.cell(c)) {
			n++
		}
	}
	return n
}

func (l layout) width() int { return max(len(l.numeric), len(l.header.cells)) }

// body yields the rows from the first sample on, or an error.
func (l layout) body() iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for r, err := range l.text.rows(l.separator) {
			if (err != nil || r.line >= l.firstLine) && !yield(r, err) {
				return
			}
		}
	}
}
