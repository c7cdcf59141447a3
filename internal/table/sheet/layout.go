package sheet

import (
	"errors"
	"slices"
	"strconv"
)

// gap matches what programs write for a missing number. Na, which may be sodium, is left out.
var gap = pattern(`^(NA|(?i:n/a|null|none|#n/a|#.*[!?])|\?)$`)

// A table is the part of a file from the header on.
type table struct {
	header  row // Empty if there is none.
	data    []row
	numeric []bool // For each column: most of its cells are numbers.
}

// findTable skips titles and notes above the data, and takes the header from among them.
func findTable(rows []row) (table, error) {
	t := table{numeric: numericColumns(rows)}
	channels := count(t.numeric, func(numeric bool) bool { return numeric })
	if channels == 0 {
		return t, errors.New("has no columns of numbers")
	}
	first := slices.IndexFunc(rows, func(r row) bool { return t.numbersIn(r) == channels })
	if first < 0 {
		first = len(rows) - 1
	}
	above := rows[:first]
	if t.isNumberedHeader(rows[first:]) {
		t.header, t.data = rows[first], rows[first+1:]
		return t, t.checkWidths()
	}

	// Rows of data with a bad cell may come before the first good one. A note such as "rate,500"
	// looks the same, but stands above the header or is narrower than the data.
	for i, r := range slices.Backward(above) {
		if t.numbersIn(r) == 0 && !gap(r.cell(slices.Index(t.numeric, true))) || len(r.cells) < len(t.numeric) && !hasDigit(r.cells[0]) {
			break
		}
		above, first = rows[:i], i
	}
	t.data = rows[first:]

	t.header = t.chooseHeader(above)
	return t, t.checkWidths()
}

// chooseHeader looks at the run of rows above the data that name more than one column. The last
// one wins unless it is a row of units, which is shorter or repeats itself.
func (t table) chooseHeader(above []row) (header row) {
	variety := 0
	for _, r := range slices.Backward(above) {
		names := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
		if t.numbersIn(r) > 0 || len(names) < 2 && (len(r.cells) < len(t.numeric) || r.cell(0) != "") {
			break
		}
		slices.Sort(names)
		if distinct := len(slices.Compact(names)); variety == 0 || distinct > variety && len(r.cells) == len(t.numeric) {
			header, variety = r, distinct
		}
	}
	return header
}

// numericColumns judges by the last rows of the sample, which are past any title.
func numericColumns(rows []row) []bool {
	sample := rows[:min(len(rows), sampleRows)]
	sample = sample[len(sample)/2:]
	var numeric []bool
	for c := 0; 2*count(sample, func(r row) bool { return len(r.cells) > c }) > len(sample); c++ {
		numeric = append(numeric, 2*count(sample, func(r row) bool { return isNumber(r.cell(c)) }) > len(sample))
	}
	return numeric
}

func (t table) numbersIn(r row) (n int) {
	for c, numeric := range t.numeric {
		if numeric && isNumber(r.cell(c)) {
			n++
		}
	}
	return n
}

// isNumberedHeader reports whether the first row only counts the columns from 0 or 1, as pandas
// writes when they have no names, above a row that is not all integers.
func (t table) isNumberedHeader(rows []row) bool {
	numbers := slices.DeleteFunc(slices.Clone(rows[0].cells), func(cell string) bool { return !isNumber(cell) })
	return len(rows) > 1 && countsUp(numbers) && slices.ContainsFunc(rows[1].cells, func(cell string) bool {
		_, err := strconv.Atoi(cell)
		return err != nil && isNumber(cell)
	})
}

func countsUp(cells []string) bool {
	for _, from := range []int{0, 1} {
		matches := len(cells) > 1
		for i, cell := range cells {
			matches = matches && cell == strconv.Itoa(from+i)
		}
		if matches {
			return true
		}
	}
	return false
}

func (t table) width() int { return max(len(t.numeric), len(t.header.cells)) }

func (t table) checkWidths() error {
	if named := len(t.header.cells); named > 0 && named < len(t.numeric) {
		return t.header.errorf(named, "the header has %d names but the rows have %d cells: "+
			"name every column, and if the numbers have decimal commas, separate the cells with semicolons", named, len(t.numeric))
	}
	for _, r := range t.data {
		if len(r.cells) > t.width() {
			return r.errorf(t.width(), "this row has %d cells but the others have %d", len(r.cells), t.width())
		}
	}
	return nil
}
