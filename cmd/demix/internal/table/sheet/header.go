package sheet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// namesAColumn reports whether the first row, though it has numbers, has a word where no sample
// would: "Date" above dates, or "time" above numbers.
func (l layout) namesAColumn(rows []row) bool {
	below := rows[1:max(1, len(rows)/2+1)] // Short of any footer.
	for c, cell := range rows[0].cells {
		if len(below) == 0 || cell == "" || hasDigit(cell) || gap(cell) || isNumber(cell) {
			continue
		}
		if count(below, func(r row) bool { return hasDigit(r.cell(c)) }) == len(below) {
			if c < len(l.numeric) && l.numeric[c] && column.IsUsualName(cell) || c == 0 && !l.numeric[0] || column.IsClockName(cell) {
				return true
			}
		}
	}
	return false
}

// headerTraits are what names that are numbers, such as wavelengths or pandas' 0, 1, 2, have in common.
// Samples seldom have any.
var headerTraits = []func(row []float64) bool{
	func(row []float64) bool { return multiples(row, 1) },
	func(row []float64) bool { return len(row) >= 3 && multiples(row, 5) },
	func(row []float64) bool { return len(row) >= 3 && evenlySpaced(row) },
	func(row []float64) bool {
		return (row[0] == 0 || row[0] == 1) && row[1] == row[0]+1 && evenlySpaced(row)
	},
	func(row []float64) bool { return len(row) >= 6 && ordered(row) },
}

func multiples(row []float64, of float64) bool {
	return !slices.ContainsFunc(row, func(v float64) bool { return math.Mod(v, of) != 0 })
}

func evenlySpaced(row []float64) bool {
	even := floats.Span(make([]float64, len(row)), row[0], row[len(row)-1])
	return floats.EqualApprox(row, even, 1e-9)
}

func ordered(row []float64) bool {
	falling := slices.Clone(row)
	slices.Reverse(falling)
	return slices.IsSorted(row) || slices.IsSorted(falling)
}

// minRowsBelow is how many rows it takes to see that the first is unlike them.
const minRowsBelow = 8

// isNumberedHeader reports whether the first row, which is all numbers, holds names. It does if it
// differs from the rows below in two ways. One way is too few to tell, and gives an error.
func (l layout) isNumberedHeader(rows []row) (bool, error) {
	first := rows[0]
	var columns []int
	for c, numeric := range l.numeric {
		if v := eitherNumber(first.cell(c)); numeric && !math.IsNaN(v) {
			columns = append(columns, c)
		}
	}
	if len(columns) < 2 {
		return false, nil
	}
	var values [][]float64
	for i, r := range rows {
		v := make([]float64, len(columns))
		for j, c := range columns {
			v[j] = eitherNumber(r.cell(c))
		}
		if i == 0 || !floats.HasNaN(v) {
			values = append(values, v)
		}
	}
	names, below := values[0], values[1:]
	if len(below) == 0 || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) || startsAClock(values) {
		return false, nil
	}
	differences := count(headerTraits, func(has func([]float64) bool) bool { return has(names) && 20*count(below, has) <= len(below) })
	if len(below) >= minRowsBelow && farFrom(below, names) && (differences > 0 || multiples(names, 1) || len(names) >= 3 && ordered(names)) {
		differences++
	}
	if first.cell(0) == "" && len(rows) > 1 && rows[1].cell(0) != "" { // The corner above the rows' names.
		differences++
	}
	if differences == 1 && len(below) >= minRowsBelow {
		return false, first.errorf(columns[0], "this row is unlike those below it, and may be a header of numbers: "+
			"add --header yes, or --header no if it is a sample")
	}
	return differences > 1, nil
}

// eitherNumber reads a cell before the decimal mark is known. It returns NaN for all but finite numbers.
func eitherNumber(cell string) float64 {
	for _, mark := range []byte(".,") {
		if v, ok := number(cell, mark); ok && !math.IsInf(v, 0) {
			return v
		}
	}
	return math.NaN()
}

// startsAClock reports whether some column steps evenly from the first row on.
func startsAClock(rows [][]float64) bool {
	const run = 4
	if len(rows) < run {
		return false
	}
	for c := range rows[0] {
		start := make([]float64, run)
		for r := range start {
			start[r] = rows[r][c]
		}
		if start[0] != start[1] && evenlySpaced(start) {
			return true
		}
	}
	return false
}

// farFrom reports whether most values of row lie further outside their columns' ranges than those are wide.
func farFrom(rows [][]float64, row []float64) bool {
	far := 0
	for c, v := range row {
		low, high := math.Inf(1), math.Inf(-1)
		for _, r := range rows {
			low, high = min(low, r[c]), max(high, r[c])
		}
		if max(low-v, v-high) > high-low {
			far++
		}
	}
	return 2*far > len(row)
}
