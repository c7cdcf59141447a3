// Package sheet reads columns of measurements from CSV as people and spreadsheets save it,
// and writes them back as plain CSV.
package sheet

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// A Column is a channel of numbers, or times or labels that only go along with them.
type Column struct {
	Name   string
	Values []float64 // Nil unless every cell is a number.
	Text   []string  // Nil for a channel.
}

// IsChannel reports whether c holds measurements.
func (c Column) IsChannel() bool { return c.Text == nil }

// Write writes columns of equal length under a header, with commas and decimal points.
// No name or text becomes a formula when a spreadsheet opens it.
func Write(w io.Writer, columns []Column) error {
	out := csv.NewWriter(w)
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = inert(c.Name)
	}
	err := out.Write(cells)
	for r := 0; err == nil && r < max(len(columns[0].Values), len(columns[0].Text)); r++ {
		for i, c := range columns {
			switch {
			case c.IsChannel():
				cells[i] = strconv.FormatFloat(c.Values[r], 'g', -1, 64)
			case c.Values != nil:
				cells[i] = c.Text[r] // A timestamp may have more digits than a float64.
			default:
				cells[i] = inert(c.Text[r])
			}
		}
		err = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

// inert puts an apostrophe before text that a spreadsheet would run.
func inert(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
