// Package sheet reads columns of measurements from CSV as people and spreadsheets save it,
// and writes them back as plain CSV.
package sheet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/demix-audio/demix/cmd/demix/internal/table"
	"github.com/demix-audio/demix/cmd/demix/internal/table/column"
)

// ErrNotText says that the input is binary.
var ErrNotText = errors.New("is not text")

// Options settle what a file leaves in doubt. Nil asks Read to find out.
type Options struct {
	Header *bool // The first row that has numbers holds the columns' names.
	Footer *int  // How many rows at the end are not samples.
}

// A Column is one of a Sheet's.
type Column struct {
	Name   string // Its position in words, if it has none.
	Number int    // Its position in the file, counting from 1.
	Role   column.Role
	Rises  bool    // It is a clock or a counter that never falls.
	Rate   float64 // Rows per second, if it is a clock that tells.

	// Fault says where its first cell is that is no finite number. It is nil if there is none.
	Fault error

	numeric bool // Most cells are numbers.
}

// IsNumeric reports whether most cells are numbers.
func (c Column) IsNumeric() bool { return c.numeric }

// A Sheet is the table in a CSV file. Text stays in the file, which must stay open, until Write needs it.
type Sheet struct {
	Columns []Column // All but those that have neither a name nor a cell.
	Notes   []string // What Read decided that the user should know.
	Rate    float64  // The samples per second that the file states, or 0.

	layout
	events int          // Rows among the samples that hold only a time and an event.
	spool  *table.Spool // Every column of the file, with NaN for a cell that is not a number.
}

// Read finds the table in a file. An error about a cell gives its row and column, counting from 1.
// It calls progress, now and then, with the share of the file that it has read.
func Read(ctx context.Context, file *io.SectionReader, options Options, progress func(float64)) (*Sheet, error) {
	l, err := findLayout(text{file}, options.Header)
	if err != nil {
		return nil, err
	}
	s := &Sheet{Rate: l.rate, layout: l, spool: table.NewSpool(l.width())}
	if l.numberedHeader {
		s.Notes = append(s.Notes, fmt.Sprintf("row %d is taken for the header: if it is a sample, add --header no", l.header.line))
	}
	if err := s.readSamples(ctx, options.Footer, progress); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Samples returns the numbers in the given Columns.
func (s *Sheet) Samples(columns []int) table.Samples {
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = s.Columns[c].Number - 1
	}
	return table.Pick(s.spool, positions)
}

// Close frees the numbers. It leaves the file open.
func (s *Sheet) Close() error { return s.spool.Close() }
