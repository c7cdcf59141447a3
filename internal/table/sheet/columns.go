package sheet

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The patterns are compiled on first use, to keep other commands quick to start.
var (
	// timeName matches names that only a time column has, and counterName those that a sensor may have too.
	timeName    = pattern(`(?i)^\W*(time|times|timestamp|date|datetime|zeit|datum|temps|fecha|tiempo)(\W*$|[ _]*[(\[/]|[ _](s|ms|us|ns|sec|stamp|utc)$)`)
	counterName = pattern(`(?i)^\W*$|time|date|^\W*(t|n|s|ms|secs?|seconds?|samples?|index|idx|id|frame|row|day|year|epoch|unnamed)(\b|_)`)

	// quantity matches a number with a unit or a currency, which is a channel gone wrong and no label.
	quantity = pattern(`^[^\pL\d]*\d[\d.,' ]*\pL{0,3}[^\pL\d]*$`)
	date     = pattern(`(?i)^\d+\.\d+\.\d+$|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q[1-4]|[ap]m$`)
)

func pattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(s string) bool { return compiled().MatchString(s) }
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func (t table) columns(separator rune) ([]Column, error) {
	mark, err := t.decimalMark(separator)
	if err != nil {
		return nil, err
	}
	var columns []Column
	for c := range t.width() {
		if t.header.cell(c) == "" && !slices.ContainsFunc(t.data, func(r row) bool { return r.cell(c) != "" }) {
			continue
		}
		column := Column{Name: t.header.cell(c)}
		if t.holdsNumbers(c) {
			if column.Values, err = t.numbers(c, mark); err == nil && isTime(column, len(columns) == 0) {
				for _, r := range t.data {
					column.Text = append(column.Text, plainNumber(r.cell(c), mark))
				}
			}
		} else {
			column.Text, err = t.labels(c)
		}
		if err != nil {
			return nil, err
		}
		column.Name = cmp.Or(column.Name, fmt.Sprintf("column %d", len(columns)+1))
		columns = append(columns, column)
	}
	return columns, nil
}

// holdsNumbers also covers a column that starts with a gap, so that the gap is reported.
func (t table) holdsNumbers(c int) bool {
	if c < len(t.numeric) && t.numeric[c] {
		return true
	}
	return 4*count(t.data, func(r row) bool { return isNumber(r.cell(c)) }) > len(t.data)
}

func (t table) numbers(c int, mark byte) ([]float64, error) {
	values := make([]float64, len(t.data))
	for i, r := range t.data {
		cell := r.cell(c)
		v, err := strconv.ParseFloat(plainNumber(cell, mark), 64)
		switch {
		case cell == "":
			return nil, r.errorf(c, "the cell is empty: fill it or delete the row")
		case err != nil && isNumber(cell):
			return nil, r.errorf(c, "%.40q does not have %q as its decimal mark, as other cells do", cell, mark)
		case err != nil || math.IsNaN(v-v):
			return nil, r.errorf(c, "%.40q is not a finite number: correct it or delete the row", cell)
		}
		values[i] = v
	}
	return values, nil
}

func (t table) labels(c int) ([]string, error) {
	first := t.data[0]
	cell, named := first.cell(c), timeName(t.header.cell(c))
	if quantity(cell) && !date(cell) && !named {
		return nil, first.errorf(c, "%.40q is not a plain number: remove any unit or currency sign", cell)
	}
	text := make([]string, len(t.data))
	for i, r := range t.data {
		text[i] = r.cell(c)
	}
	// A row of totals would otherwise pass for a sample.
	if last := t.data[len(t.data)-1]; !hasDigit(last.cell(c)) && count(text, hasDigit) == len(text)-1 {
		return nil, last.errorf(c, "%.40q is unlike the cells above it: delete the row if it is not a sample", last.cell(c))
	}
	return text, nil
}

// isTime reports whether a column of numbers counts time or rows. A name can say so. Failing that,
// even steps do, or in the first column steps that are nearly even.
func isTime(c Column, first bool) bool {
	if timeName(c.Name) {
		return true
	}
	n := len(c.Values)
	if n < 3 || c.Values[0] == c.Values[n-1] {
		return false
	}
	step, slack := (c.Values[n-1]-c.Values[0])/float64(n-1), 1e-3
	switch {
	case counterName(c.Name) && (first || c.Name != ""):
		slack = math.Inf(1)
	case first:
		slack = 0.5
	}
	for i := 1; i < n; i++ {
		if ratio := (c.Values[i] - c.Values[i-1]) / step; ratio < 0 || math.Abs(ratio-1) > slack {
			return false
		}
	}
	return true
}
