package sheet

import (
	"slices"
	"strings"
	"unicode"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// unitName matches what may follow a measurement. It leaves out what follows a date, an hour or an ordinal.
var (
	unitName = column.Pattern(`^(\p{Sc}|[%‰]|°?\pL{0,4}[²³2]?(/\pL{1,3}[²³2]?)?)$`)
	dateWord = column.Pattern(`(?i)^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m$|st$|nd$|rd$|th$)`)
)

// A unit is what is typed with every number of a column: a currency sign before it, or anything after it.
type unit struct{ before, after string }

// unitOf returns no unit unless the cell is a number with one.
func unitOf(cell string) unit {
	var u unit
	if i := strings.IndexFunc(cell, func(r rune) bool { return unicode.Is(unicode.Sc, r) }); i >= 0 && !hasDigit(cell[:i]) {
		u.before = string([]rune(cell[i:])[:1])
	} else if i := strings.IndexFunc(cell, func(r rune) bool { return r > '9' && r != '−' && !unicode.IsSpace(r) || r == '%' || r == '$' }); i > 0 {
		u.after = cell[i:]
	}
	if u == (unit{}) || isNumber(cell) || !unitName(u.after) || dateWord(u.after) || !isNumber(u.strip(cell)) {
		return unit{}
	}
	return u
}

func isMeasurement(cell string) bool { return isNumber(cell) || unitOf(cell) != unit{} }

func (u unit) strip(cell string) string {
	if u == (unit{}) {
		return cell
	}
	bare := strings.TrimSuffix(cell, u.after)
	if sign, digits, found := strings.Cut(bare, u.before); found {
		bare = sign + strings.TrimSpace(digits)
	}
	bare = strings.TrimSpace(bare)
	if !isNumber(bare) {
		return cell
	}
	return bare
}

// findUnits returns, for each column, the unit that most of its cells have. It is nil if none has one.
func findUnits(rows []row) []unit {
	if len(rows) == 0 {
		return nil
	}
	var units []unit
	for c, cell := range rows[len(rows)/2].cells {
		u := unitOf(cell)
		if u != (unit{}) && 2*count(rows, func(r row) bool { return unitOf(r.cell(c)) == u }) > len(rows) {
			units = append(append(units, make([]unit, c-len(units))...), u)
		}
	}
	return units
}

func (l layout) withoutUnits(r row) row {
	if l.units != nil {
		r.cells = slices.Clone(r.cells)
		for c, u := range l.units[:min(len(l.units), len(r.cells))] {
			r.cells[c] = u.strip(r.cells[c])
		}
	}
	return r
}
