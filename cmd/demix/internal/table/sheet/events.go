package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// A purpose is what a column seems to be for, before all of its cells are seen.
type purpose uint8

const (
	remarks purpose = iota
	timing
	measuring
)

// findPurposes needs the header. Without one, a first column is taken for times if it is text or rises.
func (l *layout) findPurposes(rows []row) {
	l.purposes = make([]purpose, l.width())
	numbers := count(l.numeric, func(numeric bool) bool { return numeric })
	samples := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.line < l.firstLine || l.numbersIn(r) < numbers })
	for c := range l.purposes {
		name, numeric := l.header.cell(c), c < len(l.numeric) && l.numeric[c]
		switch {
		case column.IsMarkerName(name):
		case column.IsClockName(name), numeric && column.IsCounterName(name) && rises(samples, c):
			l.purposes[c] = timing
		case numeric:
			l.purposes[c] = measuring
		case c == 0 && len(samples) > 0 && hasDigit(samples[0].cell(c)):
			l.purposes[c] = timing
		}
	}
}

// rises lets a counter wrap.
func rises(rows []row, c int) bool {
	steps := 0
	for i := 1; i < len(rows); i++ {
		if eitherNumber(rows[i].cell(c)) >= eitherNumber(rows[i-1].cell(c)) {
			steps++
		}
	}
	return 10*steps >= 9*(len(rows)-1)
}

// isEvent reports whether a row has a time and an event, and no measurement. The event may also be a
// word that ends the row in the place of the first of several measurements.
func (l layout) isEvent(r row) bool {
	var timed, named bool
	for c, cell := range r.cells {
		p := remarks
		if c < len(l.purposes) {
			p = l.purposes[c]
		}
		switch {
		case cell == "":
		case p == timing:
			timed = timed || hasDigit(cell)
		case p == remarks:
			named = true
		case startsWord(cell) && c == len(r.cells)-1 && slices.Contains(l.purposes[c+1:], measuring) && !isNumber(cell) && !gap(cell):
			named = true
		case hasDigit(cell) || !gap(cell):
			return false
		}
	}
	return timed && named && slices.Contains(l.purposes, measuring)
}

func startsWord(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	return unicode.IsLetter(first) || first == '/'
}

// leadsAsEvent is isEvent for a row just above the first sample, while the header is not known.
// Its time must be written like the sample's.
func (l layout) leadsAsEvent(r, sample row) bool {
	marks := func(cell string) string {
		return strings.Map(func(r rune) rune { return map[bool]rune{true: -1, false: r}[unicode.IsDigit(r) || r == '.'] }, cell)
	}
	var filled []int
	for c, cell := range r.cells {
		if cell != "" {
			filled = append(filled, c)
		}
	}
	if len(filled) != 2 {
		return false
	}
	isTime := func(c int) bool { return hasDigit(r.cells[c]) && marks(r.cells[c]) == marks(sample.cell(c)) }
	a, b := filled[0], filled[1]
	return isTime(a) && (sample.cell(b) == "" || a == 0 && len(l.numeric) > 2) || isTime(b) && sample.cell(a) == ""
}

// addEvent counts a row that is carried and is no sample.
func (s *scan) addEvent(r row) {
	s.events++
	s.firstEvent = cmp.Or(s.firstEvent, r.line)
	for c, cell := range r.cells {
		if c == len(s.tallies) { // In a table without a header, only these rows show that the column exists.
			s.tallies = append(s.tallies, tally{fault: r.errorf(c, "this column holds only events")})
		}
		s.tallies[c].hasEvents = s.tallies[c].hasEvents || cell != ""
	}
}

func (s *scan) eventsNote() string {
	if s.events == 1 {
		return fmt.Sprintf("row %d holds an event and no sample, and is carried through", s.firstEvent)
	}
	return fmt.Sprintf("%d rows, from row %d on, hold an event and no sample, and are carried through", s.events, s.firstEvent)
}
