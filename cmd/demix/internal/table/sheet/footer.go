package sheet

import (
	"fmt"
	"math"
	"slices"

	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// maxFooterRows is how many rows of totals and notes may end a table. More are samples after all.
const maxFooterRows = 12

var summaryWord = column.Pattern(`^((grand |sub ?)?totals?|sums?|mean|average|avg|median|min|max|minimum|maximum|` +
	`sd|std|stdev|std dev|standard deviation|variance|count|summe|gesamt|mittelwert|somme|moyenne|suma|promedio|totale|totaal)$`)

// A rowKind is what a row would be if the table ended with it.
type rowKind int

const (
	sampleRow   rowKind = iota
	noteRow             // It has no numbers.
	summaryRow          // It has totals or means.
	doubtfulRow         // It has a word where the rows above have dates or codes.
)

type heldRow struct {
	row
	kind   rowKind
	column int // That shows its kind.
}

// A footer holds back the rows that may not be samples, until a sample follows or the table ends.
type footer struct {
	*scan
	rows *int // As in Options.
	held []heldRow

	wordsAreLabels bool // A row that said "total" or the like has proved to be a sample.
}

func (f *footer) pass(r row) error {
	if f.rows != nil {
		f.held = append(f.held, heldRow{row: r})
		return f.release(len(f.held) - *f.rows)
	}
	f.parse(r)
	next := heldRow{row: r}
	if !f.isEvent(r) {
		next = f.judge(r)
	}
	if next.kind == sampleRow && len(f.held) == 0 {
		return f.add(r)
	}
	f.held = append(f.held, next)
	if next.kind == sampleRow || len(f.held) > maxFooterRows {
		return f.release(len(f.held))
	}
	return nil
}

// release takes the first n held rows for samples.
func (f *footer) release(n int) error {
	for ; n > 0; n-- {
		r := f.held[0]
		f.held = f.held[1:]
		if r.kind == summaryRow && summaryWord(column.Words(r.cell(r.column))) {
			f.wordsAreLabels = true
			if f.alwaysHasDigits(r.column) {
				return r.errorf(r.column, "%.40q stands among the samples: delete the row", r.cell(r.column))
			}
		}
		f.parse(r.row)
		if err := f.add(r.row); err != nil {
			return err
		}
	}
	return nil
}

// judge takes the row that was parsed last.
func (f *footer) judge(r row) heldRow {
	lead := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	word := r.cells[lead]
	isText := lead >= len(f.values) || math.IsNaN(f.values[lead])
	isWord := isText && !hasDigit(word) && !isNumber(word) && !gap(word)
	switch {
	case isWord && !f.wordsAreLabels && summaryWord(column.Words(word)), f.holdsSums():
		return heldRow{r, summaryRow, lead}
	case (isWord || isText && len(r.cells) == 1 && !f.resemblesAbove(word, lead) && !gap(word)) && f.numbersIn(r) == 0:
		return heldRow{r, noteRow, lead}
	}
	for c, numeric := range f.numeric {
		if !numeric && f.alwaysHasDigits(c) && !hasDigit(r.cell(c)) {
			return heldRow{r, doubtfulRow, c}
		}
	}
	return heldRow{row: r}
}

// resemblesAbove reports whether a lone cell may be the start of a sample that was cut short.
func (f *footer) resemblesAbove(cell string, c int) bool {
	return cell[0]-'0' <= 9 && f.alwaysHasDigits(c)
}

func (f *footer) alwaysHasDigits(c int) bool {
	return c < len(f.tallies) && f.scan.rows > 1 && f.tallies[c].digits+f.tallies[c].Count() == f.scan.rows
}

// holdsSums reports whether most of the parsed numbers are the sums of the samples above.
func (f *footer) holdsSums() bool {
	const tolerance = 1e-3 // Cells are often shown with fewer digits than were added up.
	var sums, others int
	for c, v := range f.values {
		if sum := f.tallies[c].sum; math.Abs(v-sum) < tolerance*math.Abs(sum) {
			sums++
		} else if !math.IsNaN(v) {
			others++
		}
	}
	return f.scan.rows >= 3 && sums >= 2 && sums > others
}

// finish returns a note for each row of totals that ends the table.
func (f *footer) finish() (notes []string, err error) {
	for i, r := range f.held {
		switch r.kind {
		case doubtfulRow:
			return nil, r.errorf(r.column, "%.40q is unlike the cells above it: add --footer %d if the samples end before this row, "+
				"or --footer %d if it is one", r.cell(r.column), len(f.held)-i, len(f.held)-i-1)
		case summaryRow:
			notes = append(notes, fmt.Sprintf("row %d sums up the table and is left out: if it is a sample, add --footer %d", r.line, len(f.held)-i-1))
		}
	}
	return notes, nil
}
