package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText says that the input is binary.
var ErrNotText = errors.New("is not text")

// sampleRows is how many rows decide the separator and the layout.
const sampleRows = 200

// A row is a record with something in it, without its trailing empty cells.
type row struct {
	line  int // From 1.
	cells []string
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) errorf(column int, format string, args ...any) error {
	return fmt.Errorf("row %d, column %d: %s", r.line, column+1, fmt.Sprintf(format, args...))
}

// Read finds the table in r and returns its columns. Those without a header are named by position.
// An error about a cell gives its row and column, counting from 1.
func Read(r io.Reader) ([]Column, error) {
	decoded := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if start, _ := decoded.Peek(decoded.Size()); bytes.IndexByte(start, 0) >= 0 {
		return nil, ErrNotText
	}
	var all strings.Builder
	if _, err := io.Copy(&all, decoded); err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(all.String())

	separator := chooseSeparator(text)
	rows, err := split(text, separator, -1)
	if err != nil {
		return nil, err
	}
	t, err := findTable(rows)
	if err != nil {
		return nil, err
	}
	return t.columns(separator)
}

// split returns up to limit rows of text, or all if limit is negative.
func split(text string, separator rune, limit int) ([]row, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // It would swallow the tab after an empty cell.
	var rows []row
	for len(rows) != limit {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if line, _ := reader.FieldPos(0); len(cells) > 0 {
			rows = append(rows, row{line, cells})
		}
	}
	return rows, nil
}

// chooseSeparator takes the first that cuts a fair part of the rows into cells with a number among
// them. Commas and spaces come last, because numbers and dates may hold them.
func chooseSeparator(text string) rune {
	for _, separator := range "\t;|, " {
		rows, _ := split(text, separator, sampleRows)
		cut := count(rows, func(r row) bool { return len(r.cells) > 1 && slices.ContainsFunc(r.cells, isNumber) })
		if 4*cut > len(rows) {
			return separator
		}
	}
	return ','
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}
